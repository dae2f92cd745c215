"""What the evaluator's own text says about the data that it scores."""

from ari.context import RunContext
from ari.protocol.plan import Plan


def holds_data_out(run: RunContext) -> bool:
    """Whether the evaluator could score other data in the confirmation than in the search."""
    return run.plan.confirm not in (None, run.plan.evaluate) or evaluator_reads(run, run.plan, "ARI_SPLIT")


def evaluator_reads(run: RunContext, plan: Plan, words: str) -> bool:
    trusted = [
        file.sha256
        for file in run.state.inputs.values()
        if file.access != "editable" and not file.shared and file.size < 2**20
    ]
    texts = (run.blobs.text(blob) for blob in (*trusted, *plan.evaluator_files.values()))
    return words in (plan.evaluate or "") or any(words in text for text in texts)
