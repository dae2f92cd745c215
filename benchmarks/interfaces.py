"""Every feature of a finished run, through each interface that offers it, on a small run and on a large one.

python benchmarks/interfaces.py [--runs DIR] [--nodes 20 2000] [--only status verify] [--processor]

The runs are real ones, made through to the paper under the instant model. The large one takes minutes, so `--runs`
keeps them for the next time; what is timed is a copy. A command is timed from the start of its process. Python, the
MCP server (by the official client) and the dashboard (by HTTP, and as a page loaded afresh in Chromium) are timed once
they are running, and the row `start` says how long that takes. A figure is the median of five, or of as many as fit
in ten seconds.
"""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path
from uuid import uuid4

import httpx2 as httpx
import psutil
from anyio.from_thread import start_blocking_portal
from harness import ARI, InstantModel, print_table, searching, timed, write_task
from mcp import Client, StdioServerParameters

from ari import api
from ari.api import publishing, verifying
from support.dashboard import Dashboard, chromium
from support.model_server import ModelServer

INTERFACES = {"cli": "CLI", "python": "Python", "mcp": "MCP", "http": "HTTP", "page": "Chromium"}
REPEATS, ENOUGH_SECONDS = 5, 10
PAINTED = """() => new Promise((resolve) => {
  const drawn = () => document.querySelector("main:not([aria-busy]) h1");
  const look = () => requestAnimationFrame(drawn() ? () => setTimeout(resolve) : look);
  look();
})"""


def cli(*words):
    return lambda: timed([ARI, *words])


def succeeding(function, **settings):
    def call():
        run = function(**settings)
        assert run.status == "done", run.reason

    return call


def http_client(dashboard):
    headers = {"Authorization": f"Bearer {dashboard.token}"}
    return httpx.Client(base_url=f"{dashboard.origin}/api", headers=headers, trust_env=False, timeout=300)


class Servers:
    """The MCP server and the dashboard, over the one run in the current folder. A call that fails raises."""

    def __init__(self, stack, page):
        self.run, self._page = api.open_run(), page
        self._portal = stack.enter_context(start_blocking_portal())
        self._mcp = stack.enter_context(self._connect())
        self._dashboard = stack.enter_context(Dashboard(api.workspace_of(), Path.cwd()))
        self._http = stack.enter_context(http_client(self._dashboard))

    def _connect(self):
        server = StdioServerParameters(command=ARI, args=["mcp", "--offline"], env=dict(os.environ))
        return self._portal.wrap_async_context_manager(Client(server))

    def start_mcp(self):
        with self._connect() as client:
            self._portal.call(client.list_tools)

    def start_dashboard(self):
        with Dashboard(api.workspace_of(), Path.cwd()) as dashboard, http_client(dashboard) as client:
            client.get("/runs").raise_for_status()

    def tool(self, name, **arguments):
        def call():
            named = {} if name == "list_runs" else {"run_id": self.run.id}
            result = self._portal.call(self._mcp.call_tool, name, named | arguments)
            assert not result.is_error, result.content

        return call

    def post(self, route, **body):
        return lambda: self._http.post(f"/runs/{self.run.id}/{route}", json=body).raise_for_status()

    def web(self, route, view, *, of_run=True):
        """A data route, and the view that shows it."""
        run = f"runs/{self.run.id}/" if of_run else ""

        def show():
            self._page.goto("about:blank")
            self._page.goto(self._dashboard.view(run + view), wait_until="commit")
            self._page.evaluate(PAINTED)
            assert not self._page.get_by_text("This cannot be shown").count(), view

        return {"http": lambda: self._http.get((run + route).rstrip("/")).raise_for_status(), "page": show}


def feature(name, **calls):
    return name, calls


def reading(servers):
    tool, web = servers.tool, servers.web
    yield feature(
        "start",
        cli=cli("--help"),
        python=lambda: timed([sys.executable, "-c", "import ari.api"]),
        mcp=servers.start_mcp,
        http=servers.start_dashboard,
    )
    yield feature(
        "runs",
        cli=cli("runs"),
        python=lambda: [run.summary() for run in api.runs()],
        mcp=tool("list_runs"),
        **web("runs", "", of_run=False),
    )
    yield feature(
        "status",
        cli=cli("status"),
        python=lambda: api.open_run().summary(),
        mcp=tool("get_status"),
        **web("", "overview"),
    )
    yield feature(
        "all nodes", cli=cli("status", "--all", "--json"), python=lambda: api.open_run().nodes(), **web("", "nodes")
    )
    yield feature(
        "show", cli=cli("show", "best"), python=lambda: api.open_run().node("best"), **web("nodes/best", "nodes/best")
    )
    yield feature("transcript", **web("nodes/best/transcript", "nodes/best/transcript"))
    yield feature(
        "diff",
        cli=cli("diff"),
        python=lambda: api.open_run().diff(),
        mcp=tool("get_ear"),
        **web("nodes/best/diff", "nodes/best/diff"),
    )
    yield feature("list files", mcp=tool("list_files"), **web("files", "files"))
    yield feature(
        "read a file", mcp=tool("read_file", filename="idea.json"), **web("files/idea.json", "files/idea.json")
    )
    yield feature("read the paper", mcp=tool("get_paper"), **web("paper/article", "paper"))
    yield feature("verify", cli=cli("verify"), python=verifying.verify, **web("paper/findings", "gate"))


