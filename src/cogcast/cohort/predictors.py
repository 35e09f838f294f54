"""Which clinical columns may predict a task. What a label is made from never does."""

import math
import re
from itertools import pairwise

import pandas as pd

from cogcast.config.tasks import ColumnTask, Diagnosis, Task

DEMOGRAPHICS = ["age", "sex", "education", "apoe4"]
# Each is searched for among the words of a column's name.
_LABELS = re.compile(r"^(participant id|visit code|months|date)$|\b(diagnosis|other dementia|dx|dxchange|dxcurren)\b")
_DEFINE_THE_DIAGNOSIS = re.compile(r"\b(mmse|mmscore|cdr|cdglobal|faq|logical memory|ldeltotal|adni mem|m?pacc)")
_TIED_SHARE = 0.1  # of people who may sit on the cut between two classes, as rounding puts them
EMPTY = "it has no values"
_BY_CHANCE = 1e-6


def _defaults(task: Task) -> list[str]:
    if isinstance(task, ColumnTask):
        return []  # any column might be what the label was made from
    return DEMOGRAPHICS if isinstance(task, Diagnosis) else [*DEMOGRAPHICS, "mmse"]


def _gives_away(values: pd.Series, labels: pd.Series) -> bool:
    """Whether no value or range of values is shared by two classes, in too many people for chance."""
    groups = values.dropna().groupby(labels)
    sizes = groups.size().tolist()
    log_chance = sum(math.lgamma(size + 1) for size in sizes) - math.lgamma(sum(sizes) + 1)
    if log_chance > math.log(_BY_CHANCE):
        return False
    if not pd.api.types.is_numeric_dtype(values):
        return bool(labels.groupby(values).nunique().max() == 1)
    cuts = [(low[1], high[0]) for low, high in pairwise(sorted(zip(groups.min(), groups.max(), strict=True)))]
    return all(top < bottom or (top == bottom and (values == top).mean() <= _TIED_SHARE) for top, bottom in cuts)


def known_part_of_label(task: Task, name: str) -> str | None:
    """Why a column of any table is part of the label, if its name says that it is."""
    if isinstance(task, ColumnTask) and name in (task.column, *task.made_from):
        return "the label is made from it"
    words = " ".join(re.findall("[a-z0-9]+", name))
    if _LABELS.search(words):
        return "it is a diagnosis, or part of the study's design"
    of_diagnosis = isinstance(task, Diagnosis) or (isinstance(task, ColumnTask) and task.column == "diagnosis")
    return "the diagnosis is made from it" if of_diagnosis and _DEFINE_THE_DIAGNOSIS.search(words) else None


def made_from(task: Task, name: str, at_index: pd.DataFrame, labels: pd.Series) -> str | None:
    """Why a clinical column is part of the label, if it is. `at_index` has the visit of each of `labels`."""
    if reason := known_part_of_label(task, name):
        return reason
    if isinstance(task, ColumnTask) and _gives_away(at_index[name], labels):
        return "it separates the classes perfectly, so the label seems to be made from it"
    return None


def choose(
    task: Task, listed: list[str] | None, at_index: pd.DataFrame, labels: pd.Series
) -> tuple[list[str], dict[str, str]]:
    """The task's clinical predictors, and the reason for each candidate that is not one."""
    reasons = {
        name: made_from(task, name, at_index, labels) if at_index[name].notna().any() else EMPTY
        for name in (_defaults(task) if listed is None else listed)
    }
    return [name for name in reasons if not reasons[name]], {name: why for name, why in reasons.items() if why}
