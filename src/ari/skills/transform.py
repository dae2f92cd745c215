"""From the search tree to the data that a paper may state."""

from typing import Any

from ari.agent.tool import Caller, Tool
from ari.paper.evidence import EVIDENCE
from ari.paper.facts import gather_evidence
from ari.paper.science_data import science_data, verified_context


async def nodes_to_science_data(caller: Caller) -> dict[str, Any]:
    """Write science_data.json, verified_context.json and evidence.json from the run's measurements."""
    evidence = gather_evidence(caller.run.journal)
    caller.run.dir.write_json("science_data.json", science_data(evidence))
    caller.run.dir.write_json("verified_context.json", verified_context(evidence))
    caller.run.dir.write_json(EVIDENCE, evidence)
    return {"configurations": len(evidence.configurations), "facts": len(evidence.facts)}


TOOLS = {"transform": [Tool(nodes_to_science_data)]}
