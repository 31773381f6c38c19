"""Make a validation or test set of the pairs held out of a corpus."""

from snakemt.corpus.sets import make_held_out_set
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "kind", "corpus") as args:
        make_held_out_set(args.results, args.kind, args.corpus)
