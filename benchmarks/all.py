"""Every benchmark that needs no real model, one after another. Run it on an idle machine: python benchmarks/all.py"""

import subprocess
import sys
from pathlib import Path

for name in "framework quality growth observations interfaces executors paper_stages dashboard resilience".split():  # noqa: SIM905
    print(f"\n## {name}\n", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")], check=True)
