"""The peers, unmodified, each in an environment of its own under $PEERS.

A peer's module has `run`, which points it at the instant model, and `scores`, which reads its records of that run.
"""

import os
import subprocess
import sys
from pathlib import Path

PEERS = Path(os.environ.get("PEERS", Path(__file__).parent.parent / ".peers")).absolute()

# AIDE requires gigabytes of packages for the code that it generates. It imports only these, here with its own pins.
AIDE_IMPORTS = (
    "anthropic backoff black==24.3.0 coolname dataclasses-json funcy==2.0 genson humanize==4.8.0 igraph "
    "jsonschema==4.19.2 numpy==1.26.2 omegaconf openai pandas==2.1.4 rich==13.7.0 shutup"
)
PIP_INSTALLS = {
    "openevolve": ["openevolve==0.4.1"],
    "shinka": ["shinka-evolve==0.0.7"],
    "aide": [AIDE_IMPORTS, "--no-deps aideml==0.2.2"],
}


def peer_python(peer="openevolve"):
    python, record = PEERS / peer / "bin" / "python", PEERS / peer / "installed.txt"
    wanted = "\n".join(PIP_INSTALLS[peer])
    if not record.exists() or record.read_text() != wanted:
        subprocess.run([sys.executable, "-m", "venv", PEERS / peer], check=True)
        for arguments in PIP_INSTALLS[peer]:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *arguments.split()], check=True)
        record.write_text(wanted)
    return python


def loopback(model):
    """An OpenAI client that a peer makes without an address comes to the instant model too, and has no real key."""
    return {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "none"}
