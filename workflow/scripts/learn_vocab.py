"""Learn a joint SentencePiece vocabulary."""

from snakemt.pipeline.script import job
from snakemt.vocab.learning import learn_vocab

if __name__ == "__main__":
    with job(__doc__, "vocab", "threads") as args:
        learn_vocab(args.results, args.vocab, args.threads)
