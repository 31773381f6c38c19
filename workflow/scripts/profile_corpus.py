"""Learn from a sample what is usual in a corpus, for the cleaning rules."""

from snakemt.corpus.noise.profiling import profile_corpus
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "corpus", "pair") as args:
        profile_corpus(args.results, args.corpus, args.pair)
