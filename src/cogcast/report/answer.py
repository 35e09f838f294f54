"""What the study found, in a few sentences."""

import re
from collections.abc import Iterator

import pandas as pd

from cogcast.evaluation.shortcuts import CONFOUNDERS, FOLLOW_UP, OVERALL
from cogcast.features.samples import CLINICAL
from cogcast.models.linear import Cognition
from cogcast.report.publishing import Block, estimate, listing, notice, number, p_value, text
from cogcast.report.results import TaskResults

FEW_PEOPLE = 50  # in the smallest class
ALPHA = 0.05
NEGLIGIBLE_GAIN = 0.02


def _auc(row: pd.Series) -> str:
    return estimate(*row[["value", "low", "high"]])


def _beats_chance(row: pd.Series) -> bool:
    return bool(row["low"] > 0.5 and row["p"] < ALPHA / 2)


def _explained_by_follow_up(aucs: pd.DataFrame) -> bool:
    """People often leave because of their outcome, which leaves few to compare. So the AUC must clearly be gone."""
    return FOLLOW_UP in aucs.index and bool(
        aucs.at[FOLLOW_UP, "low"] <= 0.5 and aucs.at[FOLLOW_UP, "high"] < aucs.at[OVERALL, "value"]
    )


def _holds(aucs: pd.DataFrame) -> bool:
    """Whether a model is above chance, and not by a shortcut. `aucs` are its own, by their strata."""
    return (
        _beats_chance(aucs.loc[OVERALL]) and _beats_chance(aucs.loc[CONFOUNDERS]) and not _explained_by_follow_up(aucs)
    )


def _best(task: TaskResults, best: str, aucs: pd.DataFrame) -> str:
    overall, models = aucs.loc[OVERALL], len(task.ranking())
    said = f"{best} has the highest AUC: {_auc(overall)}." if models > 1 else f"{best} has an AUC of {_auc(overall)}."
    if not overall["low"] > 0.5:
        return f"{said} That interval includes chance."
    if not _beats_chance(overall):
        return (
            f"{said} {f'As the best of {models} models, it' if models > 1 else 'It'} is not shown to be above chance."
        )
    return f"{said} That is above chance." if _holds(aucs) else f"{said} But a shortcut may explain that."


def _shortcuts(task: TaskResults, best: str, aucs: pd.DataFrame) -> Iterator[Block]:
    factors = task.shortcuts.dropna(subset="value").set_index("factor")
    found = factors[factors["low"] > 0.5]
    aucs_alone = [f"by {name}, the AUC is {_auc(row)}" for name, row in found.iterrows()]
    said = [f"The study's design alone predicts the label: {'; '.join(aucs_alone)}."] if len(found) else []
    overall, strata = _beats_chance(aucs.loc[OVERALL]), {}
    if found["confounder"].any() or (overall and not _beats_chance(aucs.loc[CONFOUNDERS])):
        strata[CONFOUNDERS] = listing(task.confounders)
    if FOLLOW_UP in found.index or (overall and _explained_by_follow_up(aucs)):
        strata[FOLLOW_UP] = FOLLOW_UP
    for within, names in strata.items():
        if pd.isna(aucs.at[within, "value"]):
            said.append(f"Too few people of different classes have the same {names} to compare them.")
        else:
            said.append(f"Among people with the same {names}, {best} has an AUC of {_auc(aucs.loc[within])}.")
    if FOLLOW_UP in strata and not _explained_by_follow_up(aucs):
        said.append("Follow-up may be a result of the outcome, and no model is told it.")
    if overall and not _holds(aucs):
        said.append(f"So apart from the study's design, {best} is not shown to be above chance.")
    if said:
        yield notice(" ".join(said))
    elif len(factors):
        yield text(f"No shortcut was found in {listing(factors.index)}.")


