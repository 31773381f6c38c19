# After a kill, the same command goes on: half-written outputs are redone, and in place of
# Snakemake's lock files the workflow holds a lock on `results` that ends with its process.
rerun-incomplete: true
nolock: true
scheduler: greedy
