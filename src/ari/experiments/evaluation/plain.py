"""The experiments that code supplies where no model has planned them."""

from collections.abc import Collection

from ari.context import RunContext
from ari.experiments.evaluation.arms import candidates_of
from ari.experiments.evaluation.replies import ArmDraft, ExperimentDraft
from ari.tree import Node

_TAKE_OUT = "Of the parts that your parent added to the baseline, take out"


def plain_drafts(run: RunContext, subject: Node, kinds: Collection[str], spare_nodes: int) -> list[ExperimentDraft]:
    """Those that are wanted and not among the `kinds` that there are."""
    tree, drafts = run.state.tree, []
    nodes = candidates_of(run)
    rivals = [node for node in nodes if node.by_user and node is not subject]
    rows = subject.measurement.rows if subject.measurement else None
    # Where the harness sets every factor, a study's nodes cannot add conditions: each is one.
    if run.plan.study and run.plan.vary and rows and rows.factors.keys() <= {*run.plan.vary, rows.step}:
        rivals = [node for node in nodes if node is not subject]
    if rivals and "methods" not in kinds:
        first = tree.baseline if run.plan.study and tree.baseline else subject
        others = [node.number for node in nodes if node not in rivals]
        arms = [ArmDraft(name=first.name, node=first.number, stands_for=others)]
        question = "How do the candidates compare?"
        drafts.append(ExperimentDraft(name="rivals", question=question, kind="methods", arms=arms))
    begun = [node for node in tree.children(subject) if node.serves and node.direction.startswith(_TAKE_OUT)]
    if run.state.winner and "ablation" not in kinds and (count := len(begun) + spare_nodes):
        tasks = (f"{_TAKE_OUT} number {n} of {count}, counted from the top." for n in range(1, count + 1))
        arms = [
            ArmDraft(name=f"without part {chr(65 + n)}", node=subject.number, task=task) for n, task in enumerate(tasks)
        ]
        question = "What does each part of the selected candidate contribute?"
        drafts.append(ExperimentDraft(name="parts", question=question, kind="ablation", arms=arms))
    return drafts