def _lead(task: TaskResults, best: str, aucs: pd.DataFrame) -> str:
    gaps = task.gaps(best)
    second, level = gaps.iloc[0], gaps.loc[~(gaps["p_holm"] < ALPHA), "against"]
    gap = estimate(second["difference"], second["low"], second["high"], "+")
    if second["difference"] >= 0:
        said = f"The lead of {best} over {second['against']} is {gap}."
    else:
        said = f"On the repeats that both ran, {best} is behind {second['against']}: {gap}."
    alike = task.stratified[task.stratified["within"] == CONFOUNDERS]
    if task.smallest_class[1] < FEW_PEOPLE or not _holds(aucs):
        return f"{said} No model is named the winner."
    if len(level):
        return f"{said} After Holm's correction, it does not differ significantly from {listing(level)}."
    if aucs.at[CONFOUNDERS, "value"] < alike["value"].max():
        return f"{said} But it does not lead among people with the same {listing(task.confounders)}."
    return f"{said} It is ahead of each other model by more than chance explains." if second["difference"] > 0 else said


def _added_value(task: TaskResults) -> str:
    clinical = task.predictors["clinical"]
    others = listing(dict.fromkeys(name.partition(":")[0] for name in task.modalities if name != CLINICAL))
    untested = f"Whether {others or 'imaging'} can add to clinical values is untested"
    if not (clinical and others):
        return f"{untested}: the task has {'only' if clinical else 'no'} clinical predictors."
    if task.added_value.empty:
        return f"{untested}: no model reads both. Add logistic to the models."
    gains = task.added_value.dropna(subset="difference").sort_values("difference")
    if gains.empty:
        return f"{untested}: too few people of different classes have the same {listing(task.confounders)}."
    shown = gains[(gains["p_holm"] < ALPHA) & (gains["difference"] > 0)]
    gain = (shown if len(shown) else gains).iloc[-1]
    if gain["p_holm"] < ALPHA:
        verdict = "adds to" if gain["difference"] > 0 else "does worse than"
    else:
        verdict = "adds nothing of note to" if gains["high"].max() < NEGLIGIBLE_GAIN else "is not shown to add to"
    among = f" among people with the same {listing(task.confounders)}" if task.confounders else ""
    cognitive = any(re.match(Cognition.features, name) for name in clinical)
    return (
        f"Using {others} {verdict} the clinical values ({listing(clinical)}). Given those, and who has which "
        f"modality, {gain['reference']} has an AUC of {number(gain['clinical_auc'])}{among}. "
        f"With the measured values, {gain['model']} changes that by "
        f"{estimate(gain['difference'], gain['low'], gain['high'], '+')}, adjusted p {p_value(gain['p_holm'])}."
        + ("" if cognitive else " No cognitive score is among those values, so this is no test against cognition.")
    )


def _elsewhere(task: TaskResults, best: str) -> Iterator[Block]:
    for _, row in task.ranking("site").query("model == @best").dropna(subset="value").iterrows():
        yield text(f"Within sites that it was not trained on, {best} has an AUC of {_auc(row)}.")
    for _, row in task.ranking("external").query("model == @best").iterrows():
        if lacking := task.lacking.get(best):
            yield notice(
                f"The external set is no test of {best}, since all or nearly all of it lacks {listing(lacking)}."
            )
        elif pd.isna(row["value"]):
            yield notice("The external set gives no AUC, since it lacks a class.")
        else:
            yield text(f"On the external test set, {best} has an AUC of {_auc(row)}.")


def blocks(task: TaskResults) -> Iterator[Block]:
    name, people = task.smallest_class
    if people < FEW_PEOPLE:
        count = f"only {people}" if people >= task.fewest else f"fewer than {task.fewest}"
        yield notice(f"Too few events to rank models: {count} people are {name}.")
    if task.ranking().empty:
        yield text("All models saw the held-out people's features, so their results are under Experiments.")
        return
    best = task.ranking()["model"].iloc[0]
    aucs = task.stratified[task.stratified["model"] == best].set_index("within")
    yield text(_best(task, best, aucs))
    yield from _shortcuts(task, best, aucs)
    if len(task.ranking()) > 1:
        yield text(_lead(task, best, aucs))
    yield text(_added_value(task))
    yield from _elsewhere(task, best)
