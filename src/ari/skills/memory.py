"""The nodes' memory tools."""

from ari.agent.memory import NODE_MEMORY_TOOLS, get_experiment_context

TOOLS = {"memory": [*NODE_MEMORY_TOOLS, get_experiment_context]}
