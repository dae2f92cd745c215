"""Workflow files: what they may say, how people save them, and how a mistake is reported."""

import subprocess
import sys
from textwrap import dedent

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ari.config.settings import Settings
from ari.errors import BadInput
from ari.workflow.definition import load_workflow
from ari.workflow.document import Located, parse_document, write_document
from ari.workflow.settings import PUBLISHED, TOP_LEVEL

EXAMPLE = """\
skills:
  - name: myskill
    path: "{{ari_root}}/ari-skill-myskill"

pipeline:
  - stage: my_stage
    skill: myskill
    tool: my_tool
    inputs:
      data: "{{ckpt}}/science_data.json"
      title: Größe 精度
"""
STAGE = "pipeline:\n  - stage: mine\n    skill: benchmark\n    tool: plot\n"


@pytest.fixture
def load(tmp_path):
    def load(content):
        (tmp_path / "w.yaml").write_bytes(content if isinstance(content, bytes) else dedent(content).encode())
        return load_workflow(tmp_path / "w.yaml")

    return load


def test_one_skill_and_one_stage_are_a_complete_file(load, tmp_path):
    workflow, default = load(EXAMPLE), load_workflow()

    assert list(workflow.stages) == [*default.stages, "my_stage"]
    assert workflow.skills["myskill"].path == str(tmp_path / "ari-skill-myskill")
    assert "transform_data" in workflow.graph.ancestors("my_stage")


def test_a_default_stage_is_changed_key_by_key(load):
    stage = load("pipeline: [{stage: ear_publish, enabled: yes}]").stages["ear_publish"]

    assert (stage.enabled, stage.tool, stage.depends_on) == (True, "publish_ear", ("ear_curate",))


def test_a_runs_copy_of_the_default_is_the_default_until_it_is_edited(load):
    default = load_workflow()

    assert load(default.text).document is default.document
    assert load(default.text.replace("enabled: false", "enabled: true")).stages["ear_publish"].enabled


def test_a_default_stage_can_wait_for_a_new_one(load):
    graph = load(STAGE + "  - {stage: finalize_paper, after: [paper_refine, mine]}").graph

    assert graph.order.index("paper_refine") < graph.order.index("mine") < graph.order.index("finalize_paper")


def test_nothing_optional_can_block_the_pdf():
    graph, needed, front = load_workflow().graph, set(), {"render_paper"}
    while front:
        needed |= front
        front = set().union(*(graph.needs[name] for name in front))

    assert needed == {
        "transform_data",
        "write_paper",
        "finalize_paper",
        "claim_evidence_hard_gate_final",
        "render_paper",
    }


def test_the_default_and_the_published_sections_name_only_settings_that_exist():
    named = {name for stage in load_workflow().stages.values() for name in stage.settings}
    named |= {name for section in (*PUBLISHED.values(), TOP_LEVEL) for name in section.values() if name}

    assert named - set(Settings.model_fields) == set()


def test_loading_the_default_imports_no_skill_and_no_science():
    code = (
        "import sys; from ari.workflow import engine; from ari.workflow.definition import load_workflow;"
        "load_workflow(); print(*sys.modules)"
    )
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )

    assert not loaded & {
        "mcp",
        "numpy",
        "scipy",
        "matplotlib",
        "ari.paper",
        "ari.ideas",
        "ari.search",
        "ari.bundle",
        "polars",
    }


def test_published_sections_become_settings(load, monkeypatch):
    monkeypatch.setenv("MY_SERVER", "http://127.0.0.1:1/v1")
    workflow = load("""
        llm: {backend: openai, model: tiny, base_url: "${MY_SERVER}", api_key: ""}
        bfts: {max_total_nodes: 7, allow_web: on}
        claim_gate_policy: {mode: off}
        resources: {timeout_minutes: 5}
        memory: {backend: letta}
        settings: {venue: neurips}
    """)

    assert workflow.settings == {
        "model": "openai/tiny",
        "base_url": "http://127.0.0.1:1/v1",
        "max_nodes": 7,
        "allow_web": "on",
        "claim_gate_mode": "off",
        "command_timeout": "5m",
        "venue": "neurips",
    }
    assert "memory" in workflow.notes[0]


