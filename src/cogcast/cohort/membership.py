"""A task's cohort: everyone, with a label or with the reason for none."""

from collections import defaultdict
from collections.abc import Mapping

import pandas as pd

from cogcast.cohort import labels
from cogcast.config.tasks import ColumnTask, Pairs, Task
from cogcast.errors import StudyError
from cogcast.features.samples import CLINICAL
from cogcast.sources.manifest import Manifest

COLUMNS = {
    "participant_id": "str",
    "sample_id": "str",
    "index_months": "float64",
    "label": "str",
    "reason": "str",
    "status": "str",
    "source": "str",
    "visit_months": "object",
    "interval_days": "float64",
}


def _histories(task: Task, visits: pd.DataFrame) -> dict[str, list[labels.Visit]]:
    if not isinstance(task, ColumnTask):
        values = visits["diagnosis"].mask(visits["other_dementia"], labels.OTHER_DEMENTIA)
    elif task.column in visits:
        values = visits[task.column].astype("str")
    else:
        raise StudyError(f"The visits have no column {task.column}; they have {', '.join(visits.columns)}")
    table = visits.reindex(columns=["participant_id", "months", "date"]).assign(value=values)
    histories = defaultdict(list)
    for person, months, date, value in table.astype(object).where(table.notna(), None).itertuples(index=False):
        histories[person].append(labels.Visit(months, value, date if isinstance(date, pd.Timestamp) else None))
    return histories


def _lacking(task: Task, person: str, sample: labels.Sample, held: Mapping[str, set]) -> str | None:
    has = {name for name, keys in held.items() if any((person, months) in keys for months in sample.visits)}
    if absent := [name for name in task.require if name not in has]:
        return f"no usable {absent[0]}, which the task requires"
    enough = [name for name in held if name != CLINICAL] or list(held)
    return None if has.intersection(enough) or not enough else f"no usable {' or '.join(enough)} at the visit"


def build(task: Task, manifest: Manifest, available: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """`available` has, for each modality, the `participant_id` and `months` of the visits that have it.

    A sample's `status` is `labelled`, `unlabelled` (open to semi-supervised models) or `excluded`.
    """
    histories = _histories(task, manifest.visits)
    held = {name: set(zip(rows["participant_id"], rows["months"], strict=True)) for name, rows in available.items()}
    rows = []
    for person, source, reason in manifest.people.itertuples(index=False):
        found = labels.samples(task, histories[person]) if pd.isna(reason) else [labels.Sample((), None, reason, False)]
        for sample in found:
            if sample.eligible and (lack := _lacking(task, person, sample, held)):
                sample = sample._replace(label=None, reason=lack, eligible=False)
            index = sample.visits[-1] if sample.visits else None
            name = f"{person}@{index:g}" if isinstance(task, Pairs) and sample.visits else person
            status = "labelled" if sample.label else "unlabelled" if sample.eligible else "excluded"
            rows.append(
                (
                    person,
                    name,
                    index,
                    sample.label,
                    sample.reason,
                    status,
                    source,
                    list(sample.visits),
                    sample.interval_days,
                )
            )
    return pd.DataFrame(rows, columns=list(COLUMNS)).astype(COLUMNS)
