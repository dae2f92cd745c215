"""AIDE: one candidate at a time, in a forked process. One call writes it, and a second reads its score."""

import json

from harness import SCORE, TASK, program, timed

from peers import loopback, peer_python


def run(folder, model, candidates, workers, *, memory=False):
    (folder / "data").mkdir()
    (folder / "data" / "solve.py").write_text(program(model.lines))
    settings = {
        "data_dir": "data",
        "goal": TASK,
        "eval": f"Maximize {SCORE}.",
        "agent.steps": candidates,
        # It sends any name of OpenAI's, its defaults among them, to OpenAI, whatever the base URL.
        "agent.code.model": "instant",
        "agent.feedback.model": "instant",
        "generate_report": False,  # ARI stops before its paper too.
    }
    command = [peer_python("aide"), "-m", "aide.run", *(f"{name}={value}" for name, value in settings.items())]
    return timed(command, cwd=folder, env=loopback(model), memory=memory)


def scores(folder):
    (journal,) = folder.glob("logs/*/journal.json")
    return [node["metric"]["value"] for node in json.loads(journal.read_text())["nodes"] if not node["is_buggy"]]
