import contextlib
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ari.errors import BadInput
from ari.protocol.reading import parse_goal
from support.goal_files import access_of, lay_out
from support.needs import REPOSITORY

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

STATEMENTS = [
    ("Metric", "tour_length (minimize)"),
    ("Run", "python solve.py"),
    ("Evaluate", "python evaluate.py"),
    ("Exclusive", "no"),
    ("Timeout", "90s"),
    ("Packages", "numpy, scipy"),
]
FILES = ["solve.py", "evaluate.py (protected)", "answers.csv (hidden)", "data/ (read-only)"]
PIECES = [
    *(f"\n{key}: " for key in ("Metric", "Run", "Evaluate", "Confirm", "Keep", "Packages", "Environment", "Target")),
    *(f"\n{key}: " for key in ("Memory", "Walltime", "GPUs", "Timeout", "Modules", "Evalute")),
    *("\n## Provided Files\n", "\n## References\n", "\n## Success Metrics\n", "\n- ", "\n```\n", "<!--", "-->", "@a{"),
    *("python ", "make ", "pytest ", "cd ", "-m ", "-f ", "solve.py", "data", " (hidden)", "<= ", "1e999", "9" * 400),
    *" \n()[]{}`*\"'\\,;:=&|#.-1x²",
]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("goal") / "a" / "b"
    lay_out(folder, ["solve.py", "evaluate.py", "answers.csv", "data/cities.csv"])
    return folder / "goal.md"


def meaning(goal):
    return goal.model_dump(exclude={"text"})


def written(statements, files):
    return "\n".join(["Find shorter tours.", "", *statements, "", "## Provided Files", *files, ""])


@seeded
@given(st.data())
def test_styling_never_changes_the_meaning(file, data):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    def styled(key, value):
        key, colon = pick(key, key.lower(), key.upper()), pick(": ", ":", "：", " : ", ":\t")
        label = pick(f"{key}{colon}", f"**{key}**{colon}", f"**{key}:** ", f"`{key}`{colon}")
        return pick("", "- ", "* ", "  ", "1. ", "• ") + label + pick(value, f"`{value}`") + pick("", "  ")

    statements = [styled(*statement) for statement in data.draw(st.permutations(STATEMENTS))]
    files = [pick("- ", "* ", "+ ", "", "2) ") + entry for entry in data.draw(st.permutations(FILES))]
    text = pick("", "\ufeff") + written(statements, files).replace("\n", pick("\n", "\r\n", "\r", "\n\n"))

    assert meaning(parse_goal(text, file)) == meaning(parse_goal(written(map(": ".join, STATEMENTS), FILES), file))


@pytest.mark.parametrize(("key", "value"), STATEMENTS)
def test_no_dropped_doubled_or_swapped_letter_in_a_key_passes_in_silence(file, key, value):
    dropped = {key[:at] + key[at + 1 :] for at in range(len(key))}
    doubled = {key[: at + 1] + key[at:] for at in range(len(key))}
    swapped = {key[:at] + key[at + 1] + key[at] + key[at + 2 :] for at in range(len(key) - 1)}

    for slip in (dropped | doubled | swapped) - {key, "Package"}:
        with pytest.raises(BadInput, match="did you mean"):
            parse_goal(f"Find tours.\n{slip}: {value}\n", file)


@settings(seeded, max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.text(st.characters(exclude_characters="/~"), max_size=3), max_size=25))
def test_any_text_gives_a_goal_or_a_message(file, pieces):
    with contextlib.suppress(BadInput):
        goal = parse_goal("".join(pieces), file)
        assert goal.model_validate_json(goal.model_dump_json()) == goal
        assert not any(path.startswith(("/", "../")) for path in access_of(goal))


def test_the_goals_in_the_manual_are_read_as_it_says(tmp_path):
    page = (REPOSITORY / "docs" / "goals.md").read_text()
    lay_out(tmp_path, ["solve.py", "evaluate.py", "answers.csv", "data/cities.csv", "refs.bib", "env/pyvenv.cfg"])

    short, usual, cluster = (
        parse_goal(text, tmp_path / "goal.md") for text in re.findall(r"(?s)```markdown\n(.*?)```", page)
    )

    assert (short.metrics, short.files) == ((), ())
    assert access_of(usual) == {
        "solve.py": "editable",
        "evaluate.py": "protected",
        "answers.csv": "hidden",
        "data": "protected+shared",
    }
    assert (cluster.resources.partition, cluster.metrics[1].at_most, len(cluster.references)) == ("gpu", 1e-6, 3)
    assert short.notes + usual.notes + cluster.notes == ()
