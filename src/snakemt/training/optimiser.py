"""Muon for the hidden matrices and AdamW for the rest, on fp32 master weights."""

from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn

from snakemt.training.scaling import LossScaler

MUON_MOMENTUM = 0.9
ADAM_BETAS = (0.9, 0.98)
# Each is a minimax fit to 1 over what the last leaves. They take 0.007 to 1 into 0.59 to 1.41.
NEWTON_SCHULZ = [(7.238, -19.62, 13.787), (4.058, -3.458, 0.764), (2.954, -2.159, 0.454)]
STACK_ELEMENTS = 2**22  # bounds the temporary memory of one update
ADAM_RATE_BESIDE_MUON = 2.0
COUNTED_RATE_BESIDE_MUON = 0.4  # for embeddings that have less to learn


class Optimiser:
    """Owns a model's weights. The model is left with views of a copy in `dtype`."""

    decides_on_device = False  # also on a CPU, where reading a number costs nothing

    def __init__(
        self,
        model: nn.Module,
        dtype: torch.dtype,
        kind: str,
        weight_decay: float,
        clip_norm: float,
        frozen: dict[str, Tensor] | None = None,
        counted_embeddings: bool = False,
    ) -> None:
        """`frozen` has, by parameter, the rows that must never change."""
        self.scaler = LossScaler()
        self._weight_decay, self._clip_norm = weight_decay, clip_norm
        self._norm_factor = self._table_factor = ADAM_RATE_BESIDE_MUON if kind == "muon" else 1.0
        if kind == "muon" and counted_embeddings:
            self._table_factor = COUNTED_RATE_BESIDE_MUON
        named = sorted(model.named_parameters(), key=lambda item: _family(*item))
        self._parameters = dict(named)
        self.master = torch.cat([parameter.detach().flatten() for _, parameter in named])
        self._working = self.master.to(dtype)
        self.gradient = torch.zeros_like(self.master)
        self._gradients = list(self.by_name(self.gradient).values())
        self._has_gradient = False
        self._momentum = torch.zeros_like(self.master)
        self._stacks = _stacks(named)
        self._variances = {
            span.start: torch.zeros_like(self.master[span])
            for span, (is_hidden, _) in self._stacks
            if not (is_hidden and kind == "muon")
        }
        self._updates = 0
        for name, view in self.by_name(self._working).items():
            self._parameters[name].data = view
        self._frozen = [
            (table, rows.to(table.device), table[rows])
            for name, rows in (frozen or {}).items()
            for table in (self.by_name(self.master)[name], self._parameters[name].data)
        ]

    def by_name(self, flat: Tensor) -> dict[str, Tensor]:
        """Views of a flat tensor, named and shaped as the model's parameters."""
        parts = flat.split([parameter.numel() for parameter in self._parameters.values()])
        pairs = zip(self._parameters.items(), parts, strict=True)
        return {name: part.view(parameter.shape) for (name, parameter), part in pairs}

    def accumulate(self) -> None:
        """Take the gradients of a backward pass, adding them up in fp32."""
        found: list[Any] = [parameter.grad for parameter in self._parameters.values()]
        (torch._foreach_add_ if self._has_gradient else torch._foreach_copy_)(
            self._gradients, found
        )
        self.discard_gradients()
        self._has_gradient = True

    def discard_gradients(self) -> None:
        self._has_gradient = False
        for parameter in self._parameters.values():
            parameter.grad = None

    def gradient_norm(self) -> Tensor:
        return torch.stack([part @ part for part in self.gradient.split(2**30)]).sum().sqrt()

    def step(self, rate: float, norm: Tensor) -> None:
        """Update the weights, or change nothing if the gradient's norm is not finite.

        The device decides which, so the host need not wait for it. Call `observe` afterwards.
        """
        self._has_gradient, scale = False, self.scaler.scale
        go: Any = norm.isfinite().float()
        divisor: Any = (norm / self._clip_norm).clamp(min=scale) if self._clip_norm else scale
        if not norm.is_cpu or self.decides_on_device:
            self.gradient.mul_(go / divisor).nan_to_num_(0, 0, 0)
        elif not (go := go.item()):
            return
        elif divisor != 1:
            self.gradient.div_(divisor)
        for span, (_, shape) in self._stacks:
            weights = self.master[span]
            if len(shape) == 2:
                weights.mul_(1 - go * rate * self._weight_decay)
            if span.start in self._variances:
                factor = self._table_factor if len(shape) == 2 else self._norm_factor
                self._adam(span, rate * factor, go)
            else:
                self._muon(span, shape, rate, go)
            self._working[span] = weights
        for table, rows, values in self._frozen:
            table.index_copy_(0, rows, values)

    def observe(self, applied: bool) -> None:
        self._updates += applied
        self.scaler.observe(applied)

    def state_dict(self) -> dict[str, Tensor]:
        return {
            "momentum": self._momentum,
            "variance": torch.cat(list(self._variances.values())),
            "updates": torch.tensor(self._updates),
            "loss_scale": torch.tensor([self.scaler.scale, self.scaler.good_steps]),
        }

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self._momentum.copy_(state["momentum"])
        variances = list(self._variances.values())
        parts = state["variance"].split([len(variance) for variance in variances])
        for variance, part in zip(variances, parts, strict=True):
            variance.copy_(part)
        self._updates = int(state["updates"])
        self.scaler.restore(float(state["loss_scale"][0]), int(state["loss_scale"][1]))

    def load_weights(self, weights: dict[str, Tensor]) -> None:
        for name, view in self.by_name(self.master).items():
            view.copy_(weights[name])
        self._working.copy_(self.master)

    def _adam(self, span: slice, rate: float, go: Any) -> None:
        (first, second), updates = ADAM_BETAS, self._updates + 1
        gradient, variance = self.gradient[span], self._variances[span.start]
        momentum = self._momentum[span].lerp_(gradient, go * (1 - first))
        variance.lerp_(gradient.mul_(gradient), go * (1 - second))
        correction = (1 - second**updates) ** 0.5
        spread = torch.sqrt(variance, out=gradient).add_(1e-9 * correction / go)
        size = rate * correction / (1 - first**updates)
        self.master[span].addcdiv_(momentum, spread, value=-size)

    def _muon(self, span: slice, shape: tuple[int, ...], rate: float, go: Any) -> None:
        gradient = self.gradient[span]
        momentum = self._momentum[span].lerp_(gradient, go * (1 - MUON_MOMENTUM))
        ahead = gradient.lerp_(momentum, MUON_MOMENTUM).view(-1, *shape)
        # fp16 has too little range for this.
        dtype = torch.bfloat16 if self._working.dtype == torch.bfloat16 else torch.float32
        gradient.copy_(_orthogonalise(ahead.to(dtype), go).flatten())
        # Scaled to the size of an AdamW update, so that one rate serves both.
        self.master[span].add_(gradient, alpha=-rate * 0.2 * max(shape) ** 0.5)


