"""Translate a test set or a file, or one job's share of it."""

from snakemt.decoding.stage import translate_part
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "model", "test", "direction", "part", "gpus") as args:
        translate_part(args.results, args.model, args.test, args.direction, args.part, args.gpus)
