"""GitHub, through `gh` and `git`: a private repository while staged, a public one once promoted."""

import asyncio
import json
import os
import re
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryDirectory
from typing import Any

from ari.bundle.archive import MIB, TARBALL
from ari.bundle.backends.protocol import Placement, Shipment
from ari.bundle.manifest import MANIFEST
from ari.bundle.transfer import Service, TransferFailed
from ari.config.keys import Keys
from ari.config.publishing import PublishingSettings
from ari.context import RunContext
from ari.errors import BadInput
from ari.rundir.events import Deposited
from ari.text import one_line

MAX_FILE_MB = 100
TIME_LIMIT = 1800
LOGIN_NEEDED = 4

# `gh` supplies the credentials, and the user's own git settings can neither block a commit nor alter a file.
_GIT = (
    *("git", "-c", "credential.helper=!gh auth git-credential", "-c", "core.autocrlf=false"),
    *("-c", "core.hooksPath=/dev/null", "-c", "commit.gpgsign=false", "-c", "user.name=ARI", "-c", "user.email=<>"),
)
_CONSENT = "--accept-visibility-change-consequences"


async def download(reference: str, file: Path, settings: PublishingSettings, keys: Keys, token: str | None) -> Path:
    """The repository's tarball, or the repository itself where it has none."""
    address = f"{settings.github_url.rstrip('/')}/{_checked(reference)}"
    for branch in ("main", "master"):
        try:
            await Service("GitHub", settings, token).download(f"{address}/raw/{branch}/{TARBALL}", file)
        except TransferFailed as failure:
            if failure.status != 404:  # Which is also what a private repository gives.
                raise
        else:
            return file
    checkout = file.with_name("checkout")
    await _call(keys, *_GIT, "clone", "--quiet", "--depth", "1", "--", f"{address}.git", str(checkout))
    tarball = checkout / TARBALL
    return tarball if tarball.is_file() and not tarball.is_symlink() else checkout


@dataclass(frozen=True)
class GitHub:
    run: RunContext

    async def stage(self, shipment: Shipment) -> Placement:
        repository = _checked(self.run.settings.gh_repo or "")
        if shipment.tarball.stat().st_size > MAX_FILE_MB * MIB:
            raise BadInput(f"GitHub takes no file over {MAX_FILE_MB} MiB. Publish to zenodo or a registry.")
        await self._gh("auth", "status")
        found = await self._own_repository(repository)
        placement, memo = Placement(f"gh:{repository}", extra={"url": found["url"]}), f"gh/{repository}"
        if found["visibility"].upper() == "PRIVATE":
            self.run.journal.record(Deposited(place=memo, item=shipment.sha256))
            await self._push(shipment, found["url"])
            return placement
        if self.run.state.deposits.get(memo) == shipment.sha256 and not found["isEmpty"]:
            return replace(placement, visibility="public")
        raise BadInput(f"{repository} is not private, so a bundle cannot be staged there. Name a new one with --repo.")

    async def promote(self, staged: Placement, target: str) -> Placement:
        if target != "public":
            raise BadInput("GitHub knows only private and public repositories. Promote it with --target public.")
        edit = ("repo", "edit", staged.ref.removeprefix("gh:"), "--visibility", "public")
        try:
            await self._gh(*edit, _CONSENT)
        except TransferFailed as failure:
            if "unknown flag" not in str(failure):
                raise
            await self._gh(*edit)  # Versions up to 2024 lack the flag that later ones demand.
        return replace(staged, visibility=target)

    async def _own_repository(self, repository: str) -> Any:
        view = ("repo", "view", repository, "--json", "url,visibility,isEmpty")
        try:
            found = json.loads(await self._gh(*view))
        except TransferFailed:
            await self._gh("repo", "create", repository, "--private")
            found = json.loads(await self._gh(*view))
        # Publishing replaces the repository's history, and promoting shows it to the world.
        if not found["isEmpty"] and f"gh/{repository}" not in self.run.state.deposits:
            raise BadInput(f"{repository} holds something that this run did not put there. Name a new one with --repo.")
        return found

    async def _push(self, shipment: Shipment, url: str) -> None:
        """One commit and no history, so that a file taken out of a staged bundle is gone when it is promoted."""
        with TemporaryDirectory(dir=self.run.dir.path, prefix=".gh-") as checkout:
            for file in (shipment.tarball, shipment.folder / MANIFEST, *shipment.folder.glob("README.md")):
                shutil.copy(file, checkout)
            for step in (
                ("init", "--quiet"),
                ("add", "--force", "."),
                ("commit", "--quiet", "-m", f"Bundle {shipment.manifest.bundle_sha256}"),
                ("push", "--quiet", "--force", "--", url, "HEAD:refs/heads/main"),
            ):
                await _call(self.run.keys, *_GIT, "-C", checkout, *step)

    async def _gh(self, *arguments: str) -> str:
        return await _call(self.run.keys, "gh", *arguments)


def _checked(repository: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*/(?!\.+$)[\w.-]+", repository, re.ASCII):
        raise BadInput("Name the repository as OWNER/NAME: `--repo OWNER/NAME` to publish, `gh:OWNER/NAME` to clone.")
    return repository


async def _call(keys: Keys, program: str, *arguments: str) -> str:
    if not shutil.which(program):
        raise BadInput(f"`{program}` is not installed. Install it, or use another backend.")
    # Under a git hook these would point our commit at the user's own repository.
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    env |= {"GH_PROMPT_DISABLED": "1", "GIT_TERMINAL_PROMPT": "0"}
    env |= {"GH_TOKEN": token} if (token := keys.get("GH_TOKEN")) else {}
    process = await asyncio.create_subprocess_exec(
        program, *arguments, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, env=env
    )
    try:
        output, errors = await asyncio.wait_for(process.communicate(), TIME_LIMIT)
    except TimeoutError as error:
        raise TransferFailed(f"`{program}` did not finish in time. It is safe to try again.") from error
    finally:
        if process.returncode is None:
            process.kill()
    if program == "gh" and (process.returncode == LOGIN_NEEDED or (process.returncode and arguments[0] == "auth")):
        raise BadInput("`gh` is not logged in. Run `gh auth login`, or set GH_TOKEN.")
    if process.returncode:
        said = one_line(keys.mask(errors.decode(errors="replace")), 400)
        raise TransferFailed(f"`{program}` failed: {said} It is safe to try again.")
    return output.decode(errors="replace")
