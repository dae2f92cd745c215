"""Papers for the gate to check: Markdown as a model might write it, through the real renderer, on recorded runs."""

from pathlib import Path

from ari.config.settings import Settings
from ari.paper.availability import Availability
from ari.paper.citations import bibliography, read_literature
from ari.paper.facts import gather_evidence
from ari.paper.render.document import Manuscript
from ari.paper.render.latex import Latex
from ari.paper.templating import layout_of
from ari.rundir.reader import JournalReader
from support.finished_runs import PAPERS, finished_run
from support.reading import audit_of

MARKDOWN = Path(__file__).parent.parent / "gate" / "papers"
DIGEST = "12e34" + "5a" * 29 + "7"
OURS, THEIRS = (f'value("main", "{arm}", "solve_time")' for arm in ("C3", "baseline"))
PAIR = '"main", "C3", "baseline", "solve_time"'


def searched(arm, metric="solve_time"):
    return f'value("search", "{arm}", "{metric}")'


# Of gain.md, by words of each sentence.
READINGS = {
    "Speed Up": f"below({PAIR})",
    "We made a solver": f'says("goal", "tours of 200 cities", n1) and below({PAIR})',
    "On fresh seeds": f"shows(n1, {OURS}) and shows(n2, {THEIRS}) and shows(n3, 100 * (1 - {OURS} / {THEIRS}))",
    "statistically significant": f"clear({PAIR})",
    "since 1958": 'says("@croes1958", "1958", n1) and says("@croes1958", "by 12.5%", n2)',
    "keeps a list": 'says("code", "NEIGHBOURS = 15", n1) and label(n2)',
    "It runs as": "n1 == cpus",
    "The search tried": "n1 == n_candidates and n2 == n_failed",
    "pairs of re-runs": f"n1 == confirmed_n and shows(n2, diff({PAIR})) and n3 == confidence_level"
    f" and shows(n4, diff_low({PAIR})) and shows(n5, diff_high({PAIR}))",
    "excludes zero": f"clear({PAIR})",
    "faster than the baseline": f"shows(n1, {THEIRS} / {OURS})",
    "In the search, C3": f"shows(n1, {searched('C3')}) and shows(n2, {searched('baseline')})",
    "Without the cache": f"shows(n1, {searched('C4')} / {searched('C3')})",
    "reduced solve time": f"shows(n1, {THEIRS}) and shows(n2, {OURS})",
    DIGEST: "label(n1)",
}


def cell_readings(evidence):
    configurations = evidence.configurations.values()
    facts = ((config.name, evidence.facts[name]) for config in configurations for name in config.facts.values())
    return {fact.text: f"shows(n1, {searched(arm, fact.metric)})" for arm, fact in facts}


def run_with_paper(workspace, *, digest=DIGEST, **options):
    """A finished run with a gain, with full_paper.tex and its readings, refs.bib and evidence.json."""
    run = JournalReader(finished_run(workspace, "gain", papers=PAPERS, **options))
    evidence, sources = gather_evidence(run), read_literature(run.dir).by_key
    markdown = (MARKDOWN / "gain.md").read_text()
    layout = layout_of(Settings())
    manuscript = Manuscript(markdown, evidence, sources, run.dir.path, layout, "ARI", Availability(digest=digest))
    run.dir.write("full_paper.tex", Latex(manuscript).document("0" * 64))
    audit_of((run.dir / "full_paper.tex").read_text(), run, READINGS | cell_readings(evidence)).readings.store(
        run.dir / "full_paper.tex"
    )
    run.dir.write("refs.bib", bibliography(sources.values()))
    run.dir.write_json("evidence.json", evidence)
    return run
