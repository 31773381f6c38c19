"""Translate a test set with a trained model."""

from snakemt.decoding.stage import translate_test
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "model", "test", "gpus") as args:
        translate_test(args.results, args.model, args.test, args.gpus)
