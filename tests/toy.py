"""A toy translation task, and a project folder in which to run the pipeline on it."""

import gzip
import os
import random
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pandas as pd
import yaml

from snakemt.config.check import check_config
from snakemt.config.jobs import Reading
from snakemt.corpus.chunks import CHUNK_BYTES, split_corpus
from snakemt.corpus.gathering import gather_corpus
from snakemt.corpus.judging import clean_chunk
from snakemt.corpus.noise.profiling import profile_corpus
from snakemt.corpus.reading import read_parts
from snakemt.corpus.sets import make_held_out_set, protect_sets, read_set
from snakemt.files import read_json
from snakemt.layout import Results
from snakemt.pipeline.control import write_settings
from snakemt.pipeline.project import Project
from snakemt.shards.writing import shard_corpus
from snakemt.training.job import TrainingJob
from snakemt.training.journal import read_rows
from snakemt.vocab.learning import learn_vocab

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

    def aligned(self, name, pairs):
        texts = ("".join(pair[side] + "\n" for pair in pairs) for side in (0, 1))
        sides = zip(("en", "de"), texts, strict=True)
        return {"files": {side: self.write(f"{name}.{side}", text) for side, text in sides}}

    def clean(self, chunk_bytes=CHUNK_BYTES):
        """The clean stage, in this process."""
        project = Project(check_config(self.config))
        write_settings(project)
        for corpus in project.config.corpora:
            split_corpus(self.results, corpus, chunk_bytes)
            profile_corpus(self.results, corpus)
            for chunk in self.results.chunk_names(corpus):
                clean_chunk(self.results, corpus, chunk)
            gather_corpus(self.results, corpus)
        for kind in "valid", "test":
            for name in project.given(kind):
                read_set(self.results, kind, name)
            for corpus in project.config.corpora if project.holds_out(kind) else []:
                make_held_out_set(self.results, kind, corpus)
        protect_sets(self.results)
        return project

    def cleaned(self, pairs=None, **options):
        """The corpus's kept and rejected pairs, and its counts."""
        if pairs:
            self.config["corpora"]["toy"] |= self.aligned("train", pairs)
        self.clean(**options)
        stats = read_json(self.results.stats("toy"))
        assert not pairs or stats["read"] == len(pairs)
        assert stats["kept"] + stats["held_out"] + sum(stats["dropped"].values()) == stats["read"]
        return *map(
            pd.read_parquet, (self.results.kept("toy"), self.results.rejected("toy"))
        ), stats

    def job(self, model="main"):
        """Every stage before the plan, in this process."""
        for vocab, corpora in self.clean().vocabularies.items():
            learn_vocab(self.results, vocab, 1)
            for corpus in corpora:
                shard_corpus(self.results, vocab, corpus, 1)
        return TrainingJob(self.results, model)

    def start(self, *arguments):
        """Real Snakemake, in a process group of its own."""
        self.write("my.yaml", self.comment + yaml.safe_dump(self.config))
        options = ["--cores", "1", "--resources", "gpu=0", "--configfile", "my.yaml"]
        return subprocess.Popen(
            [sys.executable, "-m", "snakemake", *arguments, "-s", ROOT / "Snakefile", *options],
            cwd=self.folder,
            env=os.environ | {"PYTHONUTF8": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )

    def snakemake(self, *arguments, succeeds=True):
        process = self.start(*arguments)
        output = process.communicate(timeout=400)[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def weights(self, model="main"):
        return (self.results.final(model) / "model.safetensors").read_bytes()

    def rows(self, event):
        return [row for row in read_rows(self.results.metrics("main")) if row["event"] == event]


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
