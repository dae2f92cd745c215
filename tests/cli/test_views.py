from datetime import UTC, datetime

import pytest

from ari.cli.views.conclusion import _confirmation, verdict
from ari.cli.views.nodes import tree_lines
from ari.protocol.measurement import Cell, Confirmation, Contrast, Estimate
from ari.protocol.plan import Plan
from ari.tree import Node, Tree
from support.simulation import measured

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def tree_of(size, parent_of, best, running=()):
    def node(number):
        measurement = measured(float(number == best))
        done = {} if number in running else {"finished_at": NOW, "measurement": measurement}
        parent = str(parent_of(number)) if number else None
        return Node(str(number), number, parent, 0, "improve", "", "", NOW, started_at=NOW, **done)

    return Tree(Plan(metric="score", direction="maximize"), {str(number): node(number) for number in range(size)})


def test_a_large_tree_is_cut_to_the_best_node_and_those_at_work():
    tree = tree_of(2000, lambda number: (number - 1) // 4, best=700, running=[1500])
    lines = tree_lines(tree, 16, tree.best)

    assert len(lines) <= 17
    assert [line[0] for line in lines if "#700 " in line or "#1500 " in line] in (["★", "▸"], ["▸", "★"])
    assert lines[-1].endswith(f"{2001 - len(lines)} more")


def test_a_chain_of_any_depth_can_be_drawn_whole():
    lines = tree_lines(tree_of(2000, lambda number: number - 1, best=0), 2000, None)

    assert len(lines) == 2000
    assert max(map(len, lines)) < 80


def test_a_verdict_carries_its_interval_and_basis():
    facts = {"reason": "", "metric": "cost", "node": "1", "baseline_node": "0", "n": 8}
    confirmation = Confirmation(
        verdict="no_detectable_gain", basis="paired", difference=-0.5, interval=(-2, 1), **facts
    )

    assert verdict(confirmation) == "no detectable gain: cost differs by -0.5 (95% interval -2 to +1), 8 fresh pairs"


@pytest.mark.parametrize(("ending", "rows"), [("improved", 6), ("worse", 6), ("no_detectable_gain", 6), ("study", 20)])
def test_few_contrasts_stand_beside_a_verdict(ending, rows):
    sides = [[Cell(metric="cost", levels={"arm": arm, "size": str(size)}) for arm in "ab"] for size in range(8)]
    confirmation = Confirmation(
        **{"verdict": ending, "basis": "paired", "reason": "", "metric": "cost", "node": "1", "baseline_node": "0"},
        conditions=[Estimate(name=one.name(), mean=1, interval=None, n=5, cell=one) for two in sides for one in two],
        contrasts=[
            Contrast(first=a.name(), second=b.name(), difference=0, interval=None, n=5, cells=(a, b)) for a, b in sides
        ],
    )

    _, _, *shown, rest = _confirmation(confirmation).splitlines()
    assert len(shown) == rows and sum(" - " in row for row in shown) == min(rows, 8)
    assert rest.startswith(f"and {24 - rows} more")
