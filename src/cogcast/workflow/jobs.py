"""Each job's description: its stage, its arguments, and what else must rerun it when it changes.

The description is a rule's only parameter. It holds just that part of the study that the stage uses, so a
change to another part leaves the job alone.
"""

import zlib
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from cogcast import files, paths
from cogcast.bundle import PACKAGE, RESOURCES
from cogcast.config.base import PET_MODALITIES
from cogcast.config.models import MODELS
from cogcast.config.sources import Folder, Inputs
from cogcast.config.study import Study
from cogcast.sources import storage
from cogcast.workflow import fingerprint

_TEMPLATE = (*(RESOURCES / "template").glob("*.gz"), RESOURCES / "template" / "aal.tsv")
_DATA = {
    "demo": _TEMPLATE,
    "manifest": tuple((RESOURCES / "sources").glob("*.yaml")),
    "t1": _TEMPLATE,
    "features": (RESOURCES / "quality.yaml",),
    "report": tuple((PACKAGE / "report").glob("*.jinja")),
}


def _describe(stage: str, watching: Any = None, **arguments: Any) -> str:
    code = fingerprint.of(f"cogcast.stages.{stage}", data=_DATA.get(stage, ()))
    return to_json({"stage": stage, "arguments": arguments, "code": code, "watching": watching}).decode()


@lru_cache(maxsize=1)
def _read_tickets(modified: int) -> dict[str, dict]:
    return files.read_json(paths.TICKETS)


def tickets() -> dict[str, dict]:
    """The scans to process, by modality and stem."""
    return _read_tickets(paths.TICKETS.stat().st_mtime_ns)


class Jobs:
    """The parameters and inputs of the rules, as functions of their wildcards."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._listings: list[str] | None = None

    def demo(self, wildcards: Any) -> str:
        return _describe("demo", source=self.study.source, modalities=sorted(self.study.scanned))

    def manifest(self, wildcards: Any) -> str:
        study = self.study
        if self._listings is None:
            folders = [source.path for source in (study.source, study.external) if isinstance(source, Folder)]
            self._listings = [storage.listing_digest(folder) for folder in folders]
        return _describe("manifest", self._listings, inputs=study.model_dump(include=set(Inputs.model_fields)))

    def _of_scan(self, stage: str, stem: str, ticket: dict, *modules: str, **arguments: Any) -> str:
        engine = self.study.imaging.engine
        watching = ticket["content"], fingerprint.of(f"cogcast.imaging.engines.{engine}", *modules)
        return _describe(stage, watching, stem=stem, engine=engine, **arguments)

    def t1(self, wildcards: Any) -> str:
        return self._of_scan("t1", wildcards.stem, tickets()["t1"][wildcards.stem])

    def t1_record(self, wildcards: Any) -> Path:
        return paths.record(tickets()[wildcards.modality][wildcards.stem]["t1"], "t1")

    def records(self) -> list[Path]:
        return [paths.record(stem, modality) for modality, scans in tickets().items() for stem in scans]

    def other_scan(self, wildcards: Any) -> str:
        stem, modality = wildcards.stem, wildcards.modality
        ticket, module = (
            tickets()[modality][stem],
            f"cogcast.imaging.{'pet' if modality in PET_MODALITIES else modality}",
        )
        return self._of_scan("other_scan", stem, ticket, module, module=module, modality=modality, t1=ticket["t1"])

    def features(self, wildcards: Any) -> str:
        overrides = zlib.crc32(paths.OVERRIDES.read_bytes()) if paths.OVERRIDES.exists() else None
        judging = self.study.imaging.model_dump(include={"max_failed_share", "limits"})
        return _describe("features", overrides, modalities=self.study.measured, **judging)

    def _of_task(self, stage: str, name: str, **arguments: Any) -> str:
        return _describe(stage, name=name, task=self.study.tasks[name], modalities=self.study.modalities, **arguments)

    def cohort(self, wildcards: Any) -> str:
        splitting = self.study.evaluation.model_dump(include={"folds", "repeats", "seed"})
        return self._of_task("cohort", wildcards.task, **splitting)

    def samples(self, wildcards: Any) -> str:
        return self._of_task("samples", wildcards.task, clinical=self.study.clinical, folds=self.study.evaluation.folds)

    def cached_hypergraphs(self, wildcards: Any) -> list[Path]:
        """The folder of hypergraphs that a model reads, if it has a `k`."""
        k = self.study.model_options[wildcards.model].get("k")
        return [paths.hypergraphs(wildcards.task, k)] if k else []

    def hypergraphs(self, wildcards: Any) -> str:
        adjust_for = self.study.evaluation.adjust_for
        return _describe("hypergraphs", name=wildcards.task, k=int(wildcards.k), adjust_for=adjust_for)

    def _of_model(self, stage: str, wildcards: Any, **arguments: Any) -> str:
        model = wildcards.model
        used = [model, *self.study.arguments(model).get("members", {})]
        code = fingerprint.of(*(f"cogcast.models.{MODELS[name][0]}" for name in used))
        by_site = self.study.evaluation.leave_site_out
        return _describe(stage, code, name=wildcards.task, model=model, by_site=by_site, **arguments)

    def fit(self, wildcards: Any) -> str:
        cache = next(iter(self.cached_hypergraphs(wildcards)), None)
        return self._of_model("fit", wildcards, options=self.study.arguments(wildcards.model), hypergraphs=cache)

    def experiment(self, wildcards: Any) -> str:
        name = wildcards.experiment
        variants = {
            label: (variant.model_dump(exclude={"options"}), self.study.arguments(wildcards.model, variant))
            for label, variant in self.study.experiments[name].variants(name).items()
        }
        return self._of_model("experiment", wildcards, experiment=name, variants=variants)

    def fits(self, wildcards: Any) -> list[Path]:
        study, task = self.study, wildcards.task
        runs = [(model, "main") for model in study.model_options]
        runs += [(model, name) for name in study.experiments for model in study.models_of(name)]
        return [paths.fit(task, model, experiment) for model, experiment in runs]

    def metrics(self, wildcards: Any) -> str:
        name, study = wildcards.task, self.study
        classes, seed = study.tasks[name].classes, study.evaluation.seed
        return _describe("metrics", name=name, classes=classes, fits=self.fits(wildcards), seed=seed)

    def report(self, wildcards: Any) -> str:
        study = self.study
        return _describe(
            "report",
            classes={name: task.classes for name, task in study.tasks.items()},
            synthetic=study.source.kind == "demo",
            **study.evaluation.model_dump(include={"folds", "repeats"}),
        )
