"""Encode a cleaned corpus into shuffled shards of token ids."""

from snakemt.pipeline.script import job
from snakemt.shards.writing import shard_corpus

if __name__ == "__main__":
    with job(__doc__, "vocab", "corpus", "pair", "threads") as args:
        shard_corpus(args.results, args.vocab, args.corpus, args.pair, args.threads)
