"""The places of results, from the study folder."""

from pathlib import Path

OVERRIDES = Path("qc_overrides.csv")
RESULTS = Path("results")
DEMO = RESULTS / "demo"
MANIFEST = RESULTS / "manifest"
TICKETS = MANIFEST / "jobs.json"
DERIVATIVES = RESULTS / "derivatives"
QC = RESULTS / "qc" / "scans.parquet"
REPORT = RESULTS / "report"
CACHE = Path(".snakemake") / "cogcast"


def record(stem: str, modality: str) -> Path:
    """The file that ends a scan's job, with its features, its quality figures or the cause of its failure."""
    return DERIVATIVES / f"{stem}_desc-{modality}_record.json"


def features(modality: str) -> Path:
    return RESULTS / "features" / f"{modality}.parquet"


def task(name: str) -> Path:
    return RESULTS / "tasks" / name


def hypergraphs(name: str, k: int | str) -> Path:
    return task(name) / "hypergraphs" / f"k{k}"


def fit(name: str, model: str, experiment: str = "main") -> Path:
    """One model's predictions in one experiment."""
    return task(name) / "fits" / experiment / f"{model}.parquet"
