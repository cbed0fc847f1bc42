"""The acoustic paper's network: 8 layers of 350 ReLU units, under Keras's defaults for RMSprop."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from speechlens.models.base import Floats
from speechlens.models.tabular import Arrays

_WIDTHS = [350] * 8
_BATCH = 32
_ROWS_AT_ONCE = 4096


def _logits(layers: list[tuple[Tensor, Tensor]], rows: Tensor) -> Tensor:
    for weight, bias in layers[:-1]:
        rows = functional.linear(rows, weight, bias).relu()
    return functional.linear(rows, *layers[-1])


@dataclass(frozen=True)
class DeepNetwork:
    """Every fit starts afresh. As in the paper, each vowel counts alike."""

    epochs: int = 30

    def fit(self, values: Floats, targets: Floats, weights: Floats, seed: int) -> Arrays:
        generator = torch.Generator().manual_seed(seed)
        layers = []
        for fan_in, fan_out in pairwise([values.shape[1], *_WIDTHS, targets.shape[1]]):
            weight = torch.nn.init.xavier_uniform_(
                torch.empty(fan_out, fan_in), generator=generator
            )
            layers.append((weight.requires_grad_(), torch.zeros(fan_out, requires_grad=True)))
        parameters = [part for layer in layers for part in layer]
        optimiser = torch.optim.RMSprop(parameters, lr=1e-3, alpha=0.9, eps=1e-7, foreach=True)
        rows, labels = torch.tensor(values), torch.tensor(targets.argmax(axis=1))
        for _ in range(self.epochs):
            for batch in torch.randperm(len(rows), generator=generator).split(_BATCH):
                optimiser.zero_grad()
                functional.cross_entropy(_logits(layers, rows[batch]), labels[batch]).backward()
                optimiser.step()
                # The mean squares of dead units decay into denormals, which CPUs are slow at.
                squares = [state["square_avg"] for state in optimiser.state.values()]
                torch._foreach_clamp_min_(squares, 1e-30)
        return {str(number): part.detach().numpy() for number, part in enumerate(parameters)}

    def probabilities(self, fitted: Arrays, values: Floats) -> Floats:
        parts = [torch.tensor(fitted[str(number)]) for number in range(len(fitted))]
        layers = list(zip(parts[::2], parts[1::2], strict=True))
        blocks = torch.tensor(values).split(_ROWS_AT_ONCE)
        return torch.cat([_logits(layers, rows).softmax(dim=1) for rows in blocks]).numpy()
