"""Faster equivalents of three stock operations: attention, dropout and linear layers."""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AttentionInterface

PACKED_ATTENTION = "speechlens_packed"


def dropout(values: Tensor, probability: float) -> Tensor:
    """Stock dropout on a CPU draws a 64-bit number for each value; 16 bits are plenty."""
    if probability == 0:
        return values
    if values.device.type != "cpu":
        return functional.dropout(values, probability)
    draws = torch.empty((values.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    bits = draws.view(torch.int16)[: values.numel()].view(values.shape)
    kept = bits >= round(probability * 2**16) - 2**15
    return values * kept.to(values.dtype) / (1 - probability)


class _Dropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        return dropout(input, self.p) if self.training else input


def use_fast_dropout(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Dropout):
                setattr(parent, name, _Dropout(child.p).train(child.training))


def _attend(query: Tensor, key: Tensor, value: Tensor, scale: float, drop: float) -> Tensor:
    # On a CPU the fused kernel has no dropout, and in bf16 it is slower than two products.
    if query.device.type != "cpu" or (drop == 0 and query.dtype == torch.float32):
        return functional.scaled_dot_product_attention(
            query, key, value, dropout_p=drop, scale=scale
        )
    # oneDNN compiles and keeps a kernel for each length it meets, so lengths are rounded up.
    length = query.shape[2]
    padding = (0, 0, 0, -length % 16)
    queries, keys, values = (
        functional.pad(part, padding).flatten(0, 1) for part in (query, key, value)
    )
    ignore_padding = functional.pad(query.new_zeros(length), padding[2:], value=-torch.inf)
    scores = torch.baddbmm(ignore_padding, queries, keys.mT, alpha=scale)
    attended = dropout(torch.softmax(scores, dim=-1), drop) @ values
    return attended[:, :length].unflatten(0, query.shape[:2])


def _packed_attention(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    lengths: list[int],
    scaling: float,
    dropout: float = 0.0,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attention within each of several windows laid end to end, so nothing is padded."""
    # Each input is (1, heads, tokens, head width).
    windows = zip(*(part.split(lengths, dim=2) for part in (query, key, value)), strict=True)
    attended = [_attend(q, k, v, scaling, dropout).transpose(1, 2) for q, k, v in windows]
    return torch.cat(attended, dim=1), None


AttentionInterface.register(PACKED_ATTENTION, _packed_attention)


class _PrepackedLinear(nn.Module):
    """A linear layer whose weights are laid out once for oneDNN, with GELU fused if asked."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype, gelu: bool) -> None:
        super().__init__()
        self.dtype = dtype
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach().to(dtype))
        self.offset = None if linear.bias is None else linear.bias.detach().to(dtype)
        # The operator's activation, its scalars and its algorithm ("none" is the exact GELU).
        self.activation: tuple[str, list[float], str]
        self.activation = ("gelu", [], "none") if gelu else ("none", [], "")

    def forward(self, values: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(
            values.to(self.dtype), self.packed, self.offset, *self.activation
        )


def copy_structure(network: nn.Module) -> nn.Module:
    """New modules around the same weights."""
    return copy.deepcopy(network, {id(weight): weight for weight in network.parameters()})


def prepacked(network: nn.Module, dtype: torch.dtype, activation: str | None) -> nn.Module:
    """A copy for inference whose matrix products run in `dtype`. Sums and norms stay in fp32."""
    network = copy_structure(network).eval()
    for parent in list(network.modules()):
        fuse = activation == "gelu" and hasattr(parent, "intermediate_act_fn")
        for name, child in list(parent.named_children()):
            if isinstance(child, nn.Linear):
                setattr(parent, name, _PrepackedLinear(child, dtype, gelu=fuse))
        if fuse:
            parent.intermediate_act_fn = nn.Identity()
    return network
