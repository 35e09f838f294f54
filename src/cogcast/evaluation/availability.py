"""Who has which values. That depends on the diagnosis, the site and the year, and so can predict by itself."""

import numpy as np
import pandas as pd

from cogcast.features.samples import CLINICAL, COVARIATE

MOST_GAPS = 10  # patterns of missing features, in each modality
LEAST_SHARE = 0.1  # of the people on each side of such a pattern


def known_values(X: pd.DataFrame) -> pd.DataFrame:
    """Which sample has which value of a predictor."""
    return X.drop(columns=COVARIATE, level=0, errors="ignore").notna()


def shares(X: pd.DataFrame) -> pd.DataFrame:
    """For each measured modality and visit, the share of its features that each sample has."""
    known = known_values(X).drop(columns=CLINICAL, level=0, errors="ignore")
    blocks, cells = known.columns.droplevel(2), known.to_numpy()
    return pd.DataFrame({key: cells[:, blocks.isin([key])].mean(axis=1) for key in blocks.unique()}, X.index)


def gaps(X: pd.DataFrame) -> pd.DataFrame:
    """Who lacks a feature but has its modality, for one feature of each common pattern, at all visits."""
    known, found = known_values(X), []
    for name in known.columns.unique(0):
        block = known[[name]]
        visits, features = (block.columns.get_level_values(level) for level in (1, 2))
        has = np.column_stack(
            [block.loc[:, visits == visit].any(axis=1) | (name == CLINICAL) for visit in visits.unique()]
        )
        has = has[:, visits.unique().get_indexer(visits)]
        lacks = ~block & has
        rate = lacks.sum().to_numpy() / np.maximum(has.sum(axis=0), 1)
        common = pd.Series(np.minimum(rate, 1 - rate), block.columns).loc[lambda sizes: sizes >= LEAST_SHARE]
        distinct = lacks[common.sort_values(ascending=False, kind="stable").index].T.drop_duplicates()
        found.append(lacks.loc[:, features.isin(distinct.index.get_level_values(2).unique()[:MOST_GAPS])])
    return pd.concat(found, axis=1).astype(float)
