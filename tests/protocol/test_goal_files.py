import os
import unicodedata

import pytest

from ari.errors import BadInput
from ari.protocol.reading import folders, parse_goal
from ari.protocol.reading.additions import Additions
from ari.protocol.reading.project import look_into
from support.goal_files import access_of, goal_of, lay_out

STEPS = "Run: python solve.py\nEvaluate: python evaluate.py\n"
SCRIPTS = ["solve.py", "evaluate.py"]


def listing(*entries):
    return STEPS + "## Provided Files\n" + "".join(f"- {entry}\n" for entry in entries)


def data_of(goal):
    return {path: access for path, access in access_of(goal).items() if path not in SCRIPTS}


@pytest.mark.parametrize(
    "heading",
    ["## Provided Files", "### provided file:", "## Files", "**Provided Files:**", "## 提供ファイル", "## 提供文件"],
)
def test_files_are_listed_under_any_of_the_headings(tmp_path, heading):
    goal = goal_of(
        tmp_path, f"{heading}\nThese are what I have.\n* a.py\nb.py (protected)\n## Rules\n- be fair", ["a.py", "b.py"]
    )

    assert access_of(goal) == {"a.py": "editable", "b.py": "protected"}


@pytest.mark.parametrize(
    "entry",
    [
        "my data (1).csv (hidden)",
        "`my data (1).csv` (Hidden)",
        "**my data (1).csv** *(hidden)*",
        "./my data (1).csv（hidden）",
        "my data (1).csv [hidden]  # the answers",
        "my data (1).csv - hidden",
        "my data (1).csv hidden",
        "my data (1).csv (protected, hidden): the answers",
        "[the answers](my*) (hidden)",
        "*.csv (secret)",
    ],
)
def test_an_entry_as_people_type_it(tmp_path, entry):
    goal = goal_of(tmp_path, listing(entry), [*SCRIPTS, "my data (1).csv"])

    assert data_of(goal) == {"my data (1).csv": "hidden"}


def test_accents_and_backslashes_from_another_system_find_the_file(tmp_path):
    goal = goal_of(tmp_path, listing(unicodedata.normalize("NFD", "données\\été.csv")), [*SCRIPTS, "données/été.csv"])

    assert data_of(goal) == {"données/été.csv": "editable"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (listing("key.cvs"), "Did you mean key.csv"),
        (listing("key.csv (hiden)"), r"did you mean \(hidden\)"),
        (listing("key.csv (must stay hidden)"), r"did you mean \(hidden\)"),
        (listing("key.csv (hidden)", "key.csv (protected)"), "earlier line"),
        (listing("solve.py (protected), key.csv"), "one path a line"),
        (listing(".env"), "keys"),
        (listing(".."), "holds the goal's own folder"),
        (listing("\\"), "no file"),
        ("Evaluate: python evaluate.py\nKeep: out/\n## Files\n- key.csv (hidden)", "could hold the hidden key.csv"),
        (listing("key.csv (secret test labels)"), r"did you mean \(hidden\)"),
        (listing("key.csv # do not modify this"), r"did you mean \(protected\)"),
        (listing("key.csv (the answers)"), "is no mark"),
        (STEPS + "## Inputs\n- key.csv (hidden)", "under the heading"),
        ("Evaluate: python score.py", "score.py, which is not in"),
        ("Environment: .\n" + listing("key.csv (hidden)"), "holds key.csv"),
    ],
)
def test_a_doubtful_entry_is_refused(tmp_path, text, cause):
    with pytest.raises(BadInput, match=cause):
        goal_of(tmp_path, text, [*SCRIPTS, "key.csv", ".env"])


def test_a_script_named_by_a_path_that_no_sandbox_has_is_refused(tmp_path):
    with pytest.raises(BadInput, match="out of a node's reach"):
        goal_of(tmp_path, f"Evaluate: python {tmp_path}/evaluate.py")


def test_a_folder_comes_without_keys_history_environments_and_runs(tmp_path):
    clutter = [
        ".env",
        "src/.env.local",
        ".git/config",
        "src/__pycache__/a.pyc",
        "env/pyvenv.cfg",
        "env/bin/x",
        "goal.md",
    ]
    runs = ["workspace/checkpoints/1/events.jsonl", "workspace/experiments/1/root/a.py"]
    lay_out(tmp_path, [*clutter, *runs, "src/a.py"])
    (tmp_path / "src/loop").symlink_to(tmp_path)
    (tmp_path / "src/settings").symlink_to(tmp_path / ".env")
    os.mkfifo(tmp_path / "src/pipe")

    assert data_of(goal_of(tmp_path, listing("."))) == {"src/a.py": "editable"}


