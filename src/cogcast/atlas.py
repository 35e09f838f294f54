"""The names of the AAL regions, and the groups that they form."""

import csv

from cogcast.bundle import RESOURCES

with (RESOURCES / "template" / "aal.tsv").open(encoding="utf-8") as _table:
    REGIONS = {int(row["index"]): row["name"] for row in csv.DictReader(_table, delimiter="\t")}


def regions(*prefixes: str) -> list[int]:
    """Labels of the regions whose names start with any of `prefixes`."""
    return [label for label, name in REGIONS.items() if name.startswith(prefixes)]


CEREBELLUM = regions("Cerebelum", "Vermis")
# Frontal, cingulate, lateral parietal and lateral temporal cortex.
AMYLOID_TARGET = regions(
    "Frontal",
    "Cingulum",
    "Parietal",
    "SupraMarginal",
    "Angular",
    "Precuneus",
    "Temporal_Sup",
    "Temporal_Mid",
)
