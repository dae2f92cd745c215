"""What a job runs on its compute node. It prints the exit record, and the job script puts that in place."""

import asyncio
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from ari.errors import BadInput
from ari.executors.cluster.records import ExitRecord, Order
from ari.executors.handover import regular_files
from ari.executors.hardware import usable_cores
from ari.executors.keeper import remove_folder
from ari.executors.probe import host_of, survey
from ari.executors.protocol import JobResult
from ari.executors.runner import run_steps
from ari.executors.shares import find_gpus
from ari.executors.site import Share

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR2, signal.SIGXCPU)
_BOOKKEEPING = re.compile(r"_|LMOD|MODULE|LOADEDMODULES|BASH_|.*_modshare$")


def main() -> None:
    file = Path(sys.argv[1])
    try:
        record = asyncio.run(_work(Order.model_validate_json(file.read_bytes()), file.parent, sys.argv[2:]))
    except asyncio.CancelledError:
        sys.exit(128 + signal.SIGTERM)
    except BadInput as error:
        record = ExitRecord(refusal=str(error))
    print(record.model_dump_json())


async def _work(order: Order, folder: Path, before_modules: Sequence[str]) -> ExitRecord:
    started = time.monotonic()
    task = asyncio.current_task()
    assert task is not None
    for number in _SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    wanted = order.resources.gpus or 0
    gpus = dict(islice((await find_gpus()).items(), wanted)) if wanted else {}
    if len(gpus) < wanted:
        raise BadInput(
            f"A job asked for {wanted} GPU(s), and `nvidia-smi -L` shows it {len(gpus)}. Check the partition."
        )
    cores = order.resources.cpus or usable_cores()
    facts = {"executor": order.executor, "gpus": tuple(gpus.values()), "cpus": cores}
    if not order.steps:
        site, found = await survey(
            order.site, order.folders, order.home, list(gpus), _added_by_modules(*before_modules)
        )
        return ExitRecord(site=site, environment=found.model_copy(update={"host": host_of(site, **facts)}))

    own = [step.folder for step in order.steps if order.scratch and step.folder.is_relative_to(order.scratch)]
    _start_clean(list(dict.fromkeys(own)), folder / "pristine")
    results = await run_steps(order.steps, lambda _: order.site, Share(cores, tuple(gpus)))
    # A scheduler signals a job's processes one by one. A step that took its signal well must not pass for a success.
    await asyncio.sleep(0.1)
    left = (
        (f"{folder}/{path}", status.st_size) for folder in own for path, status in islice(regular_files(folder), 200)
    )
    return ExitRecord(
        seconds=time.monotonic() - started,
        result=JobResult(results, host_of(order.site, **facts)),
        files={path: size for path, size in left if path.isprintable()},
    )


def _start_clean(folders: Sequence[Path], pristine: Path) -> None:
    """The first try saves the folders, and a later one restores them: half a run's outputs must not be scored."""
    saved = pristine / "complete"
    pristine.mkdir(exist_ok=True)
    for index, folder in enumerate(folders):
        source, target = (pristine / str(index), folder) if saved.exists() else (folder, pristine / str(index))
        remove_folder(target)
        subprocess.run(["cp", "-RPp", source, target], check=False)  # An unreadable file is no reason to stop.
    saved.touch()


def _added_by_modules(names: str = "", search_paths: str = "") -> dict[str, str]:
    """The variables that `module load` made, and what it put on the search paths."""
    if not names:
        return {}
    known = (*names.split(), "LC_CTYPE", "SHLVL")
    added = {name: value for name, value in os.environ.items() if not (name in known or _BOOKKEEPING.match(name))}
    for name in ("PATH", "LD_LIBRARY_PATH"):
        entries = os.environ.get(name, "").split(":")
        added[name] = ":".join(entry for entry in entries if entry not in search_paths.split(":"))
    return added
