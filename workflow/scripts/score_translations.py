"""Score every model on every test set."""

from snakemt.pipeline.script import job
from snakemt.scoring.table import score_translations

if __name__ == "__main__":
    with job(__doc__) as args:
        score_translations(args.results)
