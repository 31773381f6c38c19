"""Work out and store how a model will be trained."""

from snakemt.pipeline.script import job
from snakemt.training.job import TrainingJob
from snakemt.training.stage import plan_model

if __name__ == "__main__":
    with job(__doc__, "model", "gpus", "memory-mb", "measure") as args:
        plan_model(TrainingJob(args.results, args.model, args.gpus, args.memory_mb), args.measure)
