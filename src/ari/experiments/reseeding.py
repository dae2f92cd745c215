"""Finds candidates that only draw other random numbers. What is found here withholds a gain, and never grants one."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from statistics import fmean, stdev
from typing import NamedTuple

from ari.context import RunContext
from ari.measure.measuring import measure_together
from ari.measure.steps import SEARCH_SEED
from ari.measure.trial import Request
from ari.protocol.parameters import Parameter, rewritten
from ari.rundir.patches import changed_paths
from ari.tree import Node

MAX_CHARACTERS = 200_000
NEIGHBOURS, FEWEST_TURNS, FAR = 8, 2, (100_003, 1_000_033)
_SEEDING = re.compile(
    r"(?i:(?!n_|num_)\w*seed(?:_?value|_everything|_all|_from_u64)?|random_?state|default_rng|s?rand48|srand(?:om)?"
    r"|prngkey|mt19937\w*|pcg64\w*|newsource)|Random"
)
_TOKEN = re.compile(r"\d[\w.]*|\w+|\n|\S")


class _Token(NamedTuple):
    text: str
    start: int


async def is_reseeded(run: RunContext, node: Node) -> bool:
    """Whether it is the baseline or an ancestor of its own, but for a seed."""
    tree = run.state.tree
    for earlier in {one.id: one for one in (*tree.ancestors(node)[:1], *tree.ancestors(node)[-1:])}.values():
        if not earlier.valid:
            continue
        old, new = (run.state.sources(each.changes) for each in (earlier, node))
        paths = changed_paths(earlier.changes, node.changes)
        blobs = [side.get(path, "") for path in paths for side in (old, new)]
        if not paths or not all(blob and run.blobs.path(blob).stat().st_size <= MAX_CHARACTERS for blob in blobs):
            continue
        texts = {path: [run.blobs.get(side[path]).decode("latin-1") for side in (old, new)] for path in paths}
        tokens = {path: [_tokens(path, text) for text in pair] for path, pair in texts.items()}
        differing = {path: pair for path, pair in tokens.items() if _texts(pair[0]) != _texts(pair[1])}
        if differing and all(_only_seeds_differ(*pair) for pair in differing.values()):
            return True
        if len(differing) == 1 and tree.beats(node, earlier):
            ((path, (before, after)),) = differing.items()
            if (changed := _one_integer(before, after)) and await _acts_as_a_seed(run, node, path, changed):
                return True
    return False


@lru_cache(maxsize=64)
def _tokens(path: str, text: str) -> tuple[_Token, ...]:
    """Without comments, blank lines and the spaces within a line."""
    from pygments.lexers import TextLexer, find_lexer_class_for_filename  # Slow to load.
    from pygments.token import Comment, String

    found = []
    for start, kind, part in (find_lexer_class_for_filename(path) or TextLexer)().get_tokens_unprocessed(text):
        if kind in String.Doc or (kind in Comment and kind not in Comment.Preproc):
            part = "\n" * part.endswith("\n")
        found += [_Token(match[0], start + match.start()) for match in _TOKEN.finditer(part)]
    kept = [token for last, token in pairwise([_Token("\n", 0), *found]) if (last.text, token.text) != ("\n", "\n")]
    # Indentation is meaning in some languages, so it stays with a line's end.
    return tuple(
        _Token("\n" + text[text.rfind("\n", 0, after.start) + 1 : after.start], token.start)
        if token.text == "\n"
        else token
        for token, after in pairwise([*kept, _Token("", 0)])
        if token.text != "\n" or after.text
    )


def _texts(tokens: tuple[_Token, ...]) -> list[str]:
    return [token.text for token in tokens]


def _only_seeds_differ(before: tuple[_Token, ...], after: tuple[_Token, ...]) -> bool:
    (old, old_names), (new, new_names) = _unseeded(_texts(before)), _unseeded(_texts(after))
    return old == new and new_names <= old_names  # A `seed` may also be a first solution, made by another function.


def _unseeded(words: list[str]) -> tuple[list[str], set[str]]:
    """The lines without what is given to anything named like a seed, and the names in what was cut."""
    named = {words[end] for start, end in _seedings(words) if end == start + 2 and words[end].isidentifier()}
    cuts, kept, names, at = dict(_seedings(words, named)), [], set[str](), 0
    while at < len(words):
        kept.append(words[at])
        names.update(filter(str.isidentifier, words[at + 1 : cuts.get(at, at) + 1]))
        at = cuts.get(at, at) + 1
    only_seeds = rf"(?m)^[ \t]*(?:\w+ [.:] (?:: )?)*(?:{_SEEDING.pattern})(?: \))?(?: ;)? ?$"
    return [line.rstrip() for line in re.sub(only_seeds, "", " ".join(kept)).split("\n") if line.strip()], names


def _seedings(words: list[str], named: Collection[str] = ()) -> Iterator[tuple[int, int]]:
    """The place of each such name, and of the last word of the one value that it is given."""
    for start, word in enumerate(words):
        if not (_SEEDING.fullmatch(word) or word in named):
            continue
        at = start + 1 + (words[start + 1 : start + 2] in (['"'], ["'"]))
        if words[at : at + 1] in (["("], ["="], [":"], ["{"]):
            at += 1
        elif not words[at : at + 1] or not words[at][0].isdigit():
            continue
        depth, end = 0, at
        while end < len(words) and (depth or words[end][0] not in ",;\n)]}"):
            depth += (words[end] in "([{") - (words[end] in ")]}")
            end += 1
        yield start, end - 1


def _one_integer(before: tuple[_Token, ...], after: tuple[_Token, ...]) -> _Token | None:
    changed = [pair for pair in zip(before, after, strict=False) if pair[0].text != pair[1].text]
    whole = len(before) == len(after) and len(changed) == 1 and all(token.text.isdecimal() for token in changed[0])
    return changed[0][1] if whole else None


async def _acts_as_a_seed(run: RunContext, node: Node, path: str, literal: _Token) -> bool:
    """Whatever its name: the next numbers move a steady score up and down, and far ones move it no further."""
    assert node.measurement is not None
    source, metric = run.blobs.get(run.state.sources(node.changes)[path]), run.plan.metric
    parameter = Parameter(name="", path=path, start=literal.start, literal=literal.text)
    same = replace(Request.again(node, SEARCH_SEED, "search", "control"), repeat=1)

    async def scores(*steps: int) -> list[float]:
        blobs = [run.blobs.put(rewritten(source, [(parameter, str(int(literal.text) + step))])) for step in steps]
        measured = await measure_together(run, [replace(same, changes=node.changes | {path: blob}) for blob in blobs])
        return [found.values[metric] for found in measured] if all(found.valid for found in measured) else []

    if run.plan.exclusive or await scores(0) != [node.values[metric]]:
        return False  # Noise would pass this test.
    near = await scores(*range(NEIGHBOURS))
    rises = [second > first for first, second in pairwise(near) if first != second]
    if sum(first != second for first, second in pairwise(rises)) < FEWEST_TURNS:
        return False
    far = await scores(*FAR)
    return bool(far) and all(abs(value - fmean(near)) <= 5 * stdev(near) for value in far)
