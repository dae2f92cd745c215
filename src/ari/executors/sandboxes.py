"""Turns a step into the command line that confines it."""

import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ari.executors import containers
from ari.executors.process import Launch
from ari.executors.protocol import Step
from ari.executors.site import Share, Site
from ari.executors.view import Mount, aliases, granted_paths, kernel_controls, mounts_for, system_roots

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_THREAD_COUNTS = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS", "RAYON_NUM_THREADS", "JULIA_NUM_THREADS", "LOKY_MAX_CPU_COUNT", "PYTHON_CPU_COUNT",
)  # fmt: skip
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
PROXIES = ("http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")

# $1 is the command and $2 what goes before the PATH, which in a container is the image's.
_SHELL = 'PATH=$2$PATH; if command -v bash >/dev/null; then bash -c "$1"; else sh -c "$1"; fi; exit $?'
# bubblewrap dies with its parent only once it has started. Our end of stdin closes whenever we die.
_LIFELINE = "exec 3<&0 </dev/null; (read _ <&3; kill -9 0) >/dev/null 2>&1 & exec 3<&-; "


def prepare(step: Step, site: Site, share: Share) -> Launch:
    variables, certificates = network_settings() if step.network else ({}, [])
    env = {
        "LANG": "C.UTF-8",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONUNBUFFERED": "1",
        "MPLBACKEND": "Agg",
        "CUDA_VISIBLE_DEVICES": ",".join(share.gpus),
        **dict.fromkeys(_THREAD_COUNTS, str(share.cores)),
        **variables,
        **site.toolchain.env,
        **_own_imports(step, site),
        **step.env,
    }
    system = () if site.container and site.container.digest else system_roots(step.network)
    mounts = mounts_for(step, (*system, *site.toolchain.roots, *certificates), site.private)
    arguments = [
        "sh",
        _home_links(step, site) + site.toolchain.setup + step.command,
        "".join(f"{folder}:" for folder in site.toolchain.path),
    ]
    if site.sandbox == "bwrap":
        argv = [*_bubblewrap(step, mounts, share), "/bin/sh", "-c", _LIFELINE + _SHELL, *arguments]
        return Launch(argv, {"PATH": SYSTEM_PATH, "HOME": "/tmp", "TMPDIR": "/tmp"} | env)

    temporary = Path(tempfile.mkdtemp(prefix="ari-")).resolve()
    argv = ["/bin/sh", "-c", _SHELL, *arguments]
    order: dict[str, Any] = {"folder": str(step.folder), "temporary": str(temporary)}
    if site.container:
        order |= containers.order(site.container, argv, env, step, mounts, share, site.limits, temporary)
    else:
        order |= {"argv": argv, "env": {"PATH": SYSTEM_PATH, "HOME": str(temporary), "TMPDIR": str(temporary)} | env}
    if site.sandbox == "landlock":
        order["landlock"] = {"paths": _landlock_paths(mounts, share, site, temporary), "network": step.network}
    return Launch(
        own_module("ari.executors.keeper"),
        {"PATH": SYSTEM_PATH, "PYTHONUTF8": "1", **own_search_paths()},
        order=json.dumps(order).encode() + b"\n",
        temporary=temporary,
        by_daemon=bool(site.container and site.container.engine not in containers.FILE_ENGINES),
    )


def _own_imports(step: Step, site: Site) -> dict[str, str]:
    folders = [str(step.folder / name) for name in site.toolchain.own_imports]
    return {"PYTHONPATH": os.pathsep.join(folders)} if folders else {}


def _home_links(step: Step, site: Site) -> str:
    """Shell lines. HOME is new and empty for each step."""
    links = {**site.toolchain.home_links, **{name: str(step.folder / path) for name, path in step.home_links.items()}}
    folders = [f'"$HOME"/{shlex.quote(str(folder))}' for folder in {Path(name).parent for name in links}]
    lines = [f'ln -s {shlex.quote(target)} "$HOME"/{shlex.quote(name)}' for name, target in links.items()]
    return "; ".join([f"mkdir -p {' '.join(folders)}", *lines, ""]) if links else ""


def own_module(name: str) -> list[str]:
    return [sys.executable, "-P", "-m", name]


def own_search_paths() -> dict[str, str]:
    """What our interpreter needs to find ARI and its libraries when it starts with nothing else."""
    imports = [path for path in sys.path if Path(path).is_absolute() and Path(path) != Path.cwd()]
    return {"PYTHONPATH": os.pathsep.join([*imports, str(Path(__file__).parents[2])])} | {
        name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ
    }


def network_settings() -> tuple[dict[str, str], list[Path]]:
    """The user's proxies, unless they hold a password, and certificates."""
    variables = {name: value for name in (*_CERTIFICATES, *PROXIES) if "@" not in (value := os.environ.get(name, "@"))}
    return variables, [Path(variables[name]) for name in _CERTIFICATES if variables.get(name, "").startswith("/")]


def _gpu_devices(share: Share) -> list[str]:
    return [str(device) for device in Path("/dev").glob("nvidia*")] if share.gpus else []


def _bubblewrap(step: Step, mounts: Sequence[Mount], share: Share) -> list[str]:
    # The shell is process 1, so the kernel has ended all that it started by the time bubblewrap exits.
    argv = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--as-pid-1", "--die-with-parent", "--cap-drop", "ALL"]
    argv += ["--share-net"] if step.network else []
    argv += ["--dev", "/dev", "--tmpfs", "/tmp", "--proc", "/proc"]
    if share.gpus:  # CUDA names its threads through /proc, so only the kernel's own entries are made read-only.
        argv += [part for path in (*kernel_controls(), "/sys") for part in ("--ro-bind", path, path)]
        argv += [part for device in _gpu_devices(share) for part in ("--dev-bind", device, device)]
    else:
        argv += ["--remount-ro", "/proc"]
    covers, links = [], aliases(mounts)
    for target, source, mode in mounts:
        if (target, source, mode) in links:
            argv += ["--symlink", source, target]
        elif mode != "hide":
            argv += ["--bind" if mode == "write" else "--ro-bind", source, target]
        elif Path(source).is_dir():
            argv += ["--tmpfs", target]
            covers += ["--remount-ro", target]
        else:
            argv += ["--ro-bind", os.devnull, target]
    return [*argv, *covers, "--remount-ro", "/", "--chdir", str(step.folder), "--"]


def _landlock_paths(mounts: Sequence[Mount], share: Share, site: Site, temporary: Path) -> list[tuple[str, bool]]:
    # Semaphores live in /dev/shm, and CUDA names its threads through /proc.
    shared_memory = [] if any(path.is_relative_to("/dev/shm") for path in site.private) else ["/dev/shm"]
    writable = [str(temporary), *shared_memory, *_DEVICES, *_gpu_devices(share)]
    return [
        *granted_paths(mounts),
        *((path, True) for path in writable),
        *([("/proc", True), ("/sys", False)] if share.gpus else [("/proc", False)]),
    ]
