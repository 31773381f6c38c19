"""What the workflow needs around its jobs. Nothing here imports Snakemake."""
