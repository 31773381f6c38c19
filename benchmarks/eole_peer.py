"""Eole on Multi30k en-de, with the best setting found for two CPU cores."""

import gzip
import json
import os
import re
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import sentencepiece
from harness import MULTI30K_PARTS

from snakemt.files import read_lines
from snakemt.scoring.metrics import Scorer

STEPS_PER_EPOCH, REPORT_STEPS, VOCAB_SIZE = 500, 100, 8000
_REPORT = re.compile(r"bsz: *\d+/ *(\d+)/ *\d+; *\d+/ *\d+ tok/s; *(\d+) sec")
# As the `rnn` preset.
_RECURRENT = {
    "architecture": "rnn",
    "layers": 1,
    "hidden_size": 256,
    "embeddings": {"word_vec_size": 256},
    "encoder": {"encoder_type": "brnn", "rnn_type": "LSTM"},
    "decoder": {"decoder_type": "rnn", "rnn_type": "LSTM", "global_attention": "general"},
    **dict.fromkeys(["share_embeddings", "share_decoder_embeddings"], True),
}


@dataclass(frozen=True)
class Eole:
    program: Path
    folder: Path
    cores: int

    def train(
        self, data: Path, epochs: float, recurrent: bool = False, vocab_size: int = VOCAB_SIZE
    ) -> tuple[float, float]:
        """The seconds in the training loop, and its target tokens a second."""
        for part in MULTI30K_PARTS:
            for side in "en", "de":
                packed = data / "multi30k" / f"{part}.{side}.gz"
                (self.folder / f"{part}.{side}").write_bytes(gzip.decompress(packed.read_bytes()))
        sentencepiece.SentencePieceTrainer.train(
            input=[str(self.folder / "train.en"), str(self.folder / "train.de")],
            model_prefix=str(self.folder / "pieces"),
            model_type="bpe",
            vocab_size=vocab_size,
            character_coverage=1.0,
            minloglevel=2,
        )
        config = _config(round(epochs * STEPS_PER_EPOCH)) | {"src_vocab_size": vocab_size}
        config |= {"model": _RECURRENT} if recurrent else {}
        (self.folder / "eole.yaml").write_text(json.dumps(config))
        self._run("build_vocab -config eole.yaml -n_sample -1")
        reports = _REPORT.findall(self._run("train -config eole.yaml"))
        seconds = float(reports[-1][1])
        return seconds, REPORT_STEPS * sum(int(tokens) for tokens, _ in reports) / seconds

    def translate(self, source: Path) -> float:
        """The seconds from start to end of the process."""
        started = time.monotonic()
        self._run(
            f"predict -model_path model -src {shlex.quote(str(source))} -output output.de "
            "-beam_size 4 -batch_size 64 -batch_type sents -self_attn_backend pytorch"
        )
        return time.monotonic() - started

    def test(self) -> float:
        """The BLEU on test 2016."""
        self.translate(self.folder / f"{MULTI30K_PARTS[2]}.en")
        scorer = Scorer([read_lines(self.folder / f"{MULTI30K_PARTS[2]}.de")])
        return scorer.bleu(read_lines(self.folder / "output.de"))

    def _run(self, arguments: str) -> str:
        log = self.folder / f"{arguments.split()[0]}.log"
        with log.open("wb") as output:
            subprocess.run(
                [self.program, *shlex.split(arguments)],
                cwd=self.folder,
                env=os.environ | {"OMP_NUM_THREADS": str(self.cores)},
                stdout=output,
                stderr=output,
                check=True,
            )
        return log.read_text()


def _config(steps: int) -> dict[str, object]:
    return {
        "seed": 1,
        "data": {
            name: {"path_src": f"{part}.en", "path_tgt": f"{part}.de"}
            for name, part in (("corpus", "train"), ("valid", "val"))
        },
        "transforms": ["sentencepiece"],
        "transforms_configs": {
            "sentencepiece": {f"{side}_subword_model": "pieces.model" for side in ("src", "tgt")}
        },
        "save_data": "prepared",
        "src_vocab": "vocab.txt",
        "share_vocab": True,
        "vocab_size_multiple": 8,
        "report_every": REPORT_STEPS,
        "model": {
            "architecture": "transformer",
            "layers": 3,
            "hidden_size": 256,
            "transformer_ff": 1024,
            "heads": 4,
            "embeddings": {"word_vec_size": 256, "position_encoding_type": "Rotary"},
            "rope_config": {"rotary_interleave": False},
            **dict.fromkeys(["share_embeddings", "share_decoder_embeddings"], True),
        },
        "training": {
            "model_path": "model",
            **dict.fromkeys(["train_steps", "valid_steps", "save_checkpoint_steps"], steps),
            **dict.fromkeys(["batch_type", "normalization"], "tokens"),
            **dict.fromkeys(["batch_size", "valid_batch_size"], 1024),
            "bucket_size": 30_000,
            "num_workers": 0,
            "optim": "adamw",
            "adam_beta2": 0.98,
            "learning_rate": 0.0015,
            "warmup_steps": 300,
            "decay_method": "cosine",
            "max_grad_norm": 0,
            "param_init_method": "xavier_uniform",
            "label_smoothing": 0.1,
            "dropout": [0.1],
            "attention_dropout": [0.0],
            "compute_dtype": "bf16",
            "use_amp": True,
            "self_attn_backend": "pytorch",
        },
    }
