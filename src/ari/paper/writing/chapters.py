"""One experiment after the search, as the paper's template sees it."""

from ari.paper.cell_facts import prefix_of
from ari.paper.evidence import Evidence
from ari.paper.tables import contrast_tables, estimate_tables, labelled
from ari.protocol.experiments import NO_ROOM, Arm, Result

_HEADINGS = {
    "methods": "The methods side by side",
    "ablation": "Ablation",
    "sweep": "Sweep",
    "instances": "Other instances",
}


class Chapter:
    def __init__(self, evidence: Evidence, result: Result) -> None:
        assert result.findings is not None
        self.result, self.experiment, self.design = result, result.experiment, result.findings.design
        self.prefix = prefix_of(name := result.experiment.name)
        self.heading = _HEADINGS.get(result.experiment.kind, "A further experiment")
        estimates, contrasts = estimate_tables(result.findings, name), contrast_tables(result.findings, name)
        self.tables = labelled(f"table_{self.prefix}means", estimates) | labelled(
            f"table_{self.prefix}contrasts", contrasts[:1]
        )
        self.has_contrasts = bool(contrasts)
        self.noisy = any(row.interval for row in result.findings.conditions)
        first = evidence.measurements[result.findings.series[0].measurements[0]] if result.findings.conditions else None
        self.commands = first.commands if first and result.experiment.program else ()
        levels = result.experiment.protocol.vary.items()
        self.varied = {name: own for name, own in levels if own != evidence.plan.vary.get(name)}
        configurations = {config.node: config for config in evidence.configurations.values()}
        # Each arm once, with the node of the search that it is or was made from.
        self.arms = list({arm.name: (arm, configurations.get(arm.node)) for arm in result.experiment.arms}.values())
        self.covers_the_verdict = result.experiment.kind == "methods" and not (self.commands or self.varied)
        self.crowded_out = [name for name, why in result.experiment.left_out.items() if why == NO_ROOM]
        self.unmade = [name for name in result.experiment.left_out if name not in self.crowded_out]
        self._evidence = evidence

    def is_unchanged(self, arm: Arm) -> bool:
        return (self.experiment.name, arm.name) in self._evidence.unchanged_arms