def test_the_stored_text_loads_anywhere_holds_no_key_and_ignores_a_later_default(load, tmp_path, monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", "very-secret-value")
    workflow = load(EXAMPLE.replace("skills:", "skills:\n  - {name: lab, command: ./serve, env: [LAB_TOKEN]}"))
    stored = tmp_path / "elsewhere" / "workflow.yaml"
    stored.parent.mkdir()
    stored.write_text(workflow.text)

    again = load_workflow(stored)

    assert "very-secret-value" not in workflow.text
    assert (again.skills["lab"].cwd, again.skills["myskill"].path) == (str(tmp_path), workflow.skills["myskill"].path)
    assert again.document == workflow.document
    own = ["set_up_experiment", "choose_ideas", "search_tree", "confirm_result", "run_experiments"]
    assert list(load("complete: true\n" + STAGE).stages) == [*own, "mine"]


@pytest.mark.parametrize(
    "saved",
    [
        b"\xef\xbb\xbf" + EXAMPLE.encode(),
        EXAMPLE.replace("\n", "\r\n").encode(),
        EXAMPLE.replace("\n", "\r").encode(),
        EXAMPLE.encode("utf-16"),
        ("---\n# Mine\n" + EXAMPLE.replace("\n", "  \n") + "...\n").encode(),
        EXAMPLE.rstrip().replace('"', "'").encode(),
        EXAMPLE.replace("inputs:", "input:").replace("skill: myskill", "skill: myskill-skill").encode(),
    ],
)
def test_files_as_people_save_them_mean_the_same(load, saved):
    assert load(saved).stages["my_stage"].model_dump() == load(EXAMPLE).stages["my_stage"].model_dump()


BOMB = "vars:\n  a0: &a0 [x, x]\n" + "".join(f"  a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("version: 1\npipline: []", 2, "Did you mean 'pipeline'"),
        (STAGE + "    depend_on: [write_paper]", 5, "Did you mean 'depends_on'"),
        (STAGE + "    depends_on: [write_papr]", 5, "Did you mean 'write_paper'"),
        (STAGE.replace("plot", "plto"), 4, "Did you mean 'plot'"),
        (STAGE.replace("benchmark", "benchmrk"), 3, "Did you mean 'benchmark'"),
        (STAGE + '    inputs:\n      a: 1\n      b: "{{ckp}}/x"', 7, "Did you mean 'ckpt'"),
        (STAGE + '    inputs: {a: "{{stages.write_papr.output}}"}', 5, "Did you mean 'write_paper'"),
        (STAGE + '    inputs: {a: "{{settings.vneue}}"}', 5, "Did you mean 'venue'"),
        (STAGE + "    inputs:\n      a: {{ckpt}}/x", 6, "quotes"),
        (STAGE + "    inputs:\n      a: {{ckpt}}", 6, "quotes"),
        (STAGE + "    outputs: {file: ../x.json}", 5, "inside the run folder"),
        (STAGE + '    outputs: {file: "{{ckpt}}/events.jsonl"}', 5, "own records"),
        (STAGE + "    enabled: maybe", 5, "boolean"),
        (STAGE + "    tool: plot", 5, "given twice"),
        (STAGE + "  - {stage: mine}", 5, "listed twice"),
        (STAGE + "    loop_back_to: write_paper", 5, "loop_threshold"),
        (STAGE + "    depends_on: []\n    loop_back_to: write_paper", 6, "does not come after"),
        (
            STAGE + "    depends_on: render_paper\n  - {stage: write_paper, after: mine}",
            2,
            "write_paper waits for mine",
        ),
        (STAGE.replace("    tool", "\ttool"), 4, "tabs"),
        ("pipeline:\n  - stage: write_papr\n    enabled: false", 2, "either `tool:` or `react:`"),
        ("pipeline:\n  - stage: a\n    react:\n      user_prompt: x", 3, "`system_prompt:` is missing"),
        ("pipeline: {stage: a}", 1, "takes a list"),
        ("skills:\n  - name: mine", 2, "needs `path:`"),
        ("skills:\n  - {name: web, command: x}", 2, "built-in"),
        ("skills:\n  - name: a\n    command: x\n    phase: btfs", 4, "Did you mean 'bfts'"),
        ("skills:\n  - name: a\n    command: x\n    env: {API_KEY: sk-12345678}", 4, "no secret"),
        ("skills:\n  - name: a\n    url: http://127.0.0.1:1/mcp?token=abc", 3, "no secret"),
        ("llm:\n  api_key: sk-12345678", 2, ".env"),
        ("llm:\n  model: ${NOT_SET_ANYWHERE}", 2, "NOT_SET_ANYWHERE is not set"),
        ("bfts:\n  max_total_node: 3", 2, "Did you mean 'max_total_nodes'"),
        ("settings:\n  max_nodes: many", 2, "cannot be 'many'"),
        ("settings: {max_nodes: 2}\nbfts: {max_total_nodes: 3}", 2, "also set"),
        ("- a\n- b", 1, "mapping"),
        (BOMB, None, "aliases"),
        ("a: " + "[" * 5000, None, "levels"),
        ("#" * 300_000, None, "256 kB"),
        ("# Größe\n".encode("latin-1"), None, "UTF-8"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_mistake_is_refused_with_its_place(load, text, line, words):
    with pytest.raises(BadInput) as refusal:
        load(text)

    assert words in str(refusal.value)
    assert (f"w.yaml, line {line}:" if line else "w.yaml") in str(refusal.value)


SCALARS = st.none() | st.booleans() | st.integers(-99, 99) | st.floats(-1e20, 1e20).map(lambda x: round(x, 7))
TEXTS = st.text(st.characters(codec="utf-8"), max_size=8) | st.sampled_from(
    ["1e3", "null", "off", "", "{{ckpt}}", "a/b"]
)
VALUES = st.recursive(
    SCALARS | TEXTS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3), max_leaves=5
)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(
    key=st.sampled_from(
        ["inputs", "outputs", "depends_on", "react", "writes", "skill", "stage", "when", "env", "args", "path", "phase"]
    ),
    value=VALUES,
)
@example(key="inputs", value="\x85")
def test_any_value_is_stored_unchanged_and_loads_or_is_refused(tmp_path_factory, key, value):
    file, document = tmp_path_factory.getbasetemp() / "fuzzed.yaml", Located()
    if key in ("env", "args", "path", "phase"):
        document["skills"] = [{"name": "mine", "command": "x", key: value}]
    else:
        document["pipeline"] = [{"stage": "mine", "skill": "benchmark", "tool": "plot", key: value}]
    file.write_text(write_document(document))

    assert parse_document(file.read_bytes(), file) == document
    try:
        load_workflow(file)
    except BadInput as refusal:
        assert "fuzzed.yaml, line" in str(refusal)
