"""What site, phase, tracer, available modalities and follow-up predict, and the models' results within them."""

from collections.abc import Iterator

import pandas as pd

from cogcast.evaluation.shortcuts import CONFOUNDERS, FOLLOW_UP, OVERALL
from cogcast.report.publishing import Block, Folder, estimates, listing, text
from cogcast.report.results import TaskResults


def blocks(task: TaskResults, folder: Folder) -> Iterator[Block]:
    factors = task.shortcuts
    cells = pd.Series(estimates(factors), factors.index).where(
        factors["value"].notna(), "not given, or the same for all"
    )
    shown = pd.DataFrame({"Factor": factors["factor"], "AUC by itself": cells})
    yield folder.table("shortcuts", factors, "What the study's design predicts, on the models' folds", shown)
    aucs = task.stratified
    if len(task.confounders) < 2:  # that row would repeat another
        aucs = aucs[aucs["within"] != CONFOUNDERS]
    if aucs["within"].nunique() > 1:
        names = ("the same " + aucs["within"].replace(CONFOUNDERS, listing(task.confounders))).mask(
            aucs["within"] == OVERALL, "anything"
        )
        cells = aucs.assign(**{"Among people with": names}, cell=estimates(aucs)).pivot_table(
            "cell", "Among people with", "model", "first", sort=False
        )
        caption = "Each model's AUC where only people who are alike are compared"
        yield folder.table("stratified", aucs, caption, cells.reset_index())
    if FOLLOW_UP in set(aucs["within"]) and task.cohort["observed_months"].notna().any():
        yield text(
            "Dementia can be labelled before the horizon and its absence cannot, so short follow-up goes with dementia "
            "wherever people drop out."
        )
