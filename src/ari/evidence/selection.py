"""Which nodes later stages are shown."""

from typing import Literal

from ari.tree import Node, Tree

Use = Literal["synthesis", "code", "narrative"]


def select_nodes(tree: Tree, use: Use, winner: Node | None) -> list[Node]:
    """In order of creation, the winner always among them.

    synthesis: all with a valid measurement. code: those whose changes the winner builds on.
    narrative: all that tried something, the failed ones too.
    """
    line = {node.id for node in (*tree.ancestors(winner), winner)} if winner else set()
    if use == "code":
        line |= {tree[node_id].merged or node_id for node_id in line}
        return [node for node in tree if node.id in line]
    if use == "synthesis":
        return [node for node in tree if node.valid]
    return [node for node in tree if node.finished and not node.sterile]
