"""What the name of a study's condition says about its metric."""

import re


def is_kind_of(condition: str, metric: str) -> bool:
    """Whether a study's value measures its metric, by its name: as `time_sparse` does `solve_time`."""
    ours, theirs = (set(re.findall(r"[^\W\d_]{3,}", name.lower())) for name in (condition, metric))
    return condition == metric or bool(ours & theirs)


def short_name(condition: str, metric: str) -> str:
    """A study's condition without the metric's name, which all of them may repeat."""
    name = re.escape(metric)
    return re.sub(rf"^{name}[\W_]+(?=\w*[^\W\d])|(?<=\w)[\W_]+{name}$", "", condition)
