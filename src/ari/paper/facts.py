r"""Every number that a paper may state, derived from a run's journal.

Fact ids, where they apply:

    cfg3_error                       node 3's search measurement of `error`; the root is cfg0
    search_percent                   how far the candidate's search value lies from the baseline's, unsigned
    confirmed_candidate, confirmed_baseline, confirmed_difference     each with _low and _high if it has an interval
    confirmed_percent, confirmed_ratio                                unsigned; `sense` says which way
    confirmed_cfg3_bias              another of the goal's metrics, in the measurements behind the verdict
    mean_loss_adam_wine              a cell of the table of observations, with _low, _high and _margin
    condition1, contrast1            a value that no factor divides, and a declared contrast, in the conclusion's order
    sweep__mean_speed_32, sweep__contrast1, sweep__n                  the same of an experiment, and its seeds
    n_tests, confirmed_level, unseen_rate, margin, machine_load       how far the verdict can be trusted
    confirmed_n, confidence_level, n_nodes, n_candidates, n_valid, n_failed, n_unchanged, n_rejected, cpus, memory_gb

In `full_paper.md` a number is `{{cfg3_error}}`, a formula `{{= cfg0_error / cfg3_error}}`, or a quotation:
`{{goal: 26}}`, `{{code: 0.01}}`, `{{setup: 3.11}}`, `{{@cite_key: 93.1%}}`. `Evidence.resolve` reads all three.

In `full_paper.tex` it is plain digits, and the last number on a line that ends in its own anchor:

    the error of C3 was 0.01421\,mm, % CLAIM:C7:NC7 fact=cfg3_error
    a factor of 29.1. % CLAIM:C8:NC8 formula=cfg0_error/cfg3_error
    for all 26 % CLAIM:C9:NC9 quote=goal

Only its unit (`\,s`, `\%`, `$\times$`), punctuation and closing braces stand between the two. A negative number is
`$-0.25$`, a very small or large one `$1.25\times10^{-7}$`; there are no thousands separators. A table cell leaves out
a unit that its column's heading gives in brackets. C7 and NC7 count the anchors in order. Commands, versions and
hardware names are set in `\texttt` without anchors; the numbers in them are in `Evidence.quotable["setup"]`.
"""

import re
from collections.abc import Iterator, Mapping

from ari.measure.files import read_regular
from ari.paper.citations import read_literature
from ari.paper.evidence import EVIDENCE, Evidence
from ari.paper.fact_sheet import FactSheet, config_id
from ari.paper.numbers import LITERAL, literals
from ari.protocol.code_files import is_code
from ari.protocol.measurement import Changes, Measurement
from ari.rundir.reader import JournalReader
from ari.rundir.state import RunState

MAX_SOURCE_BYTES = 200_000
MAX_VIEW_BYTES = 2**30
# Comments are a model's own words, and may boast of results that nobody measured.
_HASH = r"""(?<!["'$])#(?!(?:define|include|pragma|if|ifn?def|elif)\b)"""  # Not a colour, nor C's preprocessor.
COMMENT = re.compile(rf'""".*?"""|\'\'\'.*?\'\'\'|/\*.*?\*/|(?:{_HASH}|(?:^|(?<=;) *| {{2}})//)[^\n]*', re.S | re.M)
_REMOVED = "\0"  # Marks where a comment stood. No source that is shown holds it.


def gather_evidence(run: JournalReader) -> Evidence:
    """Its values come from the journal and `related_refs.json` alone. The run must have been planned."""
    state, papers = run.state, read_literature(run.dir).by_key
    sheet = FactSheet(state, other_metrics=not _issued_without_other_metrics(run))
    searched = {config.measurement for config in sheet.configurations.values()}
    used = sorted({name for fact in sheet.facts.values() for name in fact.measurements} | searched)
    measurements = {name: _publishable(state.measurements[name]) for name in used}
    environment = state.environment and state.environment.model_copy(
        update={"modules": (), "host": state.environment.host.model_copy(update={"name": ""})}
    )
    compared = [node for node in (state.subject, sheet.candidate, state.tree.root) if node]
    texts = {text for node in compared for text in text_sources(run, node.changes).values()}
    programs = (result.experiment.program for result in state.outcomes)
    brought = {path: blob for program in programs if program for path, blob in program.files.items()}
    texts |= set(text_sources(run, dict(brought)).values()) if brought else set()
    code = "\n".join(COMMENT.sub("", text) for text in sorted(texts))
    return Evidence(
        run_id=run.dir.id,
        goal=state.goal.text,
        plan=sheet.plan,
        environment=environment,
        confirmation=state.confirmation,
        baseline=config_id(state.tree.baseline),
        candidate=config_id(sheet.candidate),
        winner=config_id(state.winner),
        presented=config_id(state.subject),
        leader=config_id(state.tree.best),
        experiments=tuple(state.outcomes),
        omissions=tuple(state.omissions),
        baseline_by_model=bool(state.tree.baseline and state.tree.baseline.changes),
        configurations=sheet.configurations,
        facts=sheet.facts,
        headline=sheet.headline(),
        measurements=measurements,
        quotable={
            "goal": literals(state.goal.text),
            "code": tuple(dict.fromkeys(literal.rstrip("%") for literal in literals(code))),
            "levels": literals("\n".join(_levels(state))),
            "setup": literals("\n".join(_setup_texts(state, measurements))),
            **{f"@{key}": literals(f"{p.title}\n{p.abstract or ''}\n{p.year or ''}") for key, p in papers.items()},
        },
        citations=tuple(papers),
    )


