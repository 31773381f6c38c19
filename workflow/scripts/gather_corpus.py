"""Join a corpus's chunks, drop its duplicates and hold out validation and test pairs."""

from snakemt.corpus.gathering import gather_corpus
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "corpus", "threads") as args:
        gather_corpus(args.results, args.corpus, args.threads)
