"""The one registry of built-in tools. It is a plain table, so that checking a workflow imports none of them."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

from ari.agent.tool import Tool
from ari.context import RunContext
from ari.errors import ToolError

ORCHESTRATOR = "orchestrator"  # It drives whole runs, so it lives above them, in `ari.mcp_server`.


@dataclass(frozen=True)
class BuiltIn:
    description: str
    modules: str  # Of this package; each has `TOOLS` and may have `usable`.
    tool_names: str
    runless_names: str = ""  # The tools that need no particular run.

    @property
    def tools(self) -> list[str]:
        return self.tool_names.split()

    @property
    def runless(self) -> list[str]:
        return self.runless_names.split()


SKILLS = {
    "benchmark": BuiltIn(
        "Summaries, plots and statistical tests of result files.",
        "benchmark",
        "analyze_results plot statistical_test",
        "analyze_results plot statistical_test",
    ),
    "coding": BuiltIn(
        "Writing, reading and running code in a sandbox.", "coding", "write_code edit_code read_file run_bash run_code"
    ),
    "evaluator": BuiltIn(
        "The metric, the claim gate and the review of wording against evidence.",
        "evaluator gate review",
        "make_metric_spec claim_evidence_hard_gate evidence_grounded_semantic_review",
    ),
    "hpc": BuiltIn(
        "Scheduler jobs and container images.",
        "hpc",
        "slurm_submit job_status job_cancel singularity_build singularity_build_fakeroot singularity_pull "
        "singularity_run singularity_run_gpu",
    ),
    "idea": BuiltIn("The survey and the debate of ideas.", "idea", "survey generate_ideas", "survey"),
    "memory": BuiltIn(
        "A node's notes, and those of its ancestors.",
        "memory",
        "add_memory search_memory get_node_memory clear_node_memory get_experiment_context",
    ),
    ORCHESTRATOR: BuiltIn(
        "Starting, following and reading runs; served by `ari mcp`.",
        "",
        "run_experiment get_status list_runs list_children get_paper stop_experiment steer_experiment "
        "list_files read_file get_ear list_skills get_workflow",
    ),
    "paper": BuiltIn(
        "Writing, reviewing and rendering the paper.",
        "paper review gate",
        "list_venues list_rubrics get_template check_format compile_paper generate_section review_section "
        "revise_section write_paper_iterative review_compiled_paper merge_reviews link_paper_claims paper_refine "
        "inject_code_availability",
        "list_venues list_rubrics get_template",
    ),
    "paper-re": BuiltIn(
        "Re-running the bundle, replicating the paper, and grading that.",
        "replicate artifacts",
        "fetch_code_bundle build_reproduce_sh run_reproduce grade_with_simplejudge",
    ),
    "plot": BuiltIn("The paper's figures.", "plot", "generate_figures generate_figures_llm"),
    "replicate": BuiltIn("Rubrics for grading a replication.", "replicate", "generate_rubric audit_rubric"),
    "transform": BuiltIn(
        "From the tree to the paper's data and the artifact bundle.",
        "transform artifacts",
        "nodes_to_science_data generate_ear curate_ear publish_ear",
    ),
    "vlm": BuiltIn(
        "A vision model's review of figures and tables.",
        "vlm",
        "review_figure review_table review_figures_all",
        "review_figure review_table",
    ),
    "web": BuiltIn(
        "Web and literature search.",
        "web",
        "web_search fetch_url search_arxiv search_semantic_scholar collect_references_iterative",
        "web_search fetch_url search_arxiv search_semantic_scholar",
    ),
}


def load_tool(skill: str, name: str) -> Tool:
    return _find(skill, name)[1]


def usable(run: RunContext, skill: str, name: str) -> bool:
    """Whether the tool can work in this run."""
    module, _ = _find(skill, name)
    return not hasattr(module, "usable") or bool(module.usable(run, name))


def folder_for(run: RunContext, skill: str) -> Path:
    """Where a tool works when no agent calls it. Commands never see the run folder, which holds the hidden files."""
    folder = run.dir.scratch(f"skill-{skill}") if skill in ("coding", "hpc") else run.dir.path
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _find(skill: str, name: str) -> tuple[ModuleType, Tool]:
    for module in (import_module(f"ari.skills.{part}") for part in SKILLS[skill].modules.split()):
        for tool in module.TOOLS.get(skill, ()):
            if tool.name == name:
                return module, tool
    raise ToolError(f"The {skill} skill has no tool {name!r} that runs inside a run. `ari skills` lists the tools.")
