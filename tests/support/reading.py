"""Scripts a model that reads a paper back, and checks texts with readings that a test gives."""

import re

from ari.paper.facts import gather_evidence
from ari.paper.gate.check import Audit, Text
from ari.paper.gate.reader import read_paper
from ari.paper.gate.readings import Reading, Readings
from ari.paper.gate.sources import sources_of_run


def _delay(arm, site):
    return f'value("pilot_study", "{arm}", "delay", site={site})'


PLANTED = {
    "At the northern site": f"shows(n1, {_delay('birch', '"north"')}) and shows(n2, {_delay('alder', '"north"')})",
    "In the south, the latter": f"{_delay('alder', '"south"')} > {_delay('birch', '"south"')}",
    "faster than cedar": 'unsupported("cedar was never measured")',
    "Im Süden": f"shows(n1, {_delay('birch', '"south"')} / 1000)",
    "Birch had the shorter": f"all({_delay('birch', 's')} < {_delay('alder', 's')}"
    ' for s in levels("pilot_study", "site"))',
}


def is_reading(request):
    return request.text.startswith("Read a paper back")


def sentences_asked(request):
    """By number, the planted ones included."""
    paper = request.text.partition("\n# The paper\n")[2]
    return {
        int(number): text.strip() for number, text in re.findall(r"\[(\d+)\] (.*?)(?= \| | \[\d+\] |$)", paper, re.M)
    }


def test_for(text, tests):
    """The first of `tests` whose words the sentence has. Any other claims nothing."""
    numbers = re.findall(r"\b(n\d+)=", text)
    default = f"label({', '.join(numbers)})" if numbers else "none"
    return next((test for words, test in tests.items() if words in text), default)


test_for.__test__ = False


def reader(tests=None, *, overclaims=(), others=None):
    """A script. `overclaims` has words of the sentences that it finds overstated."""

    def script(request):
        if not is_reading(request):
            return others(request) if others else None
        asked = sentences_asked(request)
        return {
            "readings": [{"id": n, "test": test_for(text, PLANTED | (tests or {}))} for n, text in asked.items()],
            "no_claim": [],
            "overclaims": [
                {"id": n, "problem": "It was measured on one machine.", "suggestion": "Say so."}
                for n, text in asked.items()
                if any(words in text for words in overclaims)
            ],
        }

    return script


def audit_of(tex, run=None, tests=None, *, evidence=None):
    """With every sentence read by `tests`, if they are given."""
    evidence = evidence or gather_evidence(run)
    text = Text(read_paper(tex), evidence)
    read = {one.key: Reading(test=test_for(one.text, tests), by="test") for one in text.sentences if tests is not None}
    return Audit(text, sources_of_run(run, evidence) if run else {}, Readings(read=read))
