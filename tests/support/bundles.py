"""Small bundles, real runs to make bundles from, and the registry that holds them."""

import contextlib
import hashlib
import json
import subprocess
import sys

from ari import api
from ari.records import fingerprint
from support.goals import GOAL, researcher, write_goal
from support.model_server import ModelServer

VECTOR_FILES = {"README.md": "hello\n", "code/run.py": "print(1)\n"}
VECTOR = "a010c6d06ff3ef3c019a8dc69a5dd04b87b37b97dee3eddc7725a24ef5f87a3f"


def write_bundle(folder, files=VECTOR_FILES):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    listed = [
        {"path": path, "sha256": hashlib.sha256(text.encode()).hexdigest(), "size": len(text)}
        for path, text in sorted(files.items())
    ]
    manifest = {"version": 1, "files": listed}
    (folder / "manifest.lock").write_text(json.dumps(manifest | {"bundle_sha256": fingerprint(manifest)}))
    return folder


def searched(folder, goal=GOAL, plays=(1.2, 1.4), settings=None, **files):
    """A real run of the square-root goal, by default stopped after its confirmation."""
    with ModelServer(researcher(*plays)) as model:
        given = {"workspace": folder / "workspace", "max_nodes": len(plays) + 1, "parallel": 1, "until": "search"}
        given |= {"max_pairs": 5, "pdf_engine": "typst"}  # For speed.
        run = api.run(write_goal(folder / "goal", goal, **files), **model.settings | given | (settings or {}))
    assert run.status == "done", run.reason
    return run


def reproduce_sh(bundle, *flags):
    """Run it as a stranger would: with the system's Python, where ARI is not installed."""
    command = ["sh", str(bundle / "reproduce.sh"), *map(str, flags)]
    return subprocess.run(command, env={"PATH": "/usr/bin:/bin"}, capture_output=True, text=True, check=False)


@contextlib.contextmanager
def registry_server(data, command=("registry", "serve"), **variables):
    """The real `ari registry serve`. Gives its URL."""
    command = [sys.executable, "-m", "ari", *command, "--port", "0", "--data-dir", str(data)]
    with subprocess.Popen(command, env={"HOME": str(data)} | variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()