def working(servers, model):
    flags, settings, run = model.flags, model.settings, servers.run

    def resume_by_http():
        servers.post("resume", settings=settings)()
        wait_for_end(run)

    def publish():
        return publishing.publish(to="local-tarball", offline=True)

    def bundle():
        record = run.dir / "publish_record.json"
        return json.loads(record.read_bytes())["ref"] if record.exists() else publish().ref

    yield feature("resume", cli=cli("resume", *flags), python=succeeding(api.resume, **settings), http=resume_by_http)
    yield feature("paper", cli=cli("paper", *flags), python=succeeding(api.paper, **settings))
    yield feature("replay", cli=cli("replay"), python=succeeding(api.replay))
    yield feature("reproduce", cli=cli("reproduce", *flags), python=lambda: publishing.reproduce(**settings))
    yield feature("publish", cli=cli("publish", "--to", "local-tarball", "--offline"), python=publish)
    yield feature(
        "clone", cli=lambda: cli("clone", bundle(), uuid4())(), python=lambda: publishing.clone(bundle(), str(uuid4()))
    )
    yield feature("grade", cli=cli("grade", *graded_rubric(leaves=len(run.state.tree))))
    yield feature("doctor", cli=cli("doctor", "--model", settings["model"], "--base-url", model.url))
    assert not model.requests, "nothing had changed, so there was nothing to ask the model"
    yield feature(
        "dry run", cli=cli("run", "goal.md", "--dry-run", *flags), python=lambda: api.dry_run("goal.md", **settings)
    )
    yield feature(
        "steer",
        cli=cli("steer", advice := "Try a smaller step."),
        python=lambda: api.open_run().steer(advice),
        mcp=servers.tool("steer_experiment", guidance=advice),
        http=servers.post("steer", text=advice),
    )


def graded_rubric(leaves):
    task, names = {"requirements": "It runs.", "weight": 1}, [str(number) for number in range(leaves)]
    tasks = [{**task, "id": name, "task_category": "Code Execution"} for name in names]
    Path("rubric.json").write_text(json.dumps({**task, "id": "all", "sub_tasks": tasks}))
    Path("grades.json").write_text(json.dumps(dict.fromkeys(names, 1)))
    return "rubric.json", "grades.json"


def wait_for_end(run):
    while run.live:
        time.sleep(0.005)


def stopping(servers, clock):
    """From the request until the run has let go, while it waits for a model that does not answer."""
    asked, over, run = threading.Event(), threading.Event(), servers.run
    _, ways = feature(
        "stop",
        cli=cli("stop"),
        python=lambda: api.open_run().stop(),
        mcp=servers.tool("stop_experiment"),
        http=servers.post("stop"),
    )

    def silence(_request):
        asked.set()
        over.wait()

    def extend():
        asked.clear()
        api.detach(**model.settings, max_nodes=len(run.state.tree) + 1)
        assert asked.wait(60)

    def seconds_to_stop(way):
        return median(lambda: (way(), wait_for_end(run)), clock, before=extend)

    with ModelServer(silence) as model:
        try:
            return {interface: seconds_to_stop(way) for interface, way in ways.items()}
        finally:
            run.stop()
            over.set()


def processor_seconds():
    """Of this process and all that it started, whether they still run or not. It misses what ends in a sandbox."""
    total = 0.0
    for process in (top := psutil.Process(), *top.children(recursive=True)):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def median(call, clock, before=lambda: None):
    times, deadline = [], time.monotonic() + ENOUGH_SECONDS
    while len(times) < REPEATS and time.monotonic() < deadline:
        before()
        started = clock()
        call()
        times.append(clock() - started)
    return statistics.median(times)


def made_run(folder, nodes):
    if not any(run.status == "done" for run in api.runs(folder / "workspace")):
        with InstantModel() as model:
            timed([ARI, "run", write_task(folder), *model.flags, *searching(nodes, 16)], cwd=folder)
    return folder


def measure(folder, page, clock, only):
    """Seconds, by feature and interface."""
    with contextlib.ExitStack() as stack:
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "copy")
        stack.enter_context(contextlib.chdir(shutil.copytree(folder, copy, symlinks=True)))
        model = stack.enter_context(ModelServer())
        cli("resume", *model.flags)()  # A run kept from another version may have stages to do again.
        model.requests.clear()
        servers = Servers(stack, page)
        seconds = {
            name: {interface: median(call, clock) for interface, call in calls.items()}
            for name, calls in itertools.chain(reading(servers), working(servers, model))
            if not only or name in only
        }
        return seconds | ({"stop": stopping(servers, clock)} if not only or "stop" in only else {})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=Path, help="a folder in which to keep the runs, and to find them again")
    parser.add_argument("--nodes", type=int, nargs="+", default=[20, 2000])
    parser.add_argument("--only", nargs="+", metavar="FEATURE")
    parser.add_argument("--processor", action="store_true", help="processor time, for a machine that is not idle")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    clock, unit = (processor_seconds, "Processor seconds") if options.processor else (time.perf_counter, "Seconds")
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        kept, page = (options.runs or Path(scratch)).resolve(), browser.new_page()
        sizes = [measure(made_run(kept / str(nodes), nodes), page, clock, options.only) for nodes in options.nodes]

    def cell(name, interface):
        return " / ".join(f"{size[name][interface]:.2f}" for size in sizes if interface in size[name])

    print_table(
        [f"{unit} at {' / '.join(f'{nodes:,}' for nodes in options.nodes)} nodes", *INTERFACES.values()],
        ([name, *(cell(name, interface) for interface in INTERFACES)] for name in sizes[0]),
    )


if __name__ == "__main__":
    main()
