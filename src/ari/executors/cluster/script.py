"""Writes the script that a scheduler runs."""

import math
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from ari.executors.cluster.records import JobFiles
from ari.executors.process import login_variables
from ari.executors.sandboxes import own_search_paths
from ari.executors.toolchain import VERSION_MANAGERS

# Isolated, because a module may set PYTHONPATH or PYTHONHOME for the experiment's Python.
_WORKER = "import sys; sys.path[:0] = {!r}; from ari.executors.cluster.worker import main; main()"
_CARRIED = ("PATH", "LD_LIBRARY_PATH", "MODULEPATH", "MODULESHOME", *VERSION_MANAGERS)


def job_script(files: JobFiles, name: str, directives: Sequence[str], modules: Sequence[str], patience: float) -> str:
    variables = login_variables(*_CARRIED)
    exports = (f"export {key}={shlex.quote(variables[key])}" for key in _CARRIED if key in variables)
    imports = own_search_paths()["PYTHONPATH"].split(":")
    words = {
        "folder": files.folder,
        "order": files.order(name),
        "started": files.started(name),
        "errors": files.folder / "errors.log",
        "partial": files.folder / f"{name}.partial",
        "record": files.exit_record(name),
        "cwd": Path.cwd(),
        "modules": " ".join(modules),
        "patience": math.ceil(patience),
    }
    return (
        Path(__file__)
        .with_name("job.sh.txt")
        .read_text(encoding="utf-8")
        .format(
            directives="\n".join(directives),
            exports="\n".join(exports),
            module_words=shlex.join(modules),
            worker=shlex.join([sys.executable, "-I", "-X", "utf8", "-c", _WORKER.format(imports)]),
            **{key: shlex.quote(str(word)) for key, word in words.items()},
        )
    )
