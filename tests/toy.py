"""A toy translation task, and a project folder in which to run the pipeline on it."""

import gzip
import os
import random
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from snakemt import Translator
from snakemt.config.check import check_config
from snakemt.config.jobs import Reading
from snakemt.corpus.chunks import CHUNK_BYTES, split_corpus
from snakemt.corpus.gathering import gather_corpus
from snakemt.corpus.judging import clean_chunk
from snakemt.corpus.noise.profiling import profile_corpus
from snakemt.corpus.reading import read_parts
from snakemt.corpus.sets import make_held_out_set, protect_sets, read_set, read_system
from snakemt.decoding.stage import join_translation, translate_part
from snakemt.files import read_json, read_json_lines, write_lines
from snakemt.layout import Results
from snakemt.making.feeding import feed_corpus
from snakemt.making.generating import make_chunk
from snakemt.pipeline.control import write_settings
from snakemt.pipeline.project import Project
from snakemt.pipeline.requests import translation_jobs
from snakemt.report.page import write_report
from snakemt.scoring.table import score_translations
from snakemt.shards.writing import shard_corpus
from snakemt.training.job import TrainingJob
from snakemt.training.stage import train_model
from snakemt.vocab.stage import learn_vocab

ROOT = Path(__file__).parents[1]
WORDS = dict(
    zip(
        ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"],
        ["eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun", "zehn"],
        strict=True,
    )
)
SHAPE = {"encoder_layers": 1, "decoder_layers": 1, "width": 48, "feed_forward": 96, "heads": 2}


def toy_pairs(count, seed=0):
    """Distinct sentences of number words, translated word for word."""
    generator, pairs = random.Random(seed), {}
    while len(pairs) < count:
        words = generator.sample(list(WORDS), generator.randint(4, 7))
        pairs[" ".join(words) + "."] = " ".join(WORDS[word] for word in words) + "."
    return list(pairs.items())


def in_french(sentence):
    french = ["un", "deux", "trois", "quatre", "cinq", "sixe", "sept", "huit", "neuf", "dix"]
    return re.sub(r"\w+", lambda word: french[list(WORDS).index(word[0])], sentence)


def write_vectors(path, words, width, header=True):
    """Random ones, in word2vec's text format or, without the header, GloVe's."""
    values = np.random.default_rng(width).normal(size=(len(words), width)).round(3)
    rows = [" ".join([word, *map(str, row)]) for word, row in zip(words, values, strict=True)]
    write_lines(path, [f"{len(words)} {width}"] * header + rows)
    return dict(zip(words, values.astype(np.float32), strict=True))


