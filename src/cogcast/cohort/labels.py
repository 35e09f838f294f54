"""One person's samples in a task, from their visits alone."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from cogcast.config.tasks import ColumnTask, Conversion, Diagnosis, Outcome, Pairs, Task, VisitsTask
from cogcast.sources.manifest import DAYS_A_MONTH
from cogcast.sources.sheet import code

OTHER_DEMENTIA = "dementia of another cause"
_DEMENTIA = ("AD", OTHER_DEMENTIA)
_SEVERITY = {"CN": 0, "MCI": 1, "AD": 2, OTHER_DEMENTIA: 2}


class Visit(NamedTuple):
    months: float
    value: str | None
    """The diagnosis, or the label's column in a column task."""
    date: datetime | None = None


class Sample(NamedTuple):
    visits: tuple[float | None, ...] = ()
    """Months of the visits that predict, None where one was missed. The last is the index."""
    label: str | None = None
    reason: str | None = None
    """Why there is no label."""
    eligible: bool = True
    """Whether it belongs to the task's population, with or without a label."""
    interval_days: float | None = None


def _excluded(reason: str, visits: tuple[float | None, ...] = ()) -> Sample:
    return Sample(visits, reason=reason, eligible=False)


def _nearest(visits: Sequence[Visit], months: float, tolerance: float) -> Visit | None:
    near = [visit for visit in visits if abs(visit.months - months) <= tolerance + 1e-9]
    return min(near, key=lambda visit: (visit.value is None, abs(visit.months - months)), default=None)


def _predicting(task: VisitsTask, visits: Sequence[Visit], start: Visit) -> list[Visit | None]:
    """The task's visits, counted from `start`. None lies after the index, and none counts twice."""
    *earlier, last = task.visits
    left = [visit for visit in visits if visit.months >= start.months]
    found = [_nearest(left, start.months + last, task.tolerance_months)]
    for months in reversed(earlier):
        limit = min((visit.months for visit in found if visit), default=start.months + last)
        found.insert(0, _nearest([v for v in left if v.months < limit], start.months + months, task.tolerance_months))
    return found


def _conversion(task: Conversion, index: Visit, later: list[Visit]) -> tuple[str | None, str | None, bool]:
    within = [
        visit for visit in later if visit.months - index.months <= task.horizon_months + task.tolerance_months + 1e-9
    ]
    course = [1, *(_SEVERITY[visit.value or ""] for visit in within)]
    if task.reversion == "exclude" and course != sorted(course):
        return None, "the diagnosis improved within the horizon", False
    dementia = next((visit for visit in later if visit.value in _DEMENTIA), None)
    if dementia in within:
        return ("pMCI", None, True) if dementia and dementia.value == "AD" else (None, OTHER_DEMENTIA, False)
    last_free = max(visit.months for visit in [index, *later] if not dementia or visit.months < dementia.months)
    if last_free - index.months >= task.horizon_months - task.tolerance_months - 1e-9:
        return "sMCI", None, True
    return (
        None,
        "dementia came in a gap that spans the horizon" if dementia else "follow-up is too short",
        True,
    )


def _outcome(task: Outcome, index: Visit, later: list[Visit]) -> tuple[str | None, str | None, bool]:
    horizon = index.months + task.horizon_months
    seen = _nearest(later, horizon, task.tolerance_months)
    before = [visit for visit in later if visit.months < horizon]
    if seen is None and before and before[-1].value in _DEMENTIA:  # people with dementia often leave the study
        seen = before[-1]
    if seen is None:
        return None, "no diagnosis at the horizon", True
    return (None, OTHER_DEMENTIA, False) if seen.value == OTHER_DEMENTIA else (seen.value, None, True)


def _pairs(task: Pairs, diagnosed: list[Visit]) -> list[Sample]:
    samples, (least, most) = [], task.interval_days
    for visit, following in zip(diagnosed, [*diagnosed[1:], None], strict=True):
        if visit.value in _DEMENTIA:
            break
        if visit.value != "MCI":
            continue
        if following is None:
            samples.append(Sample((visit.months,), reason="no later diagnosis"))
            continue
        days = round((following.months - visit.months) * DAYS_A_MONTH)
        days = (following.date - visit.date).days if visit.date and following.date else days
        if not least <= days <= most:
            samples.append(Sample((visit.months,), reason="the next diagnosis is outside the interval"))
        elif following.value == OTHER_DEMENTIA:
            samples.append(_excluded(OTHER_DEMENTIA, (visit.months,)))
        else:
            samples.append(Sample((visit.months,), task.classes[following.value == "AD"], interval_days=days))
    return samples


def samples(task: Task, visits: Sequence[Visit]) -> list[Sample]:
    """At least one sample, from a person's visits in the order of time."""
    known = [visit for visit in visits if visit.value is not None]
    if not known:
        return [_excluded(f"no {task.column if isinstance(task, ColumnTask) else 'diagnosis'} at any visit")]
    start = known[0]
    if not isinstance(task, Diagnosis | ColumnTask):
        start = next((visit for visit in known if visit.value != "CN"), start)
        if start.value != "MCI":
            return [_excluded("never MCI" if start.value == "CN" else "dementia before any MCI visit")]
    if isinstance(task, Pairs):
        return _pairs(task, known)

    predicting = _predicting(task, visits, start)
    index, months = predicting[-1], tuple(visit.months if visit else None for visit in predicting)
    if index is None or index.value is None:
        return [_excluded(f"not assessed at month {task.visits[-1]:g}")]
    if isinstance(task, Diagnosis | ColumnTask):
        label = next((name for name in task.classes if code(name) == code(index.value or "")), None)
        return [Sample(months, label) if label else _excluded(f"{index.value} is not among the classes", months)]
    if any(visit.value in _DEMENTIA for visit in known if visit.months <= index.months):
        return [_excluded("dementia by the index visit", months)]
    later = [visit for visit in known if visit.months > index.months]
    verdict = _conversion(task, index, later) if isinstance(task, Conversion) else _outcome(task, index, later)
    return [Sample(months, *verdict)]
