"""The size of a new environment with ARI at the locked versions, by pip and by make.

Run: python benchmarks/install.py
"""

import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from harness import print_table

REPOSITORY = Path(__file__).parent.parent
LARGEST = 6


def sh(*command):
    return subprocess.run([*map(str, command)], cwd=REPOSITORY, check=True, stdout=subprocess.PIPE, text=True).stdout


def megabytes(path):
    return round(int(sh("du", "-sk", path).split()[0]) / 1024)


def made(checkout):
    """`make install` leaves ARI's own code in the checkout, so that is counted too."""
    shutil.copytree(REPOSITORY / "src", checkout / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("examples", "requirements"):
        shutil.copytree(REPOSITORY / name, checkout / name, ignore=shutil.ignore_patterns("workspace"))
    for name in ("Makefile", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, checkout)
    sh("make", "-C", checkout, "install", f"PYTHON={sys.executable}")
    return megabytes(checkout)


def main(folder):
    environment = folder / "environment"
    python = environment / "bin" / "python"
    venv.create(environment, with_pip=True, symlinks=True)
    sizes = {"The empty environment, with pip": megabytes(environment)}

    sh(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder)
    wanted = ["-r", "requirements/runtime.txt", *folder.glob("*.whl")]
    sh(python, "-m", "pip", "--disable-pip-version-check", "install", "--quiet", "--no-compile", *wanted)
    sizes["ARI without byte code (`pip install --no-compile`)"] = megabytes(environment)

    (site,) = environment.glob("lib/python*/site-packages")
    packages = sorted(((megabytes(path), path.name) for path in site.iterdir()), reverse=True)
    sh(python, "-m", "compileall", "-qq", site)
    sizes["With all byte code (`pip install`)"] = megabytes(environment)
    sizes["`make install`"] = made(folder / "checkout")

    print_table(["On disk", "MB"], sizes.items())
    print_table(["Largest, without byte code", "MB"], [(name, size) for size, name in packages[:LARGEST]])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
