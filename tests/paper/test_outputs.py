import json
import random
import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from ari import api
from ari.api.launching import blocking
from ari.api.verifying import verify
from ari.errors import ToolError
from ari.paper.figures.diagrams import converted, sanitised
from ari.paper.outputs import compile_paper
from ari.paper.render.maths import maths_problem
from ari.paper.render.pdf import _without_glyph
from ari.paper.writing.account import Account
from ari.paper.writing.replies import tidied
from ari.records import sha256
from support.finished_runs import GOAL, PAPERS, SECRET, finished_run
from support.needs import need, need_programs
from support.reading import reader
from support.writing import FILLING, author, findings, opened, pdf_text, stages, use

DIGEST = "a010c6d06ff3ef3c019a8dc69a5dd04b87b37b97dee3eddc7725a24ef5f87a3f"
ODD = r"Łódź café, α ≤ β, R&D #a $b c_d {e} ~f ^g \input{x} <b>h</b> @i [j] a--b //k"
MATHS = (
    r"A move is taken if $\Delta_{ij} < 0$, where $$\begin{aligned} \Delta &= \frac{a}{b} \\ "
    r"c &\leq \sum_{i=1}^{n} \lVert x_i \rVert \text{ for all } i \end{aligned}$$ holds."
)


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


async def plain_paper(folder, model, **settings):
    return await stages(folder, model, "write_paper_iterative", "compile_paper", writing="plain", **settings)


@pytest.mark.parametrize(
    ("engine", "extra", "program"), [("tex", "", "pdflatex"), ("tex", "精度", "xelatex"), ("typst", "精度", "typst")]
)
async def test_any_character_of_any_input_comes_out_as_it_went_in(tmp_path, model, engine, extra, program):
    need_programs(*[program][: engine == "tex"])
    need(not extra or not _without_glyph(extra), "a font for Chinese")
    record = {
        "cite_key": "nunez_2020",
        "title": f"On 100% of {ODD}",
        "authors": ["José García Núñez-Martí"],
        "year": "2020",
    }
    goal = f"Tours near {ODD} {extra} matter.\n\n{GOAL}"
    folder = finished_run(tmp_path, goal=goal, metric="durée_%", unit="µs", papers=[record])
    folder.write_json("ear_published/manifest.lock", {"bundle_sha256": DIGEST, "files": []})
    model.script = author(
        {"Method": f"{FILLING} {MATHS}", "Related Work": f"{FILLING} See [@nunez_2020].", "Introduction": ""}
    )

    result = await stages(folder, model, "write_paper_iterative", "compile_paper", pdf_engine=engine)

    text = pdf_text(folder).replace(" ", "").replace("\ufffe", "")
    assert (result["engine"], result["warnings"]) == (program, [])
    assert "R&D#a$bc_d{e}~f^g\\input{x}<b>h</b>@i[j]a--b//k" in text and extra in text
    assert "On100%of" in text and "café" in text and "Núñez" in text and "aligned" not in text
    assert DIGEST in pdf_text(folder) and findings(folder) == []
    assert "&lt;b&gt;h" in (folder / "full_paper.html").read_text()
    assert "@misc{nunez_2020," in (folder / "refs.bib").read_text()
    (folder / "ear_published/manifest.lock").unlink()  # It stands for no real bundle.
    assert verify(folder.path).errors == ()


async def test_without_tex_typst_makes_the_pdf_and_a_character_in_no_font_is_reported(tmp_path, model, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name, real=shutil.which: None if "latex" in name else real(name))
    folder = finished_run(tmp_path, goal=f"Mind the \U00016a40 sign.\n\n{GOAL}")

    result = await plain_paper(folder, model, template="sc")

    assert result["engine"] == "typst" and "No installed font has \U00016a40" in result["warnings"][0]
    assert "U+16A40" in pdf_text(folder) and "1.251" in pdf_text(folder)
    ledger = json.loads((folder / "paper_outputs.json").read_text())
    for made, source in (("tex", "md"), ("html", "md"), ("pdf", "tex")):
        assert ledger[f"full_paper.{made}"]["source"] == sha256((folder / f"full_paper.{source}").read_bytes())


@pytest.mark.parametrize("engine", ["tex", "typst"])
async def test_text_fills_the_page_that_a_tall_figure_does_not_fit(tmp_path, model, engine):
    need_programs(*["pdflatex"][: engine == "tex"])
    folder = finished_run(tmp_path)
    for kind, data in converted(sanitised('<svg viewBox="0 0 60 80"><rect width="60" height="80"/></svg>')[0]).items():
        folder.write(f"fig_1.{kind}", data)
    text = f"{FILLING}\n\n" * 6
    folder.write("full_paper.md", f"# Title\n\n## Method\n\n{text}![Tall.](fig_1.png)\n\nAfterwards.\n\n{text}")

    await stages(folder, model, "compile_paper", pdf_engine=engine)

    assert pdf_text(folder).index("Afterwards.") < pdf_text(folder).index("Tall.")


