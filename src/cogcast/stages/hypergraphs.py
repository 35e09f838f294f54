"""Build the hypergraphs of each fold of one task."""

from cogcast import files, paths
from cogcast.evaluation import hypergraphs
from cogcast.evaluation.folds import Dataset


def run(name: str, k: int, adjust_for: list[str]) -> None:
    with files.atomic(paths.hypergraphs(name, k)) as folder:
        hypergraphs.save(Dataset.load(paths.task(name)), k, folder, adjust_for)
