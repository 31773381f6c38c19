"""Fine-tuning, multilingual models and recurrent models, with default settings."""

from argparse import Namespace
from dataclasses import replace

import numpy as np
from contests import contest
from eole_peer import RECURRENT, Eole
from harness import (
    MULTI30K_PARTS,
    Pipeline,
    aligned_config,
    first_pairs,
    fresh,
    lines_of,
    multi30k,
    run_cases,
    work_folder,
)
from safetensors.numpy import load_file

from snakemt.files import read_lines, write_lines
from snakemt.scoring.metrics import closest_to
from snakemt.training.job import TrainingJob
from snakemt.vocab.vocabulary import Vocabularies
from snakemt.vocab.words import JOINER, split_words


def new_domain(args: Namespace) -> None:
    config = aligned_config(args.data / "europarl", "en", "fr", ("2010",))
    config["corpora"]["tico"] = {"file": str(args.data / "tico19" / "en-fr.tmx")}
    config["models"] = {
        "parent": {"corpora": ["2010"], "train": {"minutes": 10}},
        "child": {"from": "parent", "corpora": ["tico"]},
    }
    run = Pipeline(work_folder(args, "new-domain"), config, args.cores).run()
    for test in "held-out-tico", "held-out-2010":
        before, after = (run.score(model=model, test=test) for model in ("parent", "child"))
        print(f"{test}: BLEU {before:.2f} to {after:.2f} ({after - before:+.2f})")
    print(f"Tuned for {run.rows('valid', 'child')[-1]['seconds']:.0f} s.")


def new_language(args: Namespace) -> None:
    folder, config = work_folder(args, "new-language"), multi30k(args.data)
    japanese = aligned_config(args.data / "japanese", "en", "ja", ("train", "dev", "test"))
    config["corpora"]["tanaka"] = first_pairs(japanese, folder, 5000)
    config["valid"] |= japanese["valid"]
    config["test"] |= japanese["test"]
    small = {
        "corpora": ["tanaka"],
        "directions": ["en>ja"],
        "valid": ["dev"],
        "train": {"epochs": 6},
    }
    config["models"] = {
        "parent": {"corpora": ["train"], "train": {"epochs": 3}},
        "child": small | {"from": "parent"},
        "scratch": small,
    }
    run = Pipeline(folder, config, args.cores).run()
    old, new = (Vocabularies.load(run.results.final(m)).source.pieces for m in ("parent", "child"))
    print(f"{len(old):,} to {len(new):,} pieces; old ids kept: {new[: len(old)] == old}")
    for model in "child", "scratch":
        seconds = run.rows("valid", model)[-1]["seconds"]
        print(f"{model}: BLEU {run.score(model=model):.2f} in {seconds:.0f} s")


def four_directions(args: Namespace) -> None:
    config, french = multi30k(args.data), multi30k(args.data, "fr")
    config["train"] = {"epochs": 3}
    for kind, part in zip(("corpora", "valid", "test"), MULTI30K_PARTS, strict=True):
        config[kind][part]["files"] |= french[kind][part]["files"]
    directions = ["en>de", "de>en", "en>fr", "fr>en"]
    singles = {"en-de": {"directions": ["en>de"]}, "fr-en": {"directions": ["fr>en"]}}
    config["models"] = {"all": {"directions": directions}} | singles
    run = Pipeline(work_folder(args, "four-directions"), config, args.cores).run()
    test = MULTI30K_PARTS[2]
    references = {
        side: lines_of(args.data / "multi30k" / f"{test}.{side}.gz") for side in ("en", "de", "fr")
    }
    for source, target in (direction.split(">") for direction in directions):
        label = f"{source}-{target}"
        # An identifier misreads 2.6% of the French references themselves.
        outputs = enumerate(read_lines(run.results.translation("all", test, label)))
        right = [
            closest_to(line, [side[at] for side in references.values()]) == references[target][at]
            for at, line in outputs
        ]
        alone = f", alone {run.score(model=label):.2f}" if label in singles else ""
        print(
            f"{source}>{target}: BLEU {run.score(model='all', source=source, target=target):.2f}"
            f"{alone}; {np.mean(right):.1%} are closest to their reference in {target}"
        )


