"""A paper about results that the user already has."""

from pathlib import Path
from typing import Any

from ari.api.launching import Listener, paper
from ari.api.reading import Place, Run
from ari.config.keys import Keys, env_folders
from ari.protocol.goal import ProvidedFile
from ari.protocol.reading import parse_goal, read_goal
from ari.run.creation import begin_run
from ari.rundir.journal import Journal
from ari.setup.supplied.recording import plan_for, record_results
from ari.setup.supplied.table import read_results


def paper_from_results(
    table: Place, notes: Place | None = None, on_event: Listener | None = None, **settings: Any
) -> Run:
    """Write up a CSV or JSON table. `notes` is a text file that says what was done, and is read like a goal."""
    source = Path(table).resolve()
    stated = read_goal(Path(notes)) if notes else parse_goal("A report on a table of results.", source)
    results = read_results(Path(table), stated)
    file = ProvidedFile(path=source.name, source=str(source), access="protected")
    goal = stated.model_copy(update={"files": (file,)})
    plan = plan_for(results, goal)
    folder = begin_run(goal, settings)
    with Journal(folder, Keys.load(env_folders(Path(goal.file).parent))) as journal:
        if on_event:
            journal.listeners.append(lambda event: on_event(journal, event))
        record_results(journal, results, plan)
    return paper(folder.path, on_event=on_event)