async def test_each_number_in_the_tex_is_the_last_on_a_line_with_its_own_anchor(tmp_path, model):
    folder = finished_run(tmp_path)
    await stages(folder, model, "nodes_to_science_data", "write_paper_iterative", writing="plain")

    facts = json.loads((folder / "evidence.json").read_text())["facts"]
    anchored = re.findall(
        r"(-?[\d.]*\d)\D*% CLAIM:C(\d+):NC\2 fact=(\w+)$", (folder / "full_paper.tex").read_text(), re.M
    )

    assert len(anchored) == len(re.findall(r"\{\{(?:cfg|conf|n_|cpus|memory)", (folder / "full_paper.md").read_text()))
    assert all(number == facts[name]["text"] for number, _, name in anchored)


def test_edits_survive_later_runs_and_an_edited_tex_is_what_is_compiled_and_checked(tmp_path, model):
    need_programs("pdflatex")
    folder = finished_run(tmp_path, settings=model.settings | {"model_figures": 0})
    workflow = tmp_path / "workflow.yaml"
    workflow.write_text("pipeline:\n  - {stage: ors_run_reproduce, enabled: false}\n")
    markdown, tex = folder / "full_paper.md", folder / "full_paper.tex"

    def made_from_it():
        return sorted(file.name for file in folder.path.glob("full_paper.*") if file.suffix in (".pdf", ".html"))

    assert api.paper(folder.path, workflow=workflow).status == "done"
    model.script = reader()

    edit(markdown, "## Conclusion\n", "## Conclusion\n\nMy own words.\n")
    assert api.paper(folder.path).status == "done"
    assert "My own words." in tex.read_text()

    edit(tex, "My own words.", "My words in TeX.")
    assert api.paper(folder.path, author_name="Someone Else").status == "done"
    assert "My words in TeX." in pdf_text(folder) and "My own words." in markdown.read_text()

    edit(tex, "1.251", "1.051")
    assert api.paper(folder.path).status == "refused"
    assert "1.051" in tex.read_text()
    assert made_from_it() == ["full_paper.outdated.html", "full_paper.outdated.pdf"]

    edit(tex, "1.051", "1.251")
    assert api.paper(folder.path).status == "done" and made_from_it() == ["full_paper.html", "full_paper.pdf"]


async def test_writing_again_leaves_an_edited_markdown_alone_and_a_bad_reference_names_its_line(tmp_path, model):
    folder = finished_run(tmp_path)
    await stages(folder, model, "write_paper_iterative")
    folder.write("full_paper.md", "\ufeff# Mine\r\n\r\n## Results\r\n\r\nIt took {{confirmed_candidate}}.\r\n")

    assert "skipped" in await stages(folder, model, "write_paper_iterative", "paper_refine")
    assert "It took 1.251\\,s. % CLAIM" in (folder / "full_paper.tex").read_text()

    edit(folder / "full_paper.md", "confirmed_candidate", "nothing")
    with pytest.raises(ToolError, match=r"full_paper.md, line 5: there is no fact named 'nothing'"):
        await stages(folder, model, "inject_code_availability")


@pytest.mark.parametrize(
    ("inserted", "reported"),
    [
        ("\\nosuchcommand", r"line \d+ of full_paper.tex: Undefined"),
        ("\\ref{nowhere}", "nowhere"),
        ("\\input{JOURNAL}", "stopped"),
    ],
)
async def test_an_edited_tex_that_does_not_compile_is_reported_and_gives_no_pdf(tmp_path, model, inserted, reported):
    need_programs("pdflatex")
    folder = finished_run(tmp_path)
    await stages(folder, model, "write_paper_iterative", writing="plain")
    folder.write("full_paper.pdf", b"%PDF of an earlier version")
    inserted = inserted.replace("JOURNAL", str(folder / "events.jsonl"))
    edit(folder / "full_paper.tex", "\\end{abstract}", f"\\end{{abstract}}{inserted}")

    with pytest.raises(ToolError, match=reported):
        await stages(folder, model, "compile_paper")

    assert not (folder / "full_paper.pdf").exists()


