"""What is kept out of the bundle leaves the run in no prompt and no paper either."""

import gzip
import io
import tarfile
import zipfile

import pytest

from ari import api
from ari.bundle.curation import curate
from ari.config.keys import Keys
from ari.errors import BadInput
from ari.rundir.reader import JournalReader
from support.finished_runs import finished_run
from support.goals import researcher, solver, write_goal
from support.model_server import call
from support.writing import pdf_text, stages

TOKEN = "ghp_" + "aB3" * 12


def test_a_token_in_the_users_code_is_in_no_prompt_and_no_paper(tmp_path, model):
    goal = write_goal(tmp_path / "goal", solve_py=f'TOKEN = "{TOKEN}"\n{solver(1.0)}')
    model.script = researcher(
        [call("read_file", path="solve.py"), call("edit_code", path="solve.py", old="1.0", new="1.4")]
    )

    run = api.run(goal, max_nodes=2, pdf_engine="typst", model_figures=0, **model.settings)

    papers = [pdf_text(run.dir), *((run.dir / f"full_paper.{kind}").read_text() for kind in ("md", "tex", "html"))]
    assert all("[key]" in paper and TOKEN[:20] not in paper for paper in papers)
    assert any("[key]" in request.text for request in model.requests)
    assert not any(TOKEN[:20] in request.text for request in model.requests)


async def test_a_file_that_the_bundle_excludes_is_in_neither_the_html_nor_the_appendix(tmp_path, model):
    folder = finished_run(tmp_path)
    folder.write("ear/publish.yaml", "exclude: ['**/solve.py']")

    await stages(folder, model, "write_paper_iterative", "compile_paper", writing="plain", pdf_engine="typst")

    html = (folder / "full_paper.html").read_text()
    assert "timing.report" in html and "NEIGHBOURS" not in html + pdf_text(folder)
    assert "No candidate displaced" not in html


def zipped(name, data):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return buffer.getvalue()


def tarred(name, data):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        (member := tarfile.TarInfo(name)).size = len(data)
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


PADDED = f"{'padding ' * 50}{TOKEN}\n".encode()


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("a.npz", zipped("notes.txt", PADDED), "a.npz/notes.txt holds a key"),
        ("a.csv.gz", gzip.compress(PADDED), "a.csv.gz/a.csv holds a key"),
        ("a.tar.gz", tarred("b.zip", zipped("c", PADDED)), "b.zip/c holds a key"),
        ("a.zip", zipped("app/.env", "A=1"), ".env is a private file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_an_archive_packs_is_checked_like_any_file(tmp_path, name, data, said):
    folder = finished_run(tmp_path)
    folder.write("ear/data/sound.zip", zipped("a.csv", "1,2"))
    folder.write("ear/data/damaged.gz", b"not gzip")
    assert len(curate(JournalReader(folder), Keys({})).files) == 2
    folder.write(f"ear/data/{name}", data)

    with pytest.raises(BadInput, match=said):
        curate(JournalReader(folder), Keys({}))
