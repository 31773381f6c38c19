"""Put the shares of a translation together."""

from snakemt.decoding.stage import join_translation
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "model", "test", "direction") as args:
        join_translation(args.results, args.model, args.test, args.direction)