def _issued_without_other_metrics(run: JournalReader) -> bool:
    """An earlier ARI confirmed the first metric alone. Its paper and bundle keep the facts that they were made from."""
    stored = read_regular(run.dir.path, EVIDENCE, MAX_VIEW_BYTES) or b""
    return b'"confirmed_candidate"' in stored and b'"confirmed_cfg' not in stored


def without_boasts(code: str) -> str:
    """Without the comments that hold numbers, which may boast of results, nor the lines that they leave empty."""
    marked = COMMENT.sub(lambda comment: _REMOVED if LITERAL.search(comment[0]) else comment[0], code)
    return "\n".join(line for line in marked.split("\n") if line.strip() != _REMOVED).replace(_REMOVED, "")


def presented_sources(run: JournalReader) -> dict[str, str]:
    return text_sources(run, run.state.subject.changes if run.state.subject else {})


def measured_code(run: JournalReader) -> list[tuple[str, str]]:
    """Each text once, with its path: the presented files, then the tested candidate's, the baseline's and programs'."""
    state, result = run.state, run.state.confirmation
    if not state.runs_code:
        return []
    nodes = (state.subject, state.tree[result.node] if result and result.node else None, state.tree.root)
    versions = [("" if node is state.subject else f" of {node.name}", node.changes) for node in nodes if node]
    programs = filter(None, (one.experiment.program for one in state.outcomes))
    versions += [(f" of the program {one.name}", dict(one.files)) for one in programs]
    texts: dict[str, tuple[bool, str]] = {}
    for whose, changes in versions:
        for path, text in text_sources(run, changes).items():
            texts.setdefault(text, (not is_code(path), path + whose))
    return [(path, text) for text, (_, path) in sorted(texts.items(), key=lambda item: item[1][0])]


def text_sources(run: JournalReader, changes: Changes) -> dict[str, str]:
    """A candidate's text files as they were measured, the changed ones first. Hidden files are never among them."""
    blobs = sorted(run.state.sources(changes).items(), key=lambda item: (item[0] not in changes, item[0]))
    small = {
        path: run.blobs.text(blob) for path, blob in blobs if run.blobs.path(blob).stat().st_size <= MAX_SOURCE_BYTES
    }
    return {path: text for path, text in small.items() if "\0" not in text}


def _publishable(measurement: Measurement) -> Measurement:
    host = measurement.host.model_copy(update={"name": ""})
    return measurement.model_copy(
        update={"withheld_output": None, "withheld_artifacts": {}, "quote": "", "pins": {}, "host": host}
    )


def _setup_texts(state: RunState, measurements: Mapping[str, Measurement]) -> Iterator[str]:
    for measurement in measurements.values():
        yield from (*measurement.commands, *measurement.changes, *measurement.values)
        yield from (measurement.host.cpu_model, measurement.host.system, *measurement.host.gpus)
    if state.environment:
        yield from (state.environment.python, *state.environment.compilers.values())
        yield from (state.environment.packages.get(name, "") for name in (state.plan.packages if state.plan else ()))
    yield from (result.experiment.protocol.build or "" for result in state.outcomes)
    yield from (*state.inputs, *state.goal.absent)


def _levels(state: RunState) -> set[str]:
    tables = (state.confirmation, *(result.findings for result in state.outcomes))
    cells = (row.cell for table in tables if table for row in table.conditions)
    levels = {level for cell in cells if cell for level in cell.levels.values()}
    for experiment in (result.experiment for result in state.outcomes):
        levels |= {*experiment.only.values(), *(arm.label for arm in experiment.arms), *experiment.left_out}
        levels.update(*experiment.protocol.vary.values())
    return levels
