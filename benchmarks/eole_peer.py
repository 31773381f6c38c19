"""Eole, with the best settings found for two CPU cores."""

import json
import os
import re
import shlex
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import sentencepiece
from contests import Contest

from snakemt.config.presets import PRESETS, Architecture
from snakemt.files import read_lines
from snakemt.scoring.metrics import Scorer

BATCH_TOKENS, REPORT_STEPS = 1024, 20
_REPORT = re.compile(r"bsz: *\d+/ *(\d+)/ *\d+; *\d+/ *\d+ tok/s; *(\d+) sec")


@dataclass(frozen=True)
class Setting:
    shape: Architecture = PRESETS["small"]
    vocab_size: int = 8000
    dropout: float = 0.0  # in five epochs it only slows Eole down
    rate: float = 0.0015


USUAL = Setting()
WITH_DROPOUT = replace(USUAL, dropout=0.1)
RECURRENT = replace(WITH_DROPOUT, shape=PRESETS["rnn"])


@dataclass(frozen=True)
class Trained:
    seconds: float  # in the training loop
    tokens_per_second: float
    memory_mb: int


@dataclass(frozen=True)
class Eole:
    program: Path
    folder: Path
    cores: int
    contest: Contest

    def train(self, epochs: float, setting: Setting = USUAL) -> Trained:
        contest = self.contest
        texts = [contest.file("train", side) for side in (contest.source, contest.target)]
        sentencepiece.SentencePieceTrainer.train(
            input=list(map(str, texts)),
            model_prefix=str(self.folder / "pieces"),
            model_type="bpe",
            vocab_size=setting.vocab_size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            minloglevel=2,
        )
        pieces = sentencepiece.SentencePieceProcessor(str(self.folder / "pieces.model"))
        # A batch is filled by each pair's longer side; a target has a start and an end token.
        pairs = zip(*(pieces.encode(read_lines(text)) for text in texts), strict=True)
        tokens = epochs * sum(max(len(source), len(target) + 2) for source, target in pairs)
        steps = max(round(tokens / BATCH_TOKENS / REPORT_STEPS), 2) * REPORT_STEPS
        config = _config(contest, setting, steps)
        (self.folder / "eole.yaml").write_text(json.dumps(config))
        self._run("build_vocab -config eole.yaml -n_sample -1")
        log, memory_mb = self._run("train -config eole.yaml")
        sizes, seconds = zip(*(map(int, row) for row in _REPORT.findall(log)), strict=True)
        # The first report includes reading the data.
        speed = REPORT_STEPS * sum(sizes[1:]) / max(seconds[-1] - seconds[0], 1)
        return Trained(seconds[-1], speed, memory_mb)

    def translate(self, source: Path) -> float:
        """The seconds from start to end of the process."""
        started = time.monotonic()
        self._run(
            f"predict -model_path model -src {shlex.quote(str(source))} -output output.txt "
            "-beam_size 4 -batch_size 64 -batch_type sents -self_attn_backend pytorch"
        )
        return time.monotonic() - started

    def bleu(self) -> float:
        self.translate(self.contest.file("test", self.contest.source))
        scorer = Scorer([read_lines(self.contest.file("test", self.contest.target))])
        return scorer.bleu(read_lines(self.folder / "output.txt"))

    def _run(self, arguments: str) -> tuple[str, int]:
        """Its output, and its peak memory in MB."""
        log = self.folder / f"{arguments.split()[0]}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                [self.program, *shlex.split(arguments)],
                cwd=self.folder,
                env=os.environ | {"OMP_NUM_THREADS": str(self.cores)},
                stdout=output,
                stderr=output,
            )
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit(f"Eole failed; see {log}.")
        return log.read_text(), usage.ru_maxrss * 1024 // 10**6


def _model(shape: Architecture) -> dict[str, Any]:
    shared = {"hidden_size": shape.width, "share_embeddings": True}
    shared |= {"share_decoder_embeddings": True}
    if shape.cell:
        return shared | {
            "architecture": "rnn",
            "layers": shape.encoder_layers,
            "embeddings": {"word_vec_size": shape.width},
            "encoder": {"encoder_type": "brnn", "rnn_type": "LSTM"},
            "decoder": {"decoder_type": "rnn", "rnn_type": "LSTM", "global_attention": "general"},
        }
    return shared | {
        "architecture": "transformer",
        "encoder": {"layers": shape.encoder_layers},
        "decoder": {"layers": shape.decoder_layers},
        "transformer_ff": shape.feed_forward,
        "heads": shape.heads,
        "embeddings": {"word_vec_size": shape.width, "position_encoding_type": "Rotary"},
        "rope_config": {"rotary_interleave": False},
    }


def _config(contest: Contest, setting: Setting, steps: int) -> dict[str, Any]:
    return {
        "seed": 1,
        "data": {
            name: {
                "path_src": str(contest.file(part, contest.source)),
                "path_tgt": str(contest.file(part, contest.target)),
            }
            for name, part in (("corpus", "train"), ("valid", "valid"))
        },
        "transforms": ["sentencepiece"],
        "transforms_configs": {
            "sentencepiece": {f"{side}_subword_model": "pieces.model" for side in ("src", "tgt")}
        },
        "save_data": "prepared",
        "src_vocab": "vocab.txt",
        "src_vocab_size": setting.vocab_size,
        "share_vocab": True,
        "vocab_size_multiple": 8,
        "report_every": REPORT_STEPS,
        "model": _model(setting.shape),
        "training": {
            "model_path": "model",
            **dict.fromkeys(["train_steps", "valid_steps", "save_checkpoint_steps"], steps),
            **dict.fromkeys(["batch_type", "normalization"], "tokens"),
            **dict.fromkeys(["batch_size", "valid_batch_size"], BATCH_TOKENS),
            "bucket_size": 30_000,
            "num_workers": 0,
            "optim": "adamw",
            "adam_beta2": 0.98,
            "learning_rate": setting.rate,
            "warmup_steps": min(300, steps // 4),
            "decay_method": "cosine",
            "max_grad_norm": 0,
            "param_init_method": "xavier_uniform",
            "label_smoothing": 0.1,
            "dropout": [setting.dropout],
            "attention_dropout": [0.0],
            "compute_dtype": "bf16",
            "use_amp": True,
            "self_attn_backend": "pytorch",
        },
    }
