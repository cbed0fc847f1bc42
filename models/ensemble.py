"""The pathology paper's classifier: 100 tiny networks and a vote, trained as one.

Each is scikit-learn's MLPClassifier with three hidden units and its defaults: Glorot's starting
values, 200 full-batch Adam steps at 0.001, an L2 penalty of 0.0001, and one output for two classes.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from speechlens.models.base import Floats
from speechlens.models.tabular import Arrays

_HIDDEN = 3
_STEPS = 200
_LEARNING_RATE = 1e-3
_PENALTY = 1e-4
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Ensemble:
    size: int = 100

    def fit(self, values: Floats, targets: Floats, weights: Floats, seed: int) -> Arrays:
        n_outputs = targets.shape[1] if targets.shape[1] > 2 else 1
        rng = np.random.default_rng(seed)
        start = {}
        for name, fan_in, fan_out in (
            ("in", values.shape[1], _HIDDEN),
            ("out", _HIDDEN, n_outputs),
        ):
            bound = np.sqrt(6 / (fan_in + fan_out))
            start[name] = rng.uniform(-bound, bound, (self.size, fan_out, fan_in))
            start[f"{name}_bias"] = rng.uniform(-bound, bound, (self.size, fan_out, 1))
        return train(start, values, targets, weights)

    def probabilities(self, fitted: Arrays, values: Floats) -> Floats:
        """Shares of the vote. The mean probability is one more vote, which settles ties."""
        networks = {name: torch.tensor(array) for name, array in fitted.items()}
        shares = []
        for rows in torch.tensor(values).split(_ROWS_AT_ONCE):
            outputs = _forward(networks, rows)[1]
            if outputs.shape[1] == 1:
                outputs = torch.cat([1 - outputs, outputs], dim=1)
            is_best = outputs == outputs.amax(dim=1, keepdim=True)
            votes = (is_best / is_best.sum(dim=1, keepdim=True)).sum(dim=0)
            shares.append((votes + outputs.mean(dim=0)).T / (len(outputs) + 1))
        return torch.cat(shares).numpy()


def _forward(networks: dict[str, Tensor], rows: Tensor) -> tuple[Tensor, Tensor]:
    """Hidden units and probabilities, each (networks, units, rows): rows last vectorises best."""
    hidden = (networks["in"] @ rows.T).add_(networks["in_bias"]).relu_()
    logits = torch.baddbmm(networks["out_bias"], networks["out"], hidden)
    return hidden, logits.softmax(dim=1) if logits.shape[1] > 1 else logits.sigmoid_()


def train(start: Arrays, values: Floats, targets: Floats, weights: Floats) -> Arrays:
    """Gradients are written out, because at this size autograd costs more than the arithmetic."""
    networks = {name: torch.tensor(array, dtype=torch.float32) for name, array in start.items()}
    rows = torch.tensor(values, dtype=torch.float32)
    wanted = torch.tensor(targets.T[-networks["out"].shape[1] :], dtype=torch.float32)
    shares = torch.tensor(weights / weights.sum(), dtype=torch.float32)
    groups = [
        {"params": [networks["in"], networks["out"]], "weight_decay": _PENALTY / weights.sum()},
        {"params": [networks["in_bias"], networks["out_bias"]]},
    ]
    optimiser = torch.optim.Adam(groups, lr=_LEARNING_RATE, fused=True)
    for _ in range(_STEPS):
        hidden, outputs = _forward(networks, rows)
        errors = outputs.sub_(wanted).mul_(shares)
        hidden_errors = (networks["out"].mT @ errors).mul_(hidden.sign())
        networks["out"].grad = errors @ hidden.mT
        networks["out_bias"].grad = errors.sum(dim=2, keepdim=True)
        networks["in"].grad = hidden_errors @ rows
        networks["in_bias"].grad = hidden_errors.sum(dim=2, keepdim=True)
        optimiser.step()
    return {name: value.numpy() for name, value in networks.items()}
