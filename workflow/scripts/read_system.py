"""Read a translation that was made elsewhere."""

from snakemt.corpus.sets import read_system
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "system", "test", "direction") as args:
        read_system(args.results, args.system, args.test, args.direction)
