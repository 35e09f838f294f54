"""The one definition of a study's configuration: it gives the validation, the schema and the reference page.

Snakemake imports this package in the launcher's environment, so it needs nothing that Snakemake does not bring.
"""
