import pytest

from ari import api
from ari.errors import ToolError
from ari.tools.catalog import tools_of
from ari.tools.tool import Caller
from support.goals import write_goal
from support.needs import need_programs
from support.places import StandIn, alive, build_busybox_root, eventually, marked_sleep

HPC = tools_of("hpc")


@pytest.fixture
def session(tmp_path, model):
    def open_run(**settings):
        created = api.create(write_goal(tmp_path / "goal"), poll_interval=0.2, **model.settings, **settings)
        return api.session(created.dir.path)

    return open_run


def node(run, name):
    run.dir.node(name).mkdir(parents=True, exist_ok=True)
    return Caller(run, run.dir.node(name), name)


async def test_a_node_runs_sandboxed_jobs_of_its_own_within_the_users_resources(session, tmp_path, monkeypatch):
    scheduler, sleep = StandIn(tmp_path / "scheduler", "slurm", monkeypatch), marked_sleep()
    async with session(executor="slurm", cpus=2, command_timeout=600) as run:
        mine, other = node(run, "a"), node(run, "b")
        script = f"#!/bin/bash\n#SBATCH --nodes=500\necho made >out; cat out {tmp_path}/goal/goal.md"

        done = await HPC["slurm_submit"].call(mine, {"script": script})
        waiting = await HPC["slurm_submit"].call(mine, {"script": sleep, "wait": False})
        await eventually(lambda: alive(sleep))
        for tool in (HPC["job_status"], HPC["job_cancel"]):
            with pytest.raises(ToolError, match="You have no job"):
                await tool.call(other, {"job_id": waiting["job_id"]})
        cancelled = await HPC["job_cancel"].call(mine, {"job_id": waiting["job_id"]})
        await eventually(lambda: not alive(sleep))
        with pytest.raises(ToolError, match="allows 600 s"):
            await HPC["slurm_submit"].call(mine, {"script": "true", "walltime": "01:00:00"})

        assert done["output"].startswith("made\ncat: ")
        assert await HPC["job_status"].call(mine, {"job_id": done["job_id"]}) == done
        assert {"--nodes=1", "--cpus-per-task=2"} <= set(scheduler.directives("4712"))
        assert "--nodes=500" not in scheduler.directives("4712")
        assert "cancelled" in cancelled["status"]
        assert mine.clock.paused_seconds > 0
        assert (HPC["slurm_submit"].works_in(run), HPC["singularity_run"].works_in(run)) == (True, False)


async def test_a_node_builds_an_image_and_runs_in_it(session):
    need_programs("apptainer")
    async with session(container_tools=True) as run:
        caller = node(run, "a")
        (build_busybox_root(caller.folder / "root") / "etc" / "greeting").write_text("from the image")
        (caller.folder / "outside.sif").symlink_to("/bin/sh")

        built = await HPC["singularity_build"].call(caller, {"definition_file": "root", "output_path": "a.sif"})
        assert built["status"] == "succeeded", built["output"]
        ran = await HPC["singularity_run"].call(caller, {"image_path": "a.sif", "command": "cat /etc/greeting"})

        assert (ran["status"], ran["output"]) == ("succeeded", "from the image")
        with pytest.raises(ToolError, match="no image file"):
            await HPC["singularity_run"].call(caller, {"image_path": "outside.sif", "command": "true"})
        with pytest.raises(ToolError, match="no network"):
            await HPC["singularity_pull"].call(caller, {"source": "docker://absent", "output_path": "b.sif"})