def weights(args: Namespace) -> None:
    given = {"en>ne": 0.2329, "ne>en": 0.2329, "fr>fon": 0.2671, "fon>fr": 0.2671}
    corpora = {
        "nepali": {"files": {side: f"{args.data}/nepali/*.{side}.gz" for side in ("en", "ne")}},
        "fon": {"files": {side: f"{args.data}/fon/train.{side}.gz" for side in ("fr", "fon")}},
    }
    config = {"corpora": corpora, "models": {"main": {"directions": given, "train": {"epochs": 1}}}}
    run = Pipeline(work_folder(args, "weights"), config, args.cores).run()
    mix, epochs = TrainingJob(run.results, "main").mix, run.rows("valid")[-1]["epochs"]
    print("Planned:", ", ".join(f"{m.part.direction} {m.share:.4f}" for m in mix.parts))
    for corpus in corpora:
        drawn = epochs[corpus] * sum(m.pairs for m in mix.parts if m.part.corpus == corpus)
        print(f"Drawn from {corpus}: {drawn / mix.pairs:.4f}")


def frozen_vectors(args: Namespace) -> None:
    """The vectors are random: this shows that they load and stay, not what they are worth."""
    folder, config = work_folder(args, "frozen-vectors"), multi30k(args.data)
    config["corpora"] = {"first": first_pairs(config, folder, 5000)}
    config["vocab"], vectors = {"type": "word", "min_frequency": 2, "freeze": True}, {}
    for side, language, width in ("source", "en", 224), ("target", "de", 336):
        text = " ".join(lines_of(folder / f"first.{language}")[:3000])
        words = sorted({word.strip(JOINER) for word in split_words(text)})
        values = np.random.default_rng(width).normal(size=(len(words), width)).round(4)
        vectors[side] = dict(zip(words, values.astype(np.float32), strict=True))
        rows = [" ".join([word, *map(str, row)]) for word, row in zip(words, values, strict=True)]
        write_lines(folder / f"{side}.vec", [f"{len(words)} {width}", *rows])
        config["vocab"][side] = {"vectors": str(folder / f"{side}.vec")}
    shape = {"cell": "gru", "width": 128, "attention": "dot"}
    config["models"] = {
        name: {
            "preset": "rnn",
            "architecture": shape | {"bidirectional": both},
            "train": {"epochs": 4},
        }
        for name, both in (("one-way", False), ("bidirectional", True))
    }
    run = Pipeline(folder, config, args.cores).run()
    for model in config["models"]:
        stored, same = load_file(run.results.final(model) / "model.safetensors"), []
        for side, vocabulary in Vocabularies.load(run.results.final(model)).sides.items():
            table = stored["embedding" if side == "source" else "target_embedding"]
            known = ((row, vectors[side].get(piece)) for row, piece in enumerate(vocabulary.pieces))
            same += [np.array_equal(table[row], given) for row, given in known if given is not None]
        print(
            f"{model}: BLEU {run.score(model=model):.2f}; {sum(same)} of {len(same)} rows unchanged"
        )


def recurrent(args: Namespace) -> None:
    """Run nothing else meanwhile."""
    config = multi30k(args.data) | {"models": {"main": {"preset": "rnn", "train": {"epochs": 3}}}}
    run = Pipeline(work_folder(args, "recurrent"), config, args.cores).run()
    last = run.rows("valid")[-1]
    speed = last["target_tokens"] / last["seconds"]
    print(f"rnn: BLEU {run.score():.2f} in {last['seconds']:.0f} s, {speed:,.0f} target tokens/s")
    text = contest("multi30k", args.data, args.work)
    eole = Eole(args.eole, fresh(args.work / "eole-recurrent"), args.cores, text)
    size = len(Vocabularies.load(run.results.final("main")).source)
    theirs = eole.train(0.4, replace(RECURRENT, vocab_size=size)).tokens_per_second
    print(f"Eole's of that size: {theirs:,.0f} target tokens/s; {speed / theirs:.2f}x")


if __name__ == "__main__":
    cases = [new_domain, new_language, four_directions, weights, frozen_vectors, recurrent]
    run_cases(__doc__, list(cases), peers=("eole",))
