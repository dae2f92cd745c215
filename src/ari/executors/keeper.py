"""Stands in for a process namespace: runs one command, adopts its orphans, and ends them all.

It reads its order as one line of JSON on stdin. When the command exits, or stdin closes because ARI ended the step or
died, it kills every descendant and removes the step's temporary folder.
"""

import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any, NoReturn

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_CAPABILITY_VERSION_3 = 0x20080522


def main() -> NoReturn:
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        sys.exit(1)
    order = json.loads(line)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    child = os.fork()
    if not child:
        _become(order)

    def end(*_: object) -> None:
        for kill in (os.killpg, os.kill):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                kill(child, signal.SIGKILL)

    def end_when_dismissed() -> None:
        os.read(0, 1)
        end()

    signal.signal(signal.SIGTERM, end)
    threading.Thread(target=end_when_dismissed, daemon=True).start()
    while (ended := os.wait())[0] != child:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)
    if code and "cleanup" in order:
        subprocess.run(order["cleanup"], env=order["env"], capture_output=True, check=False)
    _kill_descendants()
    remove_folder(Path(order["temporary"]))
    os._exit(code if code >= 0 else 128 - code)


def remove_folder(folder: Path) -> None:
    """However deep or unreadable sandboxed code left it. Neither program follows a link in it."""
    try:
        folder.rmdir()
    except FileNotFoundError:
        return
    except OSError:
        subprocess.run(["sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', folder], capture_output=True, check=False)


def _become(order: dict[str, Any]) -> NoReturn:
    os.setpgid(0, 0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.chdir(order["folder"])
        if "landlock" in order:
            _confine(**order["landlock"])
        os.execvpe(order["argv"][0], order["argv"], order["env"])
    except (OSError, RuntimeError, ImportError) as error:
        print(f"The sandbox could not start: {error}", file=sys.stderr, flush=True)
        os._exit(126)


def _confine(paths: list[tuple[str, bool]], network: bool) -> None:
    import nono_py  # Only this sandbox needs it.

    granted = nono_py.CapabilitySet()
    for path, writable in paths:
        if Path(path).exists():
            allow = granted.allow_path if Path(path).is_dir() else granted.allow_file
            allow(path, nono_py.AccessMode.READ_WRITE if writable else nono_py.AccessMode.READ)
    if not network:
        granted.block_network()
    if sys.platform != "linux":
        nono_py.apply(granted)
        return
    nono_py.apply_seccomp(granted)  # Landlock alone lets UDP out.
    # With its capabilities, root could still read the keys in ARI's /proc/PID/environ.
    libc = ctypes.CDLL(None, use_errno=True)
    header, no_capabilities = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    if libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) or libc.capset(header, no_capabilities):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")


def _kill_descendants() -> None:
    with contextlib.suppress(ChildProcessError):
        while True:
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            for process in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    process.kill()
            os.wait()


if __name__ == "__main__":
    main()