class Workspace:
    def __init__(self, folder):
        self.folder, self.comment = folder, ""
        self.results = Results(folder / "results")
        pairs = toy_pairs(1580)
        self.train = {"steps": 20, "batch_tokens": 400, "precision": "fp32", "tensorboard": False}
        self.model = {"preset": "tiny", "architecture": dict(SHAPE), "train": self.train}
        self.config = {
            "source": "en",
            "target": "de",
            "results": str(self.results.root),
            "corpora": {"toy": self.aligned("train", pairs[80:])},
            "valid": {"dev": self.aligned("dev", pairs[:40])},
            "test": {"final": self.aligned("test", pairs[40:80])},
            "vocab": {"size": 400},
            "clean": {"drop_misaligned": False, "drop_wrong_language": False},
            "models": {"main": self.model},
        }

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    def aligned(self, name, pairs, languages=("en", "de")):
        texts = ("".join(pair[side] + "\n" for pair in pairs) for side in range(len(languages)))
        sides = zip(languages, texts, strict=True)
        return {"files": {side: self.write(f"{name}.{side}", text) for side, text in sides}}

    def clean(self, chunk_bytes=CHUNK_BYTES):
        """The clean stage, in this process."""
        project = Project(check_config(self.config))
        write_settings(project)
        for corpus in project.config.read_corpora:
            for pair in project.wiring.bitexts[corpus]:
                self._judge(corpus, pair.label, chunk_bytes)
            gather_corpus(self.results, corpus)
        for kind in "valid", "test":
            for name in (path.name for path in project.sets(kind)):
                if name in getattr(project.config, kind):
                    read_set(self.results, kind, name)
                else:
                    make_held_out_set(self.results, kind, name.removeprefix("held-out-"))
        protect_sets(self.results)
        return project

    def _judge(self, corpus, pair, chunk_bytes=CHUNK_BYTES):
        split_corpus(self.results, corpus, pair, chunk_bytes)
        profile_corpus(self.results, corpus, pair)
        for chunk in self.results.chunks(corpus, pair).names():
            clean_chunk(self.results, corpus, pair, chunk)

    def make(self, corpus):
        """A corpus that a trained model makes: its kept and rejected pairs, and its counts."""
        project = self.clean()
        for language in project.config.corpora[corpus].text or {}:
            self._judge(corpus, f"{language}-{language}")
        for pair in project.wiring.bitexts[corpus]:
            feed_corpus(self.results, corpus, pair.label)
            for chunk in self.results.made(corpus, pair.label).names():
                make_chunk(self.results, corpus, pair.label, chunk, 0)
        gather_corpus(self.results, corpus)
        return self.outcome(corpus)

    def outcome(self, corpus):
        stats = read_json(self.results.stats(corpus))
        assert stats["kept"] + stats["held_out"] + sum(stats["dropped"].values()) == stats["read"]
        folders = self.results.kept(corpus), self.results.rejected(corpus)
        return *map(pd.read_parquet, folders), stats

    def cleaned(self, pairs=None, **options):
        """The corpus's kept and rejected pairs, and its counts."""
        if pairs:
            self.config["corpora"]["toy"] |= self.aligned("train", pairs)
        self.clean(**options)
        found = self.outcome("toy")
        assert not pairs or found[2]["read"] == len(pairs)
        return found

    def job(self, model="main"):
        """Every stage before the plan, in this process. A parent must be trained first."""
        vocabularies = self.clean().vocabularies
        vocab = vocabularies.name(model)
        learn_vocab(self.results, vocab, 1)
        for part in vocabularies.settings[vocab].parts:
            shard_corpus(self.results, vocab, part.corpus, part.pair.label, 1)
        return TrainingJob(self.results, model)

    def trained(self, model="main"):
        train_model(self.job(model))
        return Translator(self.results.final(model), gpu=False)

    def report(self):
        """From the trained models to the report, in this process. Returns the findings' kinds."""
        project = self.clean()
        for model, (name, direction) in project.to_translate:
            for part in range(translation_jobs(project, name, direction.source)):
                translate_part(self.results, model, name, direction.label, part, 0)
            join_translation(self.results, model, name, direction.label)
        for system, (name, direction) in project.evaluation.systems:
            read_system(self.results, system, name, direction.label)
        score_translations(self.results)
        write_report(self.results)
        return {finding["kind"] for finding in read_json(self.results.findings)}

    def start(self, *arguments, options=("--cores", "1", "--resources", "gpu=0"), **environment):
        """Real Snakemake, in a process group of its own."""
        self.write("my.yaml", self.comment + yaml.safe_dump(self.config))
        options = [*options, "--configfile", "my.yaml"]
        return subprocess.Popen(
            [sys.executable, "-m", "snakemake", *arguments, "-s", ROOT / "Snakefile", *options],
            cwd=self.folder,
            env=os.environ | {"PYTHONUTF8": "1"} | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )

    def snakemake(self, *arguments, succeeds=True, **rest):
        process = self.start(*arguments, **rest)
        output = process.communicate(timeout=400)[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def weights(self, model="main"):
        return (self.results.final(model) / "model.safetensors").read_bytes()

    def rows(self, event, model="main"):
        return [
            row for row in read_json_lines(self.results.metrics(model)) if row["event"] == event
        ]


def read(languages=("en", "de"), **text):
    settings = Reading(source=languages[0], target=languages[1], key="k", text=text, digests=[])
    return [row for _, part in read_parts(settings) for table in part for row in table.to_pylist()]


def usable(rows):
    pairs = [(row["source"], row["target"]) for row in rows if not row["problem"]]
    return [pair for pair in pairs if all(pair)]


@cache
def tatoeba():
    """Real sentences of some length, in a fixed random order."""
    text = gzip.decompress((ROOT / "resources/tatoeba/en-de.tsv.gz").read_bytes()).decode()
    pairs = list(dict(line.split("\t") for line in text.splitlines()[100_000:165_000]).items())
    return random.Random(0).sample(pairs, 6000)


def rules_in(output):
    """The job rules that a run, or a dry run, lists."""
    return set(re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+_\w+):", output, re.MULTILINE))
