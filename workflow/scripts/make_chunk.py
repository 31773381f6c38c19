"""Translate or judge one chunk of a corpus that a model makes."""

from snakemt.making.generating import make_chunk
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "corpus", "pair", "chunk", "gpus") as args:
        make_chunk(args.results, args.corpus, args.pair, args.chunk, args.gpus)
