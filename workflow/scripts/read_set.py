"""Read a validation or test set from its files."""

from snakemt.corpus.sets import read_set
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "kind", "name") as args:
        read_set(args.results, args.kind, args.name)