def _orthogonalise(x: Tensor, size: Any = 1) -> Tensor:
    """Push the singular values of a stack of matrices towards `size`, which is 1 or 0."""
    wide = x.shape[1] <= x.shape[2]
    for index, (a, b, c) in enumerate(NEWTON_SCHULZ):
        gram = x @ x.mT if wide else x.mT @ x
        if index == 0:
            # The Gram matrix bounds the largest singular value more tightly than x's own norm.
            bound = gram.float().norm(dim=(1, 2), keepdim=True).mul_(1.02).add_(1e-18)
            gram.mul_(bound.reciprocal().to(x.dtype))
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        if index == 0:
            factor.mul_((size * bound.rsqrt()).to(x.dtype))
        x = factor @ x if wide else x @ factor
    return x


Family = tuple[bool, tuple[int, ...]]


def _family(name: str, parameter: Tensor) -> Family:
    """Whether a parameter is a hidden matrix, and its shape."""
    return parameter.dim() == 2 and "embedding" not in name, tuple(parameter.shape)


def _stacks(named: list[tuple[str, nn.Parameter]]) -> list[tuple[slice, Family]]:
    """Spans of the flat weights that hold parameters of one family, to be updated together."""
    stacks, start = [], 0
    for family, members in groupby(named, key=lambda item: _family(*item)):
        sizes = [parameter.numel() for _, parameter in members]
        end = start + sum(sizes)
        stride = max(STACK_ELEMENTS // sizes[0], 1) * sizes[0]
        stacks += [(slice(at, min(at + stride, end)), family) for at in range(start, end, stride)]
        start = end
    return stacks
