"""Runs inside the sandbox, on the experiment's Python of whatever age, and prints what that has."""

import json
import os
import platform
import sys


def inventory():  # type: ignore[no-untyped-def]
    packages, modules = {}, set(sys.builtin_module_names)
    for folder in reversed([path for path in sys.path if path and os.path.isdir(path)]):  # noqa: PTH112
        for entry in os.listdir(folder):  # noqa: PTH208
            stem, _, suffix = entry.rpartition(".")
            if suffix in ("dist-info", "egg-info") and "-" in stem:
                name, version = stem.split("-")[:2]
                packages[name.replace("_", "-")] = version
            elif suffix in ("py", "so") or not stem:
                modules.add(entry.partition(".")[0])
    names = sorted(name for name in modules if name.isidentifier() and name != "__pycache__")
    return {"python": platform.python_version(), "executable": sys.executable, "packages": packages, "modules": names}


if __name__ == "__main__":
    print("inventory=" + json.dumps(inventory()))  # type: ignore[no-untyped-call]
