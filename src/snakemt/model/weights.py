"""Networks, new or from stored weights."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from snakemt.config.presets import Architecture, Tables
from snakemt.model.description import VOCABULARY_KEY, WEIGHTS_FILE, Description, damaged
from snakemt.model.network import Network
from snakemt.model.recurrent import Recurrent
from snakemt.model.transformer import Transformer


def new_network(shape: Architecture, tables: Tables) -> Network:
    return (Recurrent if shape.cell else Transformer)(shape, tables)


def with_weights(description: Description, weights: dict[str, Tensor]) -> Network:
    """A network that shares these tensors."""
    with torch.device("meta"):
        model = new_network(description.architecture, description.tables)
    model.load_state_dict(weights, assign=True)
    return model.requires_grad_(False)


def load_model(folder: Path, description: Description) -> Network:
    description.check_weights(folder)
    try:
        return with_weights(description, load_file(folder / WEIGHTS_FILE))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise damaged(folder / WEIGHTS_FILE, error) from None


def save_tensors(tensors: dict[str, Tensor], path: Path, vocab_digest: str = "") -> None:
    try:
        save_file(tensors, path, {VOCABULARY_KEY: vocab_digest} if vocab_digest else None)
    except SafetensorError as error:
        raise OSError(str(error)) from None
    # safetensors makes files that only their owner can read.
    path.chmod(path.parent.stat().st_mode & 0o666)
