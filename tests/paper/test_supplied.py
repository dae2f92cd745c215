import json
import random

import pytest
from scipy import stats

from ari.api.supplied import paper_from_results
from ari.errors import BadInput
from ari.protocol.reading import parse_goal
from ari.setup.supplied.table import read_results
from support.writing import findings, pdf_text

CLEAN = "method,seed,score (pt)\nbase,1,1200.5\nbase,2,1180.25\nnew,1,0.75\n"
VALUES = {"base": [1200.5, 1180.25], "new": [0.75]}


def read(tmp_path, text, notes=""):
    (tmp_path / "table").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_results(tmp_path / "table", parse_goal(f"Some results.\n\n{notes}", tmp_path / "notes.md"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("base,1", "\x1b[32mbase\x1b[0m,1"),
        "My results, March\n\n" + CLEAN + "\nMeasured on Monday\n",
        "sep=;\nTitle;;\nmethod;seed;score (pt)\nbase;1;1.200,5\nbase;2;1 180,25\n;;\nnew;1;0,75\n",
        'method,seed,score (pt),\nbase,1,"1,200.5",\nbase,2,"1,180.25",\nnew,1,.75,\nTotal,,2381.5,\n',
        "\tmethod\tseed\tscore\n0\tbase\t1\t1200.5 pt\n1\tbase\t2\t1180.25 pt\n2\tnew\t1\t7.5e-1 pt\n3\tnew\t2\tn/a\n",
        json.dumps({"results": [{"m": m, "score [pt]": v} for m, column in VALUES.items() for v in column]}),
        '{"m": "base", "score (pt)": 1200.5}\n{"m": "base", "score (pt)": 1180.25}\n{"m": "new", "score (pt)": 0.75}\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    results = read(tmp_path, text)

    assert results.units == {"score": "pt"}
    (names,) = (results.table.labels[factor] for factor in results.table.factors)
    assert list(zip(names, results.table.value, strict=True)) == [
        (m, v) for m, column in VALUES.items() for v in column
    ]


@pytest.mark.parametrize(
    ("text", "notes", "factors", "metrics"),
    [
        ("method,rate,score\na,0.1,5\na,0.2,6\nb,0.1,7\nb,0.2,8\n", "", "method rate", "score"),
        ("method,acc,time\na,0.1,5\na,0.2,6\nb,0.3,7\nb,0.4,8\n", "", "method", "acc time"),
        ("dose,seed,gain\n1,1,5\n1,2,6\n2,1,7\n2,2,8\n", "", "dose", "gain"),
        ("time,method,seed,k\n1.5,a,1,1\n2.5,a,1,2\n3.5,b,1,1\n4.5,b,1,2\n", "", "method k", "time"),
        (
            "method,time,won\n" + "".join(f"{m},{n}.{len(m)},{int(n > 0)}\n" for m in ("a", "bb") for n in range(5)),
            "",
            "method",
            "time won",
        ),
        ("run,score\nfirst,5\nsecond,6\n", "", "run", "score"),
        ("data,k,method,score\nx,1,a,5\nx,all,b,6\nx,2,b,6\n", "Factors: method, k", "method k", "score"),
        ("Method,Metric,Value\na,acc,0.5\na,time,3\nb,acc,0.7\n", "", "Method", "acc time"),
    ],
)
def test_a_table_keeps_its_columns_as_factors(tmp_path, text, notes, factors, metrics):
    results = read(tmp_path, text, notes)

    assert (" ".join(results.table.factors), " ".join(results.units)) == (factors, metrics)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "needs a header"),
        ("a,1\nb,2\nc,3\n", "needs a header"),
        ("method;score\na;1,234\nb;2,345\n", "line 2 has '1,234'.*more than one way"),
        ("method,score\na,0,5\nb,0.7\nc,0.9\n", "line 2 has more cells"),
        ("method,score\na,0.5 ± 0.1\nb,0.7 ± 0.1\n", "one plain number"),
        ("method,time\na,5 ms\nb,2 s\n", "line 3 has '2 s'"),
        ("method,score\nbase,1\nBase,2\n", "spell them alike"),
        ("method,seed,score\na,1,1\na,1,2\n", "line 3 repeats a"),
        ("method,seed,acc,time\na,1,0.1,1\na,1,0.2,2\nb,1,0.3,3\n", "line 3 repeats a.*`Factors:`"),
        ("method,kind\na,x\nb,y\n", "measured numbers"),
        ('[{"a": [1]}]', "flat record"),
        ("[{" * 100_000, "not valid JSON"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (json.dumps([{f"k{n}": 1} for n in range(15_000)]), "more than 60 columns"),
        ("m,metric,value,unit\na,time,1,s\nb,time,2,ms\n", "in s and in ms"),
        ("m,v\n" + "a,1\n" * 4_200_000, "more than 2,000,000 rows"),
        ('[{"a":' + "[" * 100_000, "nests too deeply"),
    ],
    ids=range(17),
)
def test_a_table_that_could_be_misread_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        read(tmp_path, text)


def test_a_damaged_table_is_read_or_refused_and_never_crashes(tmp_path):
    chance = random.Random(7)
    for _ in range(400):
        characters = list(CLEAN)
        for _ in range(chance.randint(1, 8)):
            characters[chance.randrange(len(characters))] = chance.choice(["", *',;\t\n\r".-e%0 #[{', "\n\n", ",,"])
        try:
            results = read(tmp_path, "".join(characters))
        except BadInput:
            continue
        assert results.table.value and results.units


def test_a_table_and_notes_become_a_paper_that_says_who_supplied_the_values(tmp_path, model):
    control, treated = [4.21, 4.35, 4.1], [5.9, 6.2, 5.75]
    rows = [
        f"{name};{n};12;{v}"
        for name, column in (("NPK 15", treated), ("control", control))
        for n, v in enumerate(column)
    ]
    (tmp_path / "plots.csv").write_text("\n".join(["Harvest", "soil;run;cost;yield (t/ha)", *rows]).replace(".", ","))
    (tmp_path / "notes.md").write_text("Wheat was grown on plots of 12.5 m².\n\nMetric: yield (maximize)\n")

    run = paper_from_results(
        tmp_path / "plots.csv", tmp_path / "notes.md", workspace=tmp_path, pdf_engine="typst", **model.settings
    )

    (contrast,) = run.state.confirmation.contrasts
    assert (run.status, contrast.first, contrast.second) == ("done", "NPK 15", "control")
    assert contrast.interval == pytest.approx(tuple(stats.ttest_rel(treated, control).confidence_interval()))
    text = pdf_text(run.dir)
    assert "supplied by the user, not measured by the harness" in text and "1.73" in text and "12.5" in text
    assert findings(run.dir) == []


def test_notes_that_name_no_column_are_refused_before_a_run_is_made(tmp_path, model):
    (tmp_path / "t.csv").write_text(CLEAN)
    (tmp_path / "notes.md").write_text("Some results.\n\nMetric: speed\n")

    with pytest.raises(BadInput, match="The table has: score"):
        paper_from_results(tmp_path / "t.csv", tmp_path / "notes.md", workspace=tmp_path / "w", **model.settings)

    assert not (tmp_path / "w").exists()
