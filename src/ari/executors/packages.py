"""The run's own layer of packages: a venv that also sees what the experiment's Python already has."""

import ensurepip
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ari.errors import BadInput
from ari.executors.protocol import Step
from ari.executors.sandboxes import PROXIES

_VERSION = r"(?:===?|[<>~!]=|[<>])\s*[\w.*+!-]+"
_PLAIN_REQUIREMENT = re.compile(
    rf"(?!.*\.(?:whl|zip|tar|tgz|gz)$)[A-Za-z0-9][\w.-]*(?:\[[\w.,\s-]+\])?(?:\s*{_VERSION}(?:\s*,\s*{_VERSION})*)?",
    re.ASCII,
)
_MAKE_LAYER = """
import glob, site, sys, venv
inherited = [path for path in sys.path if path.endswith("-packages")]
venv.create(".", symlinks=True)
with open(glob.glob("lib/*/site-packages")[0] + "/inherited.pth", "w") as links:
    links.writelines("import site; site.addsitedir(%a)\\n" % path for path in inherited)
"""
_INSTALL_SECONDS = 3600


def install_step(python: str, layer: Path, packages: Sequence[str], *, wheels_only: bool) -> Step:
    """A step like any other, so that a package's build script meets the same sandbox as an experiment."""
    for package in packages:
        if not _PLAIN_REQUIREMENT.fullmatch(package):
            raise BadInput(
                f"{package!r} is not a package name with an optional version, such as numpy>=2. Install it in an "
                "environment of your own and name that under Environment: in the goal."
            )
    layer.mkdir(parents=True, exist_ok=True)
    env, readable = _pip_configuration()
    spare_pip = sorted(Path(ensurepip.__file__).with_name("_bundled").glob("pip-*.whl"))
    options = "--no-input --no-cache-dir --no-user --disable-pip-version-check --progress-bar off --quiet"
    command = f"""
        layer=$PWD; {shlex.quote(python)} -c {shlex.quote(_MAKE_LAYER)} && mkdir -p "$TMPDIR/pip" && cd "$TMPDIR/pip" ||
            exit
        "$layer/bin/python" -c 'import pip' 2>/dev/null || "$layer/bin/python" -m ensurepip >/dev/null 2>&1 ||
            export PYTHONPATH={shlex.quote(os.pathsep.join(map(str, spare_pip)))}
        "$layer/bin/python" -m pip install {options} {"--only-binary :all:" * wheels_only} -- {shlex.join(packages)}
    """
    return Step(command, layer, _INSTALL_SECONDS, readable=[*readable, *spare_pip], env=env, network=True)


def _pip_configuration() -> tuple[dict[str, str], list[Path]]:
    """The user's pip variables and files, and the certificates and wheel folders that they name."""
    env = {name: value for name, value in os.environ.items() if name.startswith("PIP_") or name in PROXIES}
    configs = Path(env.setdefault("XDG_CONFIG_HOME", os.environ.get("XDG_CONFIG_HOME") or f"{Path.home()}/.config"))
    legacy = Path.home() / ".pip/pip.conf"
    if legacy.is_file():
        env.setdefault("PIP_CONFIG_FILE", str(legacy))
    if (netrc := Path.home() / ".netrc").is_file():
        env["NETRC"] = str(netrc)
    for elsewhere in ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"):
        env.pop(elsewhere, None)
    files = [Path("/etc/pip.conf"), Path("/etc/xdg/pip/pip.conf"), configs / "pip/pip.conf", netrc]
    files = [file for file in (*files, Path(env.get("PIP_CONFIG_FILE", legacy))) if file.is_file()]
    settings = [value for name, value in env.items() if name.startswith("PIP_")]
    settings += [file.read_text(errors="replace") for file in files if file != netrc]
    named = re.findall(r"(?:^|[\s=]|file://)(/[^\s/]\S*)", "\n".join(settings))
    return env, [*files, *map(Path, named)]