def test_the_most_specific_entry_wins_in_any_order(tmp_path):
    entries = ["d/ (protected)", "d/in/ (hidden)", "d/in/open.txt (editable)"]
    files = [*SCRIPTS, "d/a.txt", "d/in/b.txt", "d/in/open.txt"]

    for order in (entries, entries[::-1]):
        goal = goal_of(tmp_path, listing(*order), files)
        assert data_of(goal) == {"d/a.txt": "protected", "d/in/b.txt": "hidden", "d/in/open.txt": "editable"}


def test_a_shared_folder_is_split_only_around_what_must_stay_out_of_reach(tmp_path):
    files = [*SCRIPTS, "d/train/1.png", "d/test/1.png", "d/test/labels.csv", "d/api/.env", "d/api/list.txt"]

    goal = goal_of(tmp_path, listing("d/ (read-only)", "d/test/labels.csv (hidden)"), files)

    assert data_of(goal) == {
        "d/train": "protected+shared",
        "d/test/1.png": "protected+shared",
        "d/test/labels.csv": "hidden",
        "d/api/list.txt": "protected+shared",
    }


def test_a_link_to_a_hidden_file_is_hidden_too(tmp_path):
    lay_out(tmp_path, ["truth/labels.csv", "d/a.csv"])
    (tmp_path / "d/alias.csv").symlink_to(tmp_path / "truth/labels.csv")

    goal = goal_of(tmp_path, listing("d (read-only)", "truth (hidden)"))

    assert data_of(goal) == {"d/a.csv": "protected+shared", "d/alias.csv": "hidden", "truth/labels.csv": "hidden"}


def test_large_inputs_are_shared_and_the_code_beside_them_stays_editable(tmp_path):
    sizes = {"p/weights.bin": 101, "p/set/1.bin": 60, "p/set/2.bin": 60, "p/model.py": 0}
    lay_out(tmp_path, sizes.keys())
    for name, megabytes in sizes.items():
        os.truncate(tmp_path / name, megabytes * 10**6)

    goal = goal_of(tmp_path, listing("p"))

    assert data_of(goal) == {"p/weights.bin": "protected+shared", "p/set": "protected+shared", "p/model.py": "editable"}


def test_too_many_files_are_refused_unless_shared(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 5)
    files = [*SCRIPTS, *(f"d/{number}" for number in range(6))]

    with pytest.raises(BadInput, match=r"above 5\. Mark data folders \(read-only\)"):
        goal_of(tmp_path, listing("d"), files)
    assert data_of(goal_of(tmp_path, listing("d (read-only)"), files)) == {"d": "protected+shared"}


def test_files_from_elsewhere_land_under_their_base_name(tmp_path):
    lay_out(tmp_path, ["far/a.csv", "far/set/x.csv", "far/set/y.csv", "other/a.csv"])

    goal = goal_of(tmp_path / "here", listing("../far/a.csv", tmp_path / "far/set", "../far/set/y.csv (hidden)"))

    assert data_of(goal) == {"a.csv": "editable", "set/x.csv": "editable", "set/y.csv": "hidden"}
    with pytest.raises(BadInput, match=r"would both be a\.csv"):
        goal_of(tmp_path / "here", listing("../far/a.csv", "../other/a.csv"))


@pytest.mark.parametrize(
    ("command", "protected"),
    [
        ("python -u evaluate.py solve.py", {"evaluate.py"}),
        ("SEED=1 timeout 60 python3 ./evaluate.py --file=solve.py | tail -1", {"evaluate.py"}),
        ("python -m evaluate solve.py", {"evaluate.py"}),
        ("python -m bench.score solve.py", {"bench/__init__.py", "bench/score.py"}),
        ("cd bench && python score.py ../solve.py", {"bench/score.py"}),
        ("sh -c 'python evaluate.py solve.py'", {"evaluate.py"}),
        ("bash score.sh solve.py", {"score.sh"}),
        ("./score.sh solve.py", {"score.sh"}),
        ("make score FILE=solve.py", {"Makefile"}),
        ("pytest -q test_it.py::test_one --file solve.py", {"test_it.py"}),
        ("python solve.py && python evaluate.py", {"evaluate.py"}),
    ],
)
def test_a_scoring_commands_words_are_protected_unless_listed_and_its_script_even_then(tmp_path, command, protected):
    files = [*SCRIPTS, "bench/__init__.py", "bench/score.py", "score.sh", "Makefile", "test_it.py"]

    listed = "".join(f"- {name}\n" for name in (*protected, "solve.py"))

    bare, goal = (goal_of(tmp_path, f"Evaluate: {command}\n{more}", files) for more in ("", f"## Files\n{listed}"))

    assert access_of(bare) == dict.fromkeys([*protected, "solve.py"], "protected")
    assert access_of(goal) == dict.fromkeys(protected, "protected") | {"solve.py": "editable"}


