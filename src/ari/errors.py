"""Every failure that ARI expects. A message names the cause and the next step."""


class AriError(Exception):
    """Ends a command with a message in place of a traceback."""

    exit_code = 1


class RunFailed(AriError):
    """The run could not produce a result."""


class BadInput(AriError):
    """The user gave something unusable."""

    exit_code = 2


class Stopped(AriError):
    """The run cannot go on now (budget, outage, quota, `ari stop`) and can be resumed."""

    exit_code = 3


class CutShort(Stopped):
    """A stage used up its share of the budget. The later ones work with what it has, and then the run stops."""


class PaperRefused(AriError):
    """The claim gate found statements that the evidence does not support."""

    exit_code = 4


class PaperUnread(AriError):
    """Nothing was refused, but some sentence has no reading. The PDF is made, and says so."""

    exit_code = 5


class ModelFailed(AriError):
    """One request got no usable reply. The caller falls back or fails alone; the run goes on."""


class ToolsUnsupported(ModelFailed):
    """The model or its server does not do tool calls."""


class ToolError(AriError):
    """A tool could not do what was asked. The caller, often a model, reads the message and may try again."""
