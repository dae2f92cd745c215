import threading
from types import SimpleNamespace

import httpx2 as httpx
import pytest
from playwright.sync_api import expect

from ari import api
from support.dashboard import Dashboard, chromium
from support.goals import solver
from support.model_server import call
from support.needs import need_programs

KEY = "sk-test-0123456789abcdef"
PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def dashboard(tmp_path_factory):
    """One `ari viz` for a file of tests, which has a key and nothing else of the developer's."""
    home = tmp_path_factory.mktemp("home")
    with Dashboard(tmp_path_factory.mktemp("workspace"), home=home, OPENAI_API_KEY=KEY) as started:
        started.key = KEY
        yield started


@pytest.fixture
def client(dashboard):
    headers = {"Authorization": f"Bearer {dashboard.token}"}
    with httpx.Client(base_url=f"{dashboard.origin}/api", headers=headers, trust_env=False, timeout=120) as opened:
        yield opened


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must be gone before other files' async tests."""
    need_programs("chromium")
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(dashboard, browser):
    """A page that fails its test on any console error and on any request to another origin."""
    expect.set_options(timeout=PATIENCE_MS)
    with browser.new_page(viewport={"width": 1360, "height": 900}) as page:
        page.set_default_timeout(PATIENCE_MS)
        page.errors = []
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith(dashboard.origin) or page.errors.append(sent.url))
        yield page
    assert page.errors == []


@pytest.fixture
def held(dashboard):
    """Keeps a node waiting for its model. Whatever the test started is stopped afterwards."""
    released = threading.Event()

    def until_released(_request):
        released.wait()
        return call("write_code", path="solve.py", content=solver(1.2))

    yield SimpleNamespace(until_released=until_released, release=released.set)
    released.set()
    for run in api.runs(dashboard.workspace):
        if run.stop():
            run.wait()
