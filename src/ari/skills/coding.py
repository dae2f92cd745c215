"""The nodes' coding tools, for stages and MCP clients."""

from ari.agent.coding import CODING_TOOLS

TOOLS = {"coding": list(CODING_TOOLS)}
