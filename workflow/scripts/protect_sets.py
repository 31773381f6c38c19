"""List the sentences of all validation and test sets, to keep them out of training."""

from snakemt.corpus.sets import protect_sets
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__) as args:
        protect_sets(args.results)
