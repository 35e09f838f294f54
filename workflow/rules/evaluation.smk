# From features to cohorts, fits, metrics and the report.

TASK = paths.task("{task}")


rule build_cohort:
    input:
        MANIFEST,
        FEATURES,
    output:
        TASK / "cohort.parquet",
        TASK / "splits.parquet",
    log:
        "logs/{task}/cohort.log",
    conda:
        ANALYSIS
    params:
        job=jobs.cohort,
    shell:
        launch.COMMAND


rule gather_samples:
    input:
        MANIFEST,
        FEATURES,
        TASK / "cohort.parquet",
    output:
        TASK / "samples.parquet",
        TASK / "predictors.json",
    log:
        "logs/{task}/samples.log",
    conda:
        ANALYSIS
    params:
        job=jobs.samples,
    shell:
        launch.COMMAND


DATASET = [TASK / f"{name}.parquet" for name in ("samples", "cohort", "splits")]


rule build_hypergraphs:
    input:
        DATASET,
    output:
        directory(paths.hypergraphs("{task}", "{k}")),
    log:
        "logs/{task}/hypergraphs_k{k}.log",
    conda:
        ANALYSIS
    params:
        job=jobs.hypergraphs,
    shell:
        launch.COMMAND


rule fit:
    input:
        DATASET,
        jobs.cached_hypergraphs,
    output:
        paths.fit("{task}", "{model}"),
        directory(TASK / "models" / "{model}"),
    log:
        "logs/{task}/fit_{model}.log",
    conda:
        ANALYSIS
    params:
        job=jobs.fit,
    shell:
        launch.COMMAND


rule experiment:
    input:
        DATASET,
    output:
        paths.fit("{task}", "{model}", "{experiment}"),
    log:
        "logs/{task}/fit_{model}_{experiment}.log",
    wildcard_constraints:
        experiment=r"(?!main/)[\w-]+",
    conda:
        ANALYSIS
    params:
        job=jobs.experiment,
    shell:
        launch.COMMAND


rule measure:
    input:
        jobs.fits,
    output:
        TASK / "predictions.parquet",
        TASK / "metrics.parquet",
        TASK / "comparisons.parquet",
        TASK / "choices.parquet",
        TASK / "selections.parquet",
    log:
        "logs/{task}/metrics.log",
    conda:
        ANALYSIS
    params:
        job=jobs.metrics,
    shell:
        launch.COMMAND


rule write_report:
    input:
        MANIFEST,
        paths.QC,
        expand(rules.measure.output + rules.gather_samples.output, task=study.tasks),
    output:
        paths.REPORT / "index.html",
    log:
        "logs/report.log",
    conda:
        ANALYSIS
    params:
        job=jobs.report,
    shell:
        launch.COMMAND
