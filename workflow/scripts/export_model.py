"""Export a model to CTranslate2, and score it against the original."""

from snakemt.export.stage import export_model
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "model") as args:
        export_model(args.results, args.model)
