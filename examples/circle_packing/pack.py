import json
from pathlib import Path


def pack():
    """Equal circles in the first 26 cells of a 6 x 6 grid."""
    radius = 1 / 12 - 1e-9
    return [[(cell % 6 + 0.5) / 6, (cell // 6 + 0.5) / 6, radius] for cell in range(26)]


Path("circles.json").write_text(json.dumps(pack()))
