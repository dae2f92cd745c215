"""Reads a goal from text, beside files that a test names."""

from textwrap import dedent

from ari.protocol.reading import parse_goal


def lay_out(folder, files):
    """`files` maps paths to their text, or only lists them."""
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(files[name] if isinstance(files, dict) else f"# {name}\n")


def goal_of(folder, text, files=("solve.py", "evaluate.py")):
    lay_out(folder, files)
    return parse_goal("Make it better.\n\n" + dedent(text), folder / "goal.md")


def access_of(goal):
    return {file.path: file.access + ("+shared" if file.shared else "") for file in goal.files}
