"""Projects as users have them, and a scripted model's replies to the set-up."""

from textwrap import dedent

from support.goal_files import lay_out
from support.model_server import call

NO_CHANGE = {"editable": [], "protected": [], "hidden": [], "old_outputs": []}


def project(folder, goal, files):
    lay_out(folder, {name: dedent(text) for name, text in (files | {"goal.md": goal}).items()})
    return folder / "goal.md"


def writes(path, content):
    return [call("write_code", path=path, content=dedent(content))]


def setting_up(files=None, *plans):
    """Answers the choice of files with these fields, and the n-th request for a plan with the n-th, or the last."""

    def script(request):
        if request.role == "files":
            return request.dull(**files or {})
        if request.role == "plan" and plans and "metric" in request.schema["properties"]:
            empty = {key: "" for key in ("build", "run", "evaluate", "confirm") if key in request.schema["properties"]}
            return request.dull(**empty | plans[min(request.turn, len(plans) - 1)])
        return None

    return script


def told(model, *roles):
    return "\n".join(request.text for request in model.requests if not roles or request.role in roles)


def warnings(run):
    return "\n".join(notice.text for notice in run.state.notices if notice.level == "warning")
