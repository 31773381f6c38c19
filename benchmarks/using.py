"""Scores, real text, the export and the diagnosis. Cases with a model share one, of Eole's size."""

import random
import resource
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

import sacrebleu
from eole_peer import USUAL
from harness import (
    MULTI30K_PARTS,
    Pipeline,
    first_pairs,
    lines_of,
    multi30k,
    run_cases,
    work_folder,
)

from snakemt import Translator
from snakemt.files import write_lines

SPANS = [
    *("https://example.org/a?b=1&c=2", "www.example.com/page_2", "first.last@example.org"),
    *("%s", "%1$d", "{name}", "{{count}}", "${user}", "<br/>", "🙂", "→"),
]


def wmt22(args: Namespace) -> None:
    for target, references in ("de", "A"), ("de", "AB"), ("zh", "A"):
        stem = f"{args.data}/wmt22/generaltest2022.en-{target}"
        files = {"en": f"{stem}.src.en", target: [f"{stem}.ref.{r}.{target}" for r in references]}
        test = {"files": files, "systems": {"Online-B": f"{stem}.hyp.Online-B.{target}"}}
        config = {"source": "en", "target": target, "test": {"news": test}, "models": {}}
        run = Pipeline(work_folder(args, "wmt22"), config, args.cores).run()
        print(f"en-{target}, {references}: BLEU {run.score()}", *run.findings())


def real_text(args: Namespace) -> None:
    results = _model(args).results
    sources, references = _test_set(args.data)
    for folder in results.final("main"), results.export("main"):
        translate = Translator(folder, gpu=False).translate
        plain = translate(sources)
        print(f"{folder.relative_to(results.root)}: BLEU {_bleu(plain, references):.2f}")
        for name, change, lower in [
            ("Paragraphs of five", _paragraphs, False),
            ("In capitals, scored without case", lambda lines: [x.upper() for x in lines], True),
            ("Without the full stop", lambda lines: [x.removesuffix(".") for x in lines], False),
        ]:
            wanted = references if lower else change(references)
            usual = _bleu(plain if lower else change(plain), wanted, lower)
            print(f"  {name}: {_bleu(translate(change(sources)), wanted, lower) - usual:+.2f}")
        lines, spans = zip(
            *(_with_spans(line, at) for at, line in enumerate(sources[:200])), strict=True
        )
        outputs = zip(translate(lines), spans, strict=True)
        whole = sum(all(line.count(span) == 1 for span in own) for line, own in outputs)
        print(f"  Lines that keep each URL, placeholder and tag exactly once: {whole} of 200")


def long_line(args: Namespace) -> None:
    """Run it alone, after another case: the peak is that of any process so far."""
    folder = args.work / "eoles-size"
    line = " ".join(lines_of(args.data / "multi30k" / "train.en.gz"))[:1_000_000].encode()
    for model in "export/main", "models/main/final":
        command = [sys.executable, "-m", "snakemt", "translate", str(folder / "results" / model)]
        output = subprocess.run(command, input=line, capture_output=True, check=True).stdout
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
        print(f"{model}: {len(line.split()):,} words in, {len(output.split()):,} out; {peak} MB")


def diagnosis(args: Namespace) -> None:
    healthy = _model(args)
    print("healthy:", healthy.findings())
    for name in "undertrained", "overfitted", "tokenised":
        folder, config = work_folder(args, name), multi30k(args.data)
        model: dict[str, object] = {"train": {"steps": 60}}
        if name == "overfitted":
            config["corpora"] = {"first": first_pairs(config, folder, 1500)}
            model = {"architecture": {"dropout": 0}, "train": {"epochs": 25}}
        if name == "tokenised":
            files = config["test"][MULTI30K_PARTS[2]]["files"]
            tokeniser = sacrebleu.BLEU().tokenizer
            write_lines(folder / "test.de", list(map(tokeniser, _test_set(args.data)[1])))
            files["de"] = "test.de"
            model = {
                "from": str(healthy.results.final("main")),
                "valid": ["val"],
                "train": {"steps": 1},
            }
        config["models"] = {"main": model}
        print(f"{name}:", Pipeline(folder, config, args.cores).run().findings())


def _model(args: Namespace) -> Pipeline:
    """Trained once, and kept for the other cases."""
    (folder := args.work / "eoles-size").mkdir(parents=True, exist_ok=True)
    model = {"preset": "small", "vocab": {"size": USUAL.vocab_size}, "train": {"epochs": 3}}
    config = multi30k(args.data) | {"models": {"main": model}}
    return Pipeline(folder, config, args.cores).run("report", "export")


def _test_set(data: Path) -> list[list[str]]:
    return [lines_of(data / "multi30k" / f"{MULTI30K_PARTS[2]}.{side}.gz") for side in ("en", "de")]


def _bleu(outputs: list[str], references: list[str], lowercase: bool = False) -> float:
    return float(sacrebleu.corpus_bleu(outputs, [references], lowercase=lowercase).score)


def _paragraphs(lines: list[str]) -> list[str]:
    return [" ".join(lines[at : at + 5]) for at in range(0, len(lines), 5)]


def _with_spans(line: str, seed: int) -> tuple[str, list[str]]:
    generator, words = random.Random(seed), line.split()
    at, spans = generator.randrange(len(words)), generator.sample(SPANS, 2)
    words[at] = f"<b>{words[at]}</b>"
    for span in spans:
        words.insert(generator.randint(0, len(words)), span)
    return " ".join(words), [*spans, "<b>", "</b>"]


if __name__ == "__main__":
    run_cases(__doc__, [wmt22, real_text, long_line, diagnosis])
