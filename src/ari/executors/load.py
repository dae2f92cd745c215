"""How much of the machine other work takes while a step runs."""

import os
import time
from typing import NamedTuple

import psutil


class Reading(NamedTuple):
    at: float
    others: float  # Seconds of the processor that went to anything but us and our finished children.
    cores: int


def read_load() -> Reading:
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    cores = [core for number, core in enumerate(psutil.cpu_times(percpu=True)) if allowed is None or number in allowed]
    # What a hypervisor gave to other guests is other work too.
    busy = sum(core.user + core.nice + core.system + getattr(core, "steal", 0.0) for core in cores)
    return Reading(time.monotonic(), busy - sum(os.times()[:4]), max(len(cores), 1))


def load_since(before: Reading) -> float:
    """As a share of the cores that we may use. The kernel counts in hundredths of a second, so one value is rough."""
    now = read_load()
    return min(max((now.others - before.others) / ((now.at - before.at) * now.cores), 0.0), 1.0)
