import os
import signal
import sys

import pytest

from support.model_server import ModelServer

pytest_plugins = ["support.running"]

# A shell's background job ignores Ctrl-C, and so would every process that the tests start and then interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Sixty pairs would take most of the suite's time. Tests of that ask for them. Fixtures of a wider scope see this too.
os.environ["ARI_MAX_PAIRS"] = "5"


@pytest.fixture(autouse=True)
def own_surroundings(monkeypatch, tmp_path_factory):
    """No test sees the developer's settings or keys, or writes into the checkout."""
    for name in os.environ:
        if (name.startswith("ARI_") and name != "ARI_MAX_PAIRS") or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    home = os.path.expanduser("~")  # noqa: PTH111
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", f"{home}/.cache/huggingface"))
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME", f"{home}/.cache"))
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    # A version manager's shim would cost each run a tenth of a second.
    monkeypatch.setenv("PATH", f"{sys.base_prefix}/bin:{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture
def model():
    """A scripted model; set `model.script`, and pass `**model.settings` or `*model.flags`."""
    with ModelServer() as server:
        yield server
