from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/study.smk"
include: "workflow/rules/sources.smk"
include: "workflow/rules/imaging.smk"
include: "workflow/rules/evaluation.smk"


localrules:
    report,
    evaluate,
    cohorts,
    features,
    manifest,


rule report:
    default_target: True
    input:
        paths.REPORT / "index.html",


rule evaluate:
    input:
        [paths.task(name) / "metrics.parquet" for name in study.tasks],


rule cohorts:
    input:
        [paths.task(name) / "cohort.parquet" for name in study.tasks],


rule features:
    input:
        paths.QC,


rule manifest:
    input:
        paths.TICKETS,
