"""Apply the cleaning rules to one chunk of a corpus."""

from snakemt.corpus.judging import clean_chunk
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "corpus", "pair", "chunk") as args:
        clean_chunk(args.results, args.corpus, args.pair, args.chunk)
