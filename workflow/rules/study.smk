# Find the package, and check the study before any job starts.

import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

root = Path(workflow.snakefile).resolve().parents[2]
if (root / "src").is_dir():
    sys.path.insert(0, str(root / "src"))
else:  # the wheel's cogcast/bundle
    sys.path.append(str(root.parents[1]))

from cogcast import paths
from cogcast.config import loading
from cogcast.config.base import IMAGING_MODALITIES
from cogcast.errors import StudyError
from cogcast.workflow import launch
from cogcast.workflow.jobs import Jobs

try:
    # Not `configfile:`, whose deep merge would keep the demo's tasks and models beside a study's own.
    complete = workflow.overwrite_configfiles or {"source", "modalities", "tasks"} <= set(config)
    study = loading.validate(config if complete else loading.read(Path("config.yaml")) | config)
    launch.prepare(DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method, study.imaging.engine)
except StudyError as error:
    sys.exit(str(error))

jobs = Jobs(study)
IMAGING = str(root / "envs" / ("ants.yaml" if study.imaging.engine == "ants" else "imaging.yaml"))
ANALYSIS = str(root / "envs" / "analysis.yaml")
MANIFEST = [paths.MANIFEST / f"{name}.parquet" for name in ("people", "visits", "scans", "unused")]
FEATURES = [paths.features(modality) for modality in study.measured]


wildcard_constraints:
    task=r"[\w-]+",
    model=r"\w+",
    k=r"\d+",


onstart:
    if workflow.local_exec and workflow.cores > launch.capacity():
        workflow.register_resource("_cores", launch.capacity())


onsuccess:
    if (paths.REPORT / "index.html").exists() and "report" in (workflow.dag_settings.targets or ["report"]):
        logger.warning(f"The report is {paths.REPORT/ 'index.html'}")
