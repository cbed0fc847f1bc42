"""Loading a pretrained encoder from a folder, the local cache or the Hugging Face hub."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from transformers import AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from speechlens.errors import UserError
from speechlens.progress import notify

Loaded = TypeVar("Loaded")
LOADING_ERRORS = (OSError, ValueError, RuntimeError, SafetensorError)


@dataclass(frozen=True)
class Pretrained:
    network: Any
    tokenizer: Any
    revision: str
    fingerprint: str


def cache_first(name: str, load: Callable[[bool], Loaded]) -> Loaded:
    """`load` takes `local_files_only`. A cached model must never cause a request."""
    # Even from the cache, transformers would otherwise ask the hub to convert older weights.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        return load(True)
    except OSError:
        if Path(name).is_absolute():
            raise
        notify(f"Downloading {name} (once)...")
        return load(False)


def load_pretrained(name: str, revision: str | None = None) -> Pretrained:
    try:
        network, tokenizer = cache_first(name, partial(_load, name, revision))
    except LOADING_ERRORS as error:
        raise UserError(
            f"The encoder '{name}' could not be loaded. Give --encoder a model's folder, or its "
            f"name on the Hugging Face hub while online. ({str(error).splitlines()[0]})"
        ) from None
    if tokenizer.cls_token_id is None or tokenizer.sep_token_id is None:
        raise UserError(f"'{name}' is not a text encoder like BERT or RoBERTa.")
    return Pretrained(network, tokenizer, revision or _cached_revision(name), _fingerprint(network))


def _load(name: str, revision: str | None, local_files_only: bool) -> tuple[Any, Any]:
    source = {"revision": revision, "local_files_only": local_files_only}
    network, report = AutoModel.from_pretrained(
        name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True, **source
    )
    # transformers makes up whatever is missing: random weights, or an empty vocabulary.
    if any(not key.startswith("pooler.") for key in report["missing_keys"]):
        raise ValueError("Some of its weights are missing.")
    # Unused, and filled with random numbers when the checkpoint has none.
    network.pooler = None
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **source)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise OSError("Its tokenizer's files are missing.")
    return network.eval().requires_grad_(False), tokenizer


def _cached_revision(name: str) -> str:
    """The hub commit, so that a run finds the same weights after the model's authors update it."""
    config = None if Path(name).is_dir() else try_to_load_from_cache(name, "config.json")
    return Path(config).parent.name if isinstance(config, str) else ""


def _fingerprint(network: torch.nn.Module) -> str:
    """A hash of a few hundred values from each weight matrix: any retraining changes them all."""
    hasher = hashlib.sha256()
    for weight in network.parameters():
        values = weight.detach().flatten()
        hasher.update(values[:: max(1, len(values) // 257)].numpy().tobytes())
    return hasher.hexdigest()[:16]
