"""A real `ari viz`, a real Chromium, and a run that grows by recorded events while they watch."""

import os
import random
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import sync_playwright

from ari.config.keys import Keys
from ari.llm.messages import assistant, system, user
from ari.rundir import events as e
from ari.rundir.journal import Journal
from support.finished_runs import Recorder, finished_run

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Dashboard:
    def __init__(self, workspace, home, **variables):
        self.workspace = workspace
        inherited = {name: value for name, value in os.environ.items() if not re.match("ARI_|.*_API_KEY$", name)}
        options = {
            "cwd": home,
            "env": inherited | {"HOME": str(home), "ARI_OFFLINE": "1", "ARI_MAX_PAIRS": "5"} | variables,
        }
        command = [sys.executable, "-m", "ari", "viz", "--workspace", str(workspace), "--port", "0"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
        self.url = self.process.stdout.readline().strip()
        parts = urlsplit(self.url)
        self.origin, self.token = f"http://{parts.netloc}", parse_qs(parts.query)["token"][0]

    def view(self, *parts):
        return f"{self.url}#/{'/'.join(parts)}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate()


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield browser
        browser.close()


class GrowingRun:
    """A live run of six nodes, to which `grow` adds more. Nothing is executed."""

    def __init__(self, workspace, **options):
        self.dir = finished_run(workspace, **options)
        self.journal = Journal(self.dir, Keys({}))
        state = self.journal.state
        self.journal.record(e.RunResumed(settings=state.settings))
        self._recorder = Recorder(self.journal, state.plan, state.tree.root.measurement.grade)
        self._parents = [node.id for node in state.tree if node.valid]
        self._random = random.Random(0)

    def grow(self, value=None, direction="Try another neighbourhood.", turns=3):
        parent = self._random.choice(self._parents)
        node = self._recorder.node(
            parent, "improve", {"solve_time": value or self._random.uniform(1.3, 3)}, direction=direction
        )
        if self.journal.state.tree[node].depth < 5:
            self._parents.append(node)
        put = self.journal.blobs.put_text
        request = tuple(put(message.model_dump_json()) for message in (system("You experiment."), user(direction)))
        reply = put(assistant("I will run it first.").model_dump_json())
        for turn in range(turns):
            call = {"key": f"{node}/{turn}", "node": node}
            self.journal.record(
                e.ModelCalled(role="node", model="scripted", request=request, reply=reply, cost_usd=0.001, **call)
            )
            self.journal.record(
                e.ToolCalled(tool="run_bash", arguments=put('{"command": "ls"}'), result=put("solve.py"), **call)
            )
        return node

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.journal.close()
