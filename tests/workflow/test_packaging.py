import os
import subprocess
import sys

import pytest
import yaml
from studies import results, settings

from cogcast.bundle import ROOT
from cogcast.demo import direct, disease


@pytest.mark.slow
def test_the_wheel_runs_a_study_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", tmp_path / "site", ROOT],
        check=True,
    )

    def installed(*arguments, folder):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        subprocess.run([sys.executable, "-m", "cogcast", *arguments], cwd=folder, env=environment, check=True)

    study = tmp_path / "study"
    installed("init", "study", folder=tmp_path)
    direct.write_tables(disease.invent(40), study / "data")
    config = settings("data", "tables", models={"logistic": {}}, evaluation={"folds": 2, "repeats": 1})
    (study / "config.yaml").write_text(yaml.safe_dump(config))
    installed("run", folder=study)
    assert {link.resolve() for link in study.glob(".snakemake/cogcast/*/cogcast")} == {tmp_path / "site" / "cogcast"}
    assert "auc" in set(results(study, "tasks/task/metrics")["metric"])
    assert (study / "results/report/index.html").exists()
