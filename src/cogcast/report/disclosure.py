"""Which categories the shared page may name and count, so that no small count can be read off or subtracted."""

import pandas as pd

FEWEST = 5  # people behind any value or count of the shared page


def shareable(counts: pd.DataFrame, fewest: int) -> pd.Index:
    """Of `counts`, people by category (row) and group, the categories that may be shown beside the groups' totals.

    A category with a small count in any group is hidden. Then the next smallest are, until what is hidden in each
    group is none or enough. The choice does not depend on the order of rows or columns, so all tables agree in it.
    """
    counts = counts.sort_index().sort_index(axis=1)
    hidden = ((counts > 0) & (counts < fewest)).any(axis=1)
    for group in list(counts) * counts.shape[1]:  # hiding for one group can leave a small remainder in another
        people = counts[group]
        for category in people[~hidden & (people > 0)].sort_values(kind="stable").index:
            hidden[category] = 0 < people[hidden].sum() < fewest
    return counts.index[~hidden]


def people_by_class(rows: pd.DataFrame, categories: pd.Series) -> pd.DataFrame:
    """The people of `rows`, by category (row) and label."""
    return rows.groupby([categories, "label"])["participant_id"].nunique().unstack(fill_value=0)


def summarisable(numbers: pd.Series, fewest: int) -> bool:
    """Whether a mean and an SD give nobody away. They would count the few who differ from a value that all share."""
    differing = numbers.count() - numbers.value_counts().max()
    return numbers.count() >= max(fewest, 1) and not 0 < differing < fewest
