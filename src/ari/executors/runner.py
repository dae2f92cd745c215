"""Runs a job's steps on this machine, be it the user's or a compute node."""

import asyncio
import errno
from collections.abc import Callable, Sequence
from dataclasses import replace

from ari.errors import BadInput
from ari.executors.containers import identify
from ari.executors.handover import Snapshot, hand_over, snapshot
from ari.executors.process import supervise
from ari.executors.protocol import Step, StepResult
from ari.executors.sandboxes import prepare
from ari.executors.site import Container, Share, Site, Toolchain

_LONGEST_COMMAND = 120_000  # Linux takes no argument over 128 kB.


async def run_steps(steps: Sequence[Step], site_for: Callable[[Step], Site], share: Share) -> list[StepResult]:
    results: list[StepResult] = []
    before: Snapshot = {}
    for index, step in enumerate(steps):
        site = site_for(step)
        if step.needs_previous and results and not results[-1].ok:
            results.append(StepResult("skipped", None, "", "", 0.0))
        elif (
            step.handover
            and index
            and not await asyncio.to_thread(hand_over, steps[index - 1].folder, before, step, site.limits.disk)
        ):
            results.append(StepResult("disk", None, "", "", 0.0))
        else:
            if any(following.handover for following in steps[index + 1 : index + 2]):
                before = await asyncio.to_thread(snapshot, step.folder)
            results.append(await run_step(step, site, share))
    return results


async def run_step(step: Step, site: Site, share: Share) -> StepResult:
    if "\0" in step.command or len(step.command.encode(errors="replace")) > _LONGEST_COMMAND:
        return _unstarted("The command holds a NUL byte or is longer than 120 kB. Put it in a file and run that.")
    try:
        if step.image:
            container = await identify(Container("auto", str(step.image)))
            site = replace(site, sandbox="container", container=container, toolchain=Toolchain())
        return await supervise(prepare(step, site, share), step, site.limits)
    except BadInput as error:
        return _unstarted(str(error))
    except UnicodeEncodeError:
        return _unstarted("The command is not valid text.")
    except OSError as error:
        if error.errno not in (errno.EAGAIN, errno.ENOMEM, errno.E2BIG, errno.ENOENT):
            raise
        return _unstarted(f"The sandbox could not start: {error}")


def _unstarted(reason: str) -> StepResult:
    return StepResult("exited", 126, "", reason, 0.0)
