import pytest

from support.libraries import Libraries


@pytest.fixture
def libraries(monkeypatch):
    with Libraries(monkeypatch) as served:
        yield served
