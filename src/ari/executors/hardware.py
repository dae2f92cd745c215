"""What this machine has, as far as this process may use it."""

import contextlib
import os
import platform
import re
from functools import cache
from pathlib import Path

import psutil

from ari.protocol.measurement import Host


@cache
def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if quota := re.fullmatch(r"(\d+) (\d+)", _read("/sys/fs/cgroup/cpu.max")):
        cores = min(cores, max(int(quota[1]) // int(quota[2]), 1))
    return min([cores, *_granted("SLURM_CPUS_ON_NODE", "NCPUS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC")])


@cache
def memory_bytes() -> int:
    caps = (_read("/sys/fs/cgroup/memory.max"), _read("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
    allocated = (megabytes * 2**20 for megabytes in _granted("SLURM_MEM_PER_NODE"))
    return min([psutil.virtual_memory().total, *(int(cap) for cap in caps if cap.isdigit()), *allocated])


def parse_gpus(listing: str) -> dict[str, str]:
    """Id to name, from `nvidia-smi -L`: the GPUs, or MIG parts, that CUDA_VISIBLE_DEVICES leaves to us."""
    devices: list[tuple[str, str]] = []
    card = ""
    for number, name, uuid in re.findall(r"^(?:GPU (\d+): | +)(.+?)(?: +Device +\d+:)? \(UUID: (\S+)\)", listing, re.M):
        if number:
            card = name
        elif devices and devices[-1][0].startswith("GPU-"):
            devices.pop()  # A card that is split cannot be used whole.
        devices.append((uuid, name if number else f"{card} {name}"))
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if allowed is None:
        return dict(devices)
    wanted = [name.strip() for name in allowed.split(",") if name.strip()]
    return {
        uuid: name
        for index, (uuid, name) in enumerate(devices)
        if str(index) in wanted or uuid.startswith(tuple(wanted))
    }


@cache
def describe_host() -> Host:
    model = re.search(r"^(?:model name|Model|cpu)\s*:\s*(.+)", _read("/proc/cpuinfo"), re.M)
    return Host(
        name=platform.node(),
        system=f"{platform.system()} {platform.release()}",
        arch=platform.machine(),
        cpu_model=model[1] if model else "",
        cpus=usable_cores(),
        memory_gb=round(memory_bytes() / 2**30, 1),
        job_id=os.environ.get("SLURM_JOB_ID") or os.environ.get("PBS_JOBID") or os.environ.get("LSB_JOBID"),
        partition=os.environ.get("SLURM_JOB_PARTITION") or os.environ.get("PBS_QUEUE") or os.environ.get("LSB_QUEUE"),
    )


def instruction_sets() -> tuple[str, ...]:
    """Those for vectors, matrices and bits, as the kernel names them."""
    flags = re.search(r"^(?:flags|Features)\s*:(.+)", _read("/proc/cpuinfo"), re.M)
    return tuple(
        re.findall(r" ((?:sse4|avx|amx|sve|asimd|neon|bmi|fma|f16c|popcnt|bf16|i8mm)\w*)", flags[1] if flags else "")
    )


def caches() -> tuple[str, ...]:
    """Of the first core, for data."""
    folders = sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"))
    facts = [[_read(f"{folder}/{name}") for name in ("level", "size", "type")] for folder in folders]
    return tuple(f"L{level} {size}" for level, size, kind in facts if size and kind != "Instruction")


def _granted(*names: str) -> list[int]:
    """What a scheduler says that the allocation around us holds."""
    return [int(value) for name in names if (value := os.environ.get(name, "")).isdigit() and int(value)]


def _read(path: str) -> str:
    with contextlib.suppress(OSError):
        return Path(path).read_text(errors="replace").strip()
    return ""