async def test_the_availability_block_follows_publishing_also_in_an_edited_tex(tmp_path, model):
    folder = finished_run(tmp_path)
    tex = folder / "full_paper.tex"
    await stages(folder, model, "write_paper_iterative", writing="plain")
    edit(tex, "\\end{abstract}", "Mine.\\end{abstract}")
    folder.write_json("ear_published/manifest.lock", {"bundle_sha256": DIGEST})

    for record, shown in [
        ({"bundle_sha256": "0" * 64, "ref": "ari://other"}, "not yet published"),
        ({"bundle_sha256": DIGEST, "ref": "file:///home/me/bundle.tar.gz"}, "\\coderef{bundle.tar.gz}"),
        ({"bundle_sha256": DIGEST, "ref": "doi:10.5281/zenodo.7"}, "\\codeavailability{10.5281/zenodo.7}"),
    ]:
        folder.write_json("publish_record.json", record)
        await stages(folder, model, "inject_code_availability")

        assert shown in tex.read_text() and "Mine." in tex.read_text()
        assert tex.read_text().count(f"\\codedigest{{{DIGEST}}}") == 1 and findings(folder) == []


def test_a_number_in_the_html_opens_its_command_code_seed_and_log(tmp_path, model):
    need_programs("chromium")
    folder = finished_run(tmp_path, papers=PAPERS, goal=f"Mind </script><script>document.title='x'</script>.\n\n{GOAL}")
    folder.write_json("reproducibility_report.json", {"rerun": {"verdict": "partly_reproduced"}, "replication": None})
    blocking(plain_paper(folder, model, pdf_engine="typst"))
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page, loaded = browser.new_page(), []
        page.on("request", lambda request: loaded.append(request.url))
        page.goto((folder / "full_paper.html").as_uri())
        page.click("[data-fact=confirmed_candidate]")
        page.select_option("aside select", index=2)
        panel, article, title = page.inner_text("aside"), page.inner_text("article"), page.title()
        browser.close()

    assert all(part in panel for part in ("python evaluate.py", "3 (confirm split)", "with seed 3", "NEIGHBOURS = 15"))
    assert "partly reproduced" in article and title != "x" and len(loaded) == 1
    assert SECRET not in (folder / "full_paper.html").read_text()


@pytest.mark.parametrize(
    "tex",
    [r"\input{x}", r"\csname input\endcsname", "^^5cinput", r"\def\a{b}", "a % b", "a}{b", r"\text{#read(x)}", "x^a^b",
     r"\text{a_b}", r"\begin{document}", r"\end{aligned}", r"a \\ b", r"\left( a", "a\\", "{" * 30 + "}" * 30],
)  # fmt: skip
def test_maths_that_could_do_more_than_print_is_refused(tex):
    assert maths_problem(tex)


async def test_venues_have_templates_and_page_limits(tmp_path, model):
    async with opened(finished_run(tmp_path), model, writing="plain", pdf_engine="typst", venue="sc") as run:
        venues = {venue["id"]: venue["page_limit"] for venue in (await use(run, "list_venues"))["venues"]}
        template = await use(run, "get_template", venue="neurips")
        await use(run, "write_paper_iterative")
        await use(run, "compile_paper")
        checked = await use(run, "check_format", venue="sc")

    assert venues == {"arxiv": None, "neurips": 9, "icpp": 10, "acm": 10, "sc": 12, "isc": 12}
    assert "\\section{Method}" in template["latex"] and "twocolumn" not in template["latex"]
    assert "twocolumn" in (run.dir / "full_paper.tex").read_text()
    assert checked["ok"] and checked["page_limit"] == 12


async def test_whatever_a_model_types_is_dropped_or_set_by_every_format(tmp_path, model):
    need_programs("pdflatex")
    pieces = [
        *"\\$#%&_^~*`{}[]()<>|!@-=+/:;.,'\"", "{{", "}}", "$$", "```", "\n", "\n\n", "\n- ", "\n1. ", "\n> ", "\n### ",
        "\nTable: ",
        "{{confirmed_n}}", "{{= cpus / n_valid}}", "{{goal: 200}}", "[@lin1965]", "$x_i$", "`a b`", "**bold**",
        "é", "\x01", *[" word", " Other words. ", " and "] * 14,
    ]  # fmt: skip
    chance = random.Random(3)
    async with opened(finished_run(tmp_path, papers=PAPERS), model, claim_gate_mode="warn") as run:
        checker = Account(run).checker
        typed = ["".join(chance.choices(pieces, k=chance.randint(3, 30))) for _ in range(300)]
        kept = [text for reply in typed if (text := checker.trimmed(tidied(reply, "Method")))]
        run.dir.write("full_paper.md", "# Title\n\n## Method\n\n" + "\n\nText.\n\n".join(kept))

        results = [
            await compile_paper(replace(run, settings=run.settings.model_copy(update={"pdf_engine": engine})))
            for engine in ("tex", "typst")
        ]

    assert 50 < len(kept) < len(typed)
    assert [result["warnings"] for result in results] == [[], []]
