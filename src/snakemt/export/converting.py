"""A model folder as a CTranslate2 model."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2 import specs
from safetensors.numpy import load_file

from snakemt.model.description import WEIGHTS_FILE, Description
from snakemt.vocab.vocabulary import END, START, UNKNOWN


def convert(model: Path, destination: Path, quantisation: str) -> None:
    description = Description.load(model)
    description.check_weights(model)
    vocabularies, shape = description.vocabularies(model), description.architecture
    weights = load_file(model / WEIGHTS_FILE)
    rotary = {"num_heads": shape.heads, "rotary_dim": 0, "rotary_interleave": False}
    encoder = specs.TransformerEncoderSpec(shape.encoder_layers, **rotary)
    decoder = specs.TransformerDecoderSpec(shape.decoder_layers, **rotary)

    def norm(spec: Any, name: str) -> None:
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def linears(targets: list[Any], name: str, *groups: list[str]) -> None:
        for spec, parts in zip(targets, groups, strict=True):
            spec.weight = np.concatenate([weights[f"{name}.{part}.weight"] for part in parts])

    for side, name in (encoder, "encoder"), (decoder, "decoder"):
        norm(side.layer_norm, f"{name}_norm")
        for index, layer in enumerate(side.layer):
            at = f"{name}.{index}"
            norm(layer.self_attention.layer_norm, f"{at}.own.norm")
            linears(layer.self_attention.linear, f"{at}.own", ["query", "key", "value"], ["output"])
            norm(layer.ffn.layer_norm, f"{at}.norm")
            linears([layer.ffn.linear_0, layer.ffn.linear_1], at, ["expand"], ["contract"])
            if side is decoder:
                norm(layer.attention.layer_norm, f"{at}.cross.norm")
                groups = ["query"], ["key", "value"], ["output"]
                linears(layer.attention.linear, f"{at}.cross", *groups)
    encoder.embeddings[0].weight = weights["embedding"]
    for tied in decoder.embeddings, decoder.projection:
        tied.weight = weights.get("target_embedding", weights["embedding"])

    spec, pieces = specs.TransformerSpec(encoder, decoder), vocabularies.target.pieces
    spec.register_source_vocabulary(vocabularies.source.pieces)
    spec.register_target_vocabulary(pieces)
    spec.config.unk_token, spec.config.eos_token = pieces[UNKNOWN], pieces[END]
    spec.config.bos_token = spec.config.decoder_start_token = pieces[START]
    spec.config.add_source_eos = True
    spec.validate()
    spec.optimize(quantization=quantisation)
    destination.mkdir(exist_ok=True)
    spec.save(str(destination))
    vocabularies.save(destination)
    replace(description, exported=True).save(destination)
