"""How ARI's cost grows with nodes, workers and data, at its defaults. Run: python benchmarks/growth.py"""

import tempfile
from pathlib import Path
from statistics import median

from harness import ARI, GOAL, InstantModel, print_table, run_ari, searching, timed, write_task

SIZES = ((20, 4), (200, 4), (200, 64), (2000, 16))
DATA_MB = 500


def grow(folder, nodes, parallel):
    with InstantModel() as model:
        run = run_ari(folder, model, nodes, parallel, memory=True)
        status, resume = (
            median(timed([ARI, name], cwd=folder).seconds for _ in range(3)) for name in ("status", "resume")
        )
    late = model.candidates_at[len(model.candidates_at) // 2 :]
    largest = {role: max(request.size for request in model.asked(role)) / 1000 for role in ("node", "expand")}
    return [
        nodes,
        parallel,
        f"{(late[-1] - late[0]) / (len(late) - 1) * 1000:.0f} ms",
        f"{largest['node']:.1f} / {largest['expand']:.1f} kB",
        f"{run.peak_mb:.0f} MB",
        f"{status:.2f} s",
        f"{resume:.2f} s",
    ]


def with_data(folder, megabytes, nodes=21):
    goal = write_task(folder)
    (folder / "data").mkdir()
    for part in range(megabytes // 10):
        (folder / "data" / f"{part}.bin").write_bytes(bytes([part]) * 10_000_000)
    goal.write_text(GOAL + "- data/\n" * bool(megabytes))
    with InstantModel() as model:
        timed([ARI, "run", goal, *model.flags, *searching(nodes, 1), "--until", "search"], cwd=folder)
    stored = sum(path.lstat().st_size for path in (folder / "workspace").rglob("*"))
    pace = (model.candidates_at[-1] - model.candidates_at[0]) / (len(model.candidates_at) - 1)
    return [f"{megabytes} MB", f"{pace * 1000:.0f} ms", f"{stored / nodes / 1e6:.2f} MB"]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Provided data", "Time per node", "Disk per node"],
            (with_data(Path(scratch, f"data{size}"), size) for size in (0, DATA_MB)),
        )
        print_table(
            [
                "Nodes",
                "Workers",
                "Time per node, second half",
                "Largest node / planner request",
                "Peak memory",
                "`status`",
                "`resume`",
            ],
            (grow(Path(scratch, f"{nodes}-{parallel}"), nodes, parallel) for nodes, parallel in SIZES),
        )


if __name__ == "__main__":
    main()
