"""Write the report."""

import pandas as pd

from cogcast import files, paths
from cogcast.report import page
from cogcast.sources.manifest import Manifest
from cogcast.sources.selection import general


def run(classes: dict[str, list[str]], synthetic: bool, folds: int, repeats: int) -> None:
    manifest = Manifest.load(paths.MANIFEST)
    with files.atomic(paths.REPORT) as folder:
        page.write(
            folder,
            [page.TaskResults.load(paths.task(name), names) for name, names in classes.items()],
            manifest.scans,
            pd.read_parquet(paths.QC),
            synthetic=synthetic,
            folds=folds,
            repeats=repeats,
            unused_rows=general(manifest.unused["reason"]).value_counts().to_dict(),
        )
