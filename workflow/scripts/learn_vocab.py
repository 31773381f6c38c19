"""Learn a vocabulary, take the user's, or grow a parent's."""

from snakemt.pipeline.script import job
from snakemt.vocab.stage import learn_vocab

if __name__ == "__main__":
    with job(__doc__, "vocab", "threads") as args:
        learn_vocab(args.results, args.vocab, args.threads)
