"""What a test needs from the machine. A missing program skips the test on a laptop and fails it in CI."""

import os
import shutil
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]


def need(available, what):
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def need_programs(*names):
    for name in names:
        need(shutil.which(name), name)


def outside_data(name):
    """Recordings and rubrics that belong to others are kept beside the checkout, in `shared/data`."""
    path = REPOSITORY.parent / "shared" / "data" / name
    need(path.exists(), f"shared/data/{name} beside the checkout")
    return path
