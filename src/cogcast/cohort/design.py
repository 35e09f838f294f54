"""The table of samples of a task: each eligible sample's features at the task's visits."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from cogcast.cohort import predictors
from cogcast.config.tasks import Pairs, Task
from cogcast.errors import StudyError
from cogcast.features.samples import CLINICAL, COVARIATE, LEVELS, SEX_CODES
from cogcast.features.tables import KEYS, PROTOCOL

MAX_CATEGORIES = 50


@dataclass
class Design:
    samples: pd.DataFrame
    """As `cogcast.features.samples` describes."""
    clinical: list[str]
    withheld: dict[str, str]
    """Columns that do not predict this task, with the reason."""


def at(table: pd.DataFrame, cohort: pd.DataFrame, months: pd.Series) -> pd.DataFrame:
    """The row of a table of visits for each sample of a cohort, at its own `months`."""
    keys = pd.MultiIndex.from_arrays([cohort["participant_id"], months.astype(float)])
    return table.set_index(["participant_id", "months"], drop=False).reindex(keys).set_axis(cohort.index)


def numeric(visits: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Clinical columns as numbers: sex is 1 for M, and other text has a column for each value."""
    columns = {}
    for name in names:
        values = visits[name]
        if pd.api.types.is_numeric_dtype(values):
            columns[name] = values.astype(float)
        elif name == "sex":
            columns[name] = values.map(SEX_CODES)
        elif values.nunique() > MAX_CATEGORIES:
            raise StudyError(f"clinical: {name} is text with over {MAX_CATEGORIES} different values")
        else:
            values = values.astype("str").str.lower()
            for value in sorted(values.dropna().unique()):
                columns[f"{name}={value}"] = (values == value).astype(float).where(values.notna())
    return visits[KEYS[:2]].assign(**columns)


def predictor(column: tuple[str, str, str]) -> str:
    """What a user calls the predictor that a column is part of: a clinical value, or a whole modality."""
    modality, _, feature = column
    return feature.partition("=")[0] if modality == CLINICAL else modality.partition(":")[0]


def _by_protocol(modality: str, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Each tracer and resolution of a PET becomes a modality of its own, such as `amyloid:AV45:8mm`."""
    if not set(PROTOCOL) <= set(table):
        return {modality: table}
    return {":".join([modality, *key]): rows.drop(columns=PROTOCOL) for key, rows in table.groupby(PROTOCOL)}


def _check_external(blocks: Mapping[tuple[str, str], pd.DataFrame], own: pd.Series) -> None:
    """Refuse an external set whose PET is all of a tracer or resolution that no model will have learned."""
    ours, theirs = (
        {name for (name, _), block in blocks.items() if block[rows].notna().to_numpy().any()} for rows in (own, ~own)
    )
    for name in sorted(theirs):
        if ":" in name and not any(shared.startswith(name.partition(":")[0] + ":") for shared in ours & theirs):
            raise StudyError(
                f"The external set has {name}, which the source lacks, and values of different tracers or resolutions "
                "are not alike. Leave that modality out of the study."
            )


def build(
    task: Task,
    cohort: pd.DataFrame,
    visits: pd.DataFrame,
    features: Mapping[str, pd.DataFrame],
    clinical: list[str] | None,
) -> Design:
    """`clinical` is the study's list of clinical predictors, or None for the task's default."""
    cohort = cohort[cohort["status"] != "excluded"].set_index(["participant_id", "sample_id"], drop=False)
    at_index = at(visits, cohort, cohort["index_months"])
    own = cohort["source"] == "main"
    chosen, withheld = predictors.choose(task, clinical, at_index[own], cohort["label"][own])

    giveaways = {name: reason for name, reason in withheld.items() if reason != predictors.EMPTY}
    tables: dict[str, pd.DataFrame] = {}
    for modality, table in features.items():
        reasons = {
            name: giveaways.get(name.lower()) or predictors.known_part_of_label(task, name.lower())
            for name in table.columns.drop(KEYS)
        }
        withheld |= {f"{name} of {modality}": reason for name, reason in reasons.items() if reason}
        tables |= _by_protocol(modality, table.drop(columns=[name for name in reasons if reasons[name]]))
    tables[CLINICAL] = numeric(visits, chosen)
    blocks = {
        (modality, f"{months:g}"): at(table, cohort, cohort["visit_months"].str[number]).drop(
            columns=KEYS, errors="ignore"
        )
        for modality, table in tables.items()
        for number, months in enumerate([0] if isinstance(task, Pairs) else task.visits)
    }
    _check_external(blocks, own)
    covariates = [
        name
        for name in ("site", "age", "sex")
        if not predictors.made_from(task, name, at_index[own], cohort["label"][own])
    ]
    blocks[COVARIATE, "0"] = at_index[covariates].assign(weight=cohort["weight"])
    if isinstance(task, Pairs):
        blocks[COVARIATE, "0"] = blocks[COVARIATE, "0"].assign(interval_days=cohort["interval_days"])
    return Design(pd.concat(blocks, axis=1, names=LEVELS), chosen, withheld)
