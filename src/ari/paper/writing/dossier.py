"""All that the writer is told about a run. It is the same for every request, so that providers can cache it."""

from ari.measure.selection import select_nodes
from ari.paper.briefing import listing
from ari.paper.facts import text_sources
from ari.paper.writing.account import Account
from ari.prompts import prompt
from ari.rundir.patches import patch
from ari.text import one_line

MAX_OTHERS = 20
MAX_SOURCES = 25
MAX_FAILURES = 10
MAX_CODE = 40_000


def dossier(account: Account, plain_sections: dict[str, str], author_hint: str) -> str:
    evidence, tree = account.evidence, account.state.tree

    def told(text: str, limit: int = 400) -> str:
        return one_line(evidence.without_results(text), limit)

    shown = [name for config in account.shown for name in list(config.facts.values())[:8]]
    # The first attempts are the ones that tested the hypothesis, however they fared.
    others = [config for config in evidence.configurations.values() if config not in account.shown]
    shown += filter(None, (config.facts.get(evidence.plan.metric) for config in others[:MAX_OTHERS]))
    facts = listing(evidence, shown)
    failed = [node for node in select_nodes(tree, "narrative") if not node.valid]
    code: dict[str, str] = {}
    room = MAX_CODE
    for path, text in account.code.items():
        if len(text) <= room or not code:
            code[path], room = text, room - len(text)
    return prompt(
        "paper/dossier",
        run=account,
        tree=tree,
        told=told,
        facts=facts.lines,
        others=others[:MAX_OTHERS],
        failed=failed[:MAX_FAILURES],
        sources=account.sources[:MAX_SOURCES],
        left_out={
            "estimates, which the plots or tables show": facts.left_out,
            "single values from the search": sum(fact.kind == "value" for fact in evidence.facts.values()) - len(shown),
            "valid nodes": len(others) - MAX_OTHERS,
            "failed attempts": len(failed) - MAX_FAILURES,
            "files of the code": len(account.code) - len(code),
            "records of the literature": len(account.sources) - MAX_SOURCES,
        },
        code=code,
        **_against_baseline(account),
        plain=plain_sections,
        author_hint=author_hint,
    )


def _against_baseline(account: Account) -> dict[str, object]:
    """The tested candidate's patch. Where the presented code was written anew, the files it replaces say the same."""
    evidence, tree, run = account.evidence, account.state.tree, account.journal
    if tree.baseline is None or evidence.candidate is None:
        return {"changes": "", "replaced": {}}
    ours, theirs = tree[evidence.configurations[evidence.candidate].node].changes, tree.baseline.changes
    changes = patch(run.state, run.blobs, theirs, ours)
    earlier = text_sources(run, theirs)
    replaced = {path: text for path, text in earlier.items() if ours.get(path) != theirs.get(path)}
    if evidence.candidate == evidence.presented and 0 < sum(map(len, replaced.values())) < len(changes):
        return {"changes": "", "replaced": replaced}
    return {"changes": changes, "replaced": {}}
