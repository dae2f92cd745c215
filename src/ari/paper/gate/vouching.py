"""The author's say over a sentence: a reading of their own, or their word."""

from ari.errors import BadInput
from ari.paper.gate.papers import Papers
from ari.paper.gate.readings import Reading, Readings

MAX_REASON = 1000


def vouched(papers: Papers, key: str, reason: str, reading: str) -> Readings:
    """Raises BadInput, and then nothing is changed."""
    reason, reading, stored = reason.strip(), reading.strip(), papers.readings
    if bool(reason) == bool(reading) or len(reason) > MAX_REASON:
        raise BadInput(f"Give either --reading with the test to run, or --reason, in up to {MAX_REASON} characters.")
    known = {one.sentence.key for audit in papers.audits for one in audit.checked}
    if not key or key not in known | {found.sentence for audit in papers.audits for found in audit.findings()}:
        raise BadInput(
            f"The paper has no sentence {key[:40]!r}. `ari verify` gives the key at the end of each finding."
        )
    if reason:
        return stored.model_copy(update={"vouched": stored.vouched | {key: reason}})
    others = {other: why for other, why in stored.vouched.items() if other != key}
    changed = stored.with_read({key: Reading(test=reading, by="")}).model_copy(update={"vouched": others})
    for audit in papers.with_readings(changed).audits:
        for one in (one for one in audit.unread if one.sentence.key == key and one.judgement):
            assert one.judgement is not None
            raise BadInput(f"That reading is of no use: {one.judgement.shown}. See docs/gate.md.")
    return changed
