"""Cut the text that a model is to translate or judge into chunks."""

from snakemt.making.feeding import feed_corpus
from snakemt.pipeline.script import job

if __name__ == "__main__":
    with job(__doc__, "corpus", "pair") as args:
        feed_corpus(args.results, args.corpus, args.pair)
