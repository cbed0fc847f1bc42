"""Speech recognition with wav2vec 2.0, on this computer.

It spells what it hears, frame by frame, with no language model. So it keeps repeats, fragments and
non-words and is silent in silence, where Whisper tidies the first and fills the second.
"""

from functools import cache
from typing import Any

import torch
from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

from speechlens.errors import UserError
from speechlens.models.base import Floats
from speechlens.models.hardware import best_device
from speechlens.models.pretrained import LOADING_ERRORS, cache_first
from speechlens.words import split_words

RECOGNISER = "facebook/wav2vec2-base-960h"


@cache
def _load() -> tuple[Any, Any]:
    def load(local: bool) -> tuple[Any, Any]:
        network: Any = Wav2Vec2ForCTC.from_pretrained(RECOGNISER, local_files_only=local)
        processor = Wav2Vec2Processor.from_pretrained(RECOGNISER, local_files_only=local)
        return network.eval().to(best_device()), processor

    try:
        return cache_first(RECOGNISER, load)
    except LOADING_ERRORS:
        raise UserError(
            f"The recogniser {RECOGNISER} could not be loaded. Go online, or give a transcript."
        ) from None


def recognise(samples: Floats, rate: int) -> list[str]:
    """The words in some seconds of sound."""
    network, processor = _load()
    values = processor(samples, sampling_rate=rate, return_tensors="pt").input_values
    with torch.inference_mode():
        letters = network(values.to(network.device)).logits[0].argmax(dim=1)
    return split_words(processor.decode(letters.tolist()).replace("<unk>", ""))
