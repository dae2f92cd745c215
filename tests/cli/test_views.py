from datetime import UTC, datetime

from ari.cli.views.conclusion import verdict
from ari.cli.views.nodes import tree_lines
from ari.protocol.measurement import Confirmation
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
    lines = tree_lines(tree_of(2000, lambda number: (number - 1) // 4, best=700, running=[1500]), 16)

    assert len(lines) <= 17
    assert [line[0] for line in lines if "#700 " in line or "#1500 " in line] in (["★", "▸"], ["▸", "★"])
    assert lines[-1].endswith(f"{2001 - len(lines)} more")


def test_a_chain_of_any_depth_can_be_drawn_whole():
    lines = tree_lines(tree_of(2000, lambda number: number - 1, best=0), 2000)

    assert len(lines) == 2000
    assert max(map(len, lines)) < 80


def test_a_verdict_carries_its_interval_and_basis():
    facts = {"reason": "", "metric": "cost", "node": "1", "baseline_node": "0", "n": 8}
    confirmation = Confirmation(
        verdict="no_detectable_gain", basis="paired", difference=-0.5, interval=(-2, 1), **facts
    )

    assert verdict(confirmation) == "no detectable gain: cost differs by -0.5 (95% interval -2 to +1), 8 fresh pairs"
