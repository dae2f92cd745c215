import pytest

from support.workflows import Bench


@pytest.fixture
def bench(tmp_path, monkeypatch, model):
    return Bench(tmp_path, monkeypatch, model.settings)
