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
TAU_TARGET = regions("Amygdala", "ParaHippocampal", "Fusiform", "Temporal_Inf", "Temporal_Mid")
FDG_TARGET = regions("Angular", "Cingulum_Post", "Temporal_Inf")
INFERIOR_CEREBELLUM = regions("Cerebelum_Crus2", "Cerebelum_7b", "Cerebelum_8", "Cerebelum_9", "Vermis_8", "Vermis_9")
CEREBRUM = list(range(1, 91))

# Parts that AAL leaves unlabelled.
PONS, CEREBELLAR_WHITE, OTHER_HINDBRAIN = 117, 118, 119
