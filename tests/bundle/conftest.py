import shutil

import pytest

from ari import api
from support.bundles import searched


@pytest.fixture(scope="session")
def _searched(tmp_path_factory):
    return searched(tmp_path_factory.mktemp("searched"))


@pytest.fixture
def run(_searched, tmp_path):
    """A copy of a real run that stopped after its confirmation: the baseline, C1 and the winner C2."""
    shutil.copytree(_searched.dir.workspace, tmp_path / "workspace")
    return api.open_run(workspace=tmp_path / "workspace")
