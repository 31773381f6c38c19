"""Train a model, or go on training it, and publish it."""

from snakemt.pipeline.script import job
from snakemt.training.job import TrainingJob
from snakemt.training.stage import train_model

if __name__ == "__main__":
    with job(__doc__, "model", "gpus", "memory-mb") as args:
        train_model(TrainingJob(args.results, args.model, args.gpus, args.memory_mb))