@pytest.mark.parametrize(
    ("entries", "access"),
    [([], "protected"), (["d/truth.txt"], "protected"), (["d/"], "protected"), (["d/ (editable)"], "protected"),
     (["d/truth.txt (editable)"], "editable"), (["d/truth.txt (do not modify)"], "protected")],
)  # fmt: skip
def test_with_a_run_step_only_its_own_mark_makes_the_evaluators_argument_editable(tmp_path, entries, access):
    text = listing(*entries).replace("evaluate.py", "evaluate.py d/truth.txt")

    assert data_of(goal_of(tmp_path, text, [*SCRIPTS, "d/truth.txt"])) == {"d/truth.txt": access}


def test_a_file_that_only_the_confirmation_names_by_its_split_is_held_out(tmp_path):
    goal = goal_of(tmp_path, "Evaluate: python evaluate.py {split}.csv", [*SCRIPTS, "search.csv", "confirm.csv"])

    assert data_of(goal) == {"search.csv": "protected", "confirm.csv": "hidden"}
    assert [file.path for file in goal.files if file.held_out] == ["confirm.csv"]


def test_a_copy_of_a_hidden_file_is_hidden_even_in_a_shared_folder(tmp_path):
    files = {"solve.py": "#", "evaluate.py": "##", "labels.csv": "1,0,1", "d/old.bak": "1,0,1", "d/x.csv": "1,0,0"}

    goal = goal_of(tmp_path, listing("labels.csv (hidden)", "d/ (read-only)"), files)

    assert data_of(goal) == {"labels.csv": "hidden", "d/old.bak": "hidden", "d/x.csv": "protected+shared"}


def test_the_set_up_can_tighten_what_the_user_stated_and_not_loosen_it(tmp_path):
    lay_out(tmp_path, [*SCRIPTS, "a.csv", "b.csv", "d/c.csv", "unlisted.py"])
    (tmp_path / "alias.csv").symlink_to("a.csv")
    text = "Better.\n" + listing("solve.py", "a.csv (hidden)", "b.csv", "d/ (protected)")
    loosened = ("a.csv", "alias.csv", "d/c.csv", "evaluate.py", "unlisted.py", ".")

    added = Additions({"evaluate": "true"}, editable=loosened, hidden=("b.csv",))

    goal = parse_goal(text, tmp_path / "goal.md", added)

    assert goal.evaluate == "python evaluate.py"
    assert access_of(goal) == {
        "solve.py": "editable",
        "evaluate.py": "protected",
        "a.csv": "hidden",
        "b.csv": "hidden",
        "d/c.csv": "protected",
    }


def test_a_project_is_listed_as_git_would_track_it(tmp_path):
    ignores = {".gitignore": "out/\n*.log\n", "src/.gitignore": "!kept.log\n"}
    others = ["src/a.py", "src/kept.log", "run.log", "out/x.json", ".env", "env/pyvenv.cfg", "build/CMakeCache.txt"]
    lay_out(tmp_path, ignores | dict.fromkeys(others, "x"))

    project = look_into(tmp_path / "goal.md")

    assert sorted(project.files) == [".gitignore", "src/.gitignore", "src/a.py", "src/kept.log"]
    assert (project.ignored, project.environments) == (["out/", "run.log"], ["env"])


def test_an_output_left_from_a_trial_is_no_input_and_held_out_data_is_hidden(tmp_path):
    text = (
        "Run: python solve.py > tour.txt\nEvaluate: python evaluate.py tour.txt\nConfirm: python evaluate.py held.csv"
    )

    assert data_of(goal_of(tmp_path, text, [*SCRIPTS, "tour.txt", "held.csv"])) == {"held.csv": "hidden"}


def test_neither_a_mention_nor_an_import_provides_a_file(tmp_path):
    files = {"evaluate.py": "import solve", "solve.py": "#", "train.csv": "1"}

    goal = goal_of(tmp_path, "Change solve.py to fit train.csv and lost.csv.\nEvaluate: python evaluate.py", files)

    assert access_of(goal) == {"evaluate.py": "protected"}
    assert goal.absent == ("train.csv", "lost.csv")


def test_a_protected_folder_of_too_many_data_files_is_linked(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 5)

    goal = goal_of(tmp_path, listing("d (protected)"), [*SCRIPTS, *(f"d/{number}" for number in range(6))])

    assert data_of(goal) == {"d": "protected+shared"}
