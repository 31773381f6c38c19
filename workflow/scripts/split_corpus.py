"""Read a corpus's files and cut them into chunks."""

from snakemt.corpus.chunks import split_corpus
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "corpus", "pair") as args:
        split_corpus(args.results, args.corpus, args.pair)
