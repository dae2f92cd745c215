"""How often simulated searches end `improved`, through the real referee. docs/evidence.md quotes the rates.

python benchmarks/error_rates.py [RUNS]
"""

import asyncio
import sys
from pathlib import Path

from scipy.stats import binomtest

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.worlds import EXTENDED, GAIN, NO_GAIN, share_improved

runs = int(sys.argv[1]) if sys.argv[1:] else 400
for name in NO_GAIN | EXTENDED | GAIN:
    share = asyncio.run(share_improved(name, runs))
    too_many = name not in GAIN and binomtest(round(share * runs), runs, 0.05, alternative="greater").pvalue < 0.05
    print(f"| {name} | {share:.1%}{' (significantly above 5%)' if too_many else ''} |", flush=True)
