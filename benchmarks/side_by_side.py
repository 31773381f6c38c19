"""Eole and this pipeline in turn on Multi30k en-de. Run nothing else meanwhile."""

import time

from eole_peer import VOCAB_SIZE, Eole
from harness import (
    Pipeline,
    absolute,
    arguments,
    fresh,
    multi30k,
)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--eole", type=absolute, required=True, help="the eole program")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--same-size-epochs", type=float, default=2, help="for throughput alone")
    args = parser.parse_args()

    eole, started = Eole(args.eole, fresh(args.work / "eole"), args.cores), time.monotonic()
    eole_training, eole_speed = eole.train(args.data, args.epochs)
    eole_bleu = eole.test()
    eole_total = time.monotonic() - started

    same_size = {"preset": "small", "architecture": {"dropout": 0.1}}
    config = multi30k(args.data) | {"train": {"epochs": args.same_size_epochs}}
    config |= {"vocab": {"size": VOCAB_SIZE}, "models": {"main": same_size}}
    config["train"]["batch_tokens"] = 2000
    same = Pipeline(fresh(args.work / "same-size"), config, args.cores).run("train")
    last = same.rows("train")[-1]

    config = multi30k(args.data) | {"train": {"epochs": args.epochs}}
    ours = Pipeline(fresh(args.work / "defaults"), config, args.cores).run()
    training = ours.rows("valid")[-1]["seconds"]

    print(f"{'':<44}{'Eole':>9}{'snakemt':>9}{'ratio':>8}")
    for label, theirs, own, more_is_better in [
        ("Same size: target tokens/s", eole_speed, last["target_tokens"] / last["seconds"], True),
        (f"Defaults: {args.epochs} epochs, seconds", eole_training, training, False),
        ("Defaults: text to score, seconds", eole_total, ours.seconds, False),
    ]:
        ratio = own / theirs if more_is_better else theirs / own
        print(f"{label:<44}{theirs:>9,.1f}{own:>9,.1f}{ratio:>7.2f}x")
    print(f"{'Defaults: BLEU on test 2016':<44}{eole_bleu:>9.2f}{ours.score():>9.2f}")


if __name__ == "__main__":
    main()
