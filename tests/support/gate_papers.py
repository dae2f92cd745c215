"""Papers for the gate to check: Markdown as a model might write it, through the real renderer, on recorded runs.

`python -m support.gate_papers FOLDER`, run in tests/, writes them out for whoever writes a corpus.
"""

import sys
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

MARKDOWN = Path(__file__).parent.parent / "gate" / "papers"
DIGEST = "12e34" + "5a" * 29 + "7"


def run_with_paper(workspace, kind="gain", *, digest=DIGEST, **options):
    """A finished run of this kind (gain, null or study), with full_paper.tex, refs.bib and evidence.json."""
    run = JournalReader(finished_run(workspace, kind, papers=PAPERS, **options))
    evidence, sources = gather_evidence(run), read_literature(run.dir).by_key
    markdown = (MARKDOWN / f"{kind}.md").read_text()
    layout = layout_of(Settings())
    manuscript = Manuscript(markdown, evidence, sources, run.dir.path, layout, "ARI", Availability(digest=digest))
    run.dir.write("full_paper.tex", Latex(manuscript).document("0" * 64))
    run.dir.write("refs.bib", bibliography(sources.values()))
    run.dir.write_json("evidence.json", evidence)
    return run


if __name__ == "__main__":
    for file in sorted(MARKDOWN.glob("*.md")):
        print(file.stem, run_with_paper(Path(sys.argv[1]), file.stem).dir / "full_paper.tex")
