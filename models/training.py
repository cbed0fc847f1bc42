"""The gradient descent that both transformer recipes use."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from speechlens.models.base import Rows
from speechlens.models.encoder import Encoder
from speechlens.progress import progress_bar
from speechlens.settings import Settings

BatchLogits = Callable[[Sequence[Any]], Tensor]


class Recipe:
    """A way of training an encoder."""

    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        self.encoder = encoder
        self.settings = settings
        self.pretrained = encoder.identity

    def with_epochs(self, epochs: int) -> Self:
        return type(self)(self.encoder, self.settings.model_copy(update={"epochs": epochs}))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch, and give a calling program its own CPU generator back afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


def train(
    trainable: nn.Module,
    logits_of: BatchLogits,
    rows: Rows[Any],
    *,
    watch: Rows[Any] | None,
    settings: Settings,
    encoder: Encoder,
) -> int:
    """Train with Adam and return the epoch kept: the last, or the best on `watch`."""
    trainable.requires_grad_(True)
    optimiser = torch.optim.Adam(trainable.parameters(), lr=settings.learning_rate, fused=True)
    labels = torch.tensor(rows.labels, device=encoder.device)
    weights = torch.tensor(rows.weights / rows.weights.mean(), dtype=torch.float32)
    weights = weights.to(encoder.device)
    best_epoch, best_score, best_state = settings.epochs, (-1.0, 0.0), None
    steps = settings.epochs * -(-len(labels) // settings.batch_size)
    with progress_bar("Training", steps, "step", leave=False) as bar:
        for epoch in range(1, settings.epochs + 1):
            trainable.train()
            for batch in torch.randperm(len(labels)).split(settings.batch_size):
                with encoder.autocast(encoder.use_bf16):
                    logits = logits_of([rows.features[index] for index in batch.tolist()])
                losses = functional.cross_entropy(logits.float(), labels[batch], reduction="none")
                (losses * weights[batch]).mean().backward()
                optimiser.step()
                optimiser.zero_grad()
                bar.update()
            trainable.eval()
            if watch is not None and (score := _score(logits_of, watch, encoder)) > best_score:
                best_epoch, best_score = epoch, score
                best_state = {name: value.clone() for name, value in trainable.state_dict().items()}
    if best_state is not None:
        trainable.load_state_dict(best_state)
    trainable.requires_grad_(False)
    return best_epoch


def _score(logits_of: BatchLogits, watch: Rows[Any], encoder: Encoder) -> tuple[float, float]:
    """The paper's order: higher accuracy, then lower loss."""
    with torch.no_grad(), encoder.autocast(encoder.use_bf16):
        logits = torch.cat([logits_of([features]) for features in watch.features]).float().cpu()
    labels = torch.tensor(watch.labels)
    accuracy = (logits.argmax(dim=1) == labels).float().mean().item()
    return accuracy, -functional.cross_entropy(logits, labels).item()


def arrays_of(module: nn.Module, prefix: str) -> dict[str, Any]:
    return {f"{prefix}.{name}": value.cpu().numpy() for name, value in module.state_dict().items()}


def restore(module: nn.Module, prefix: str, arrays: dict[str, Any]) -> None:
    names = module.state_dict()
    module.load_state_dict({name: torch.from_numpy(arrays[f"{prefix}.{name}"]) for name in names})
