"""A network from stored weights."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from snakemt.model.description import WEIGHTS_FILE, Description, damaged
from snakemt.model.transformer import Transformer


def with_weights(description: Description, weights: dict[str, Tensor]) -> Transformer:
    """A network that shares these tensors."""
    with torch.device("meta"):
        model = Transformer(description.architecture, description.vocab_size)
    model.load_state_dict(weights, assign=True)
    return model.requires_grad_(False)


def load_model(folder: Path, description: Description, device: torch.device) -> Transformer:
    try:
        return with_weights(description, load_file(folder / WEIGHTS_FILE)).to(device)
    except (OSError, SafetensorError, RuntimeError) as error:
        raise damaged(folder / WEIGHTS_FILE, error) from None
