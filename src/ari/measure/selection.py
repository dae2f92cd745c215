"""Which nodes of the search later stages are shown."""

from typing import Literal

from ari.tree import Node, Tree

Use = Literal["synthesis", "code", "narrative"]


def select_nodes(tree: Tree, use: Use, winner: Node | None = None) -> list[Node]:
    """In order of creation.

    synthesis: all with a valid measurement. code: the line from the root to `winner`.
    narrative: all that tried something, the failed ones too.
    """
    if use == "code":
        return [*tree.ancestors(winner), winner] if winner else []
    if use == "synthesis":
        return [node for node in tree if node.valid and not node.serves]
    return [node for node in tree if node.finished and not (node.sterile or node.serves)]
