"""What the Snakefile needs from the package. It runs in Snakemake's environment, without numpy or pandas."""
