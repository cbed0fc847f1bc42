"""The usual way to do each job with transformers, on the same weights as ours."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import softmax
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from speechlens.models.base import Floats, Words
from speechlens.models.hardware import best_device
from speechlens.models.probe import Probe, upper_half
from speechlens.settings import Settings

ENCODER = Settings().encoder


class StockClassifier:
    """A probe's function in torch fp32 with padded batches of 32, for up to 512 tokens.

    Longer texts are cut into equal windows, as ours are.
    """

    def __init__(self, probe: Probe) -> None:
        self.probe = probe
        self.network = AutoModel.from_pretrained(ENCODER).eval().to(best_device())

    @torch.inference_mode()
    def probabilities(self, texts: Sequence[Words]) -> Floats:
        encoder = self.probe.encoder
        vectors = np.zeros((len(texts), encoder.width))
        windows = [
            (row, window)
            for row, words in enumerate(texts)
            for window in encoder.windows(encoder.tokenise(words))
        ]
        for start in range(0, len(windows), 32):
            batch = windows[start : start + 32]
            rows = [torch.from_numpy(window.ids) for _, window in batch]
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=1)
            ids = ids.to(best_device())
            output = self.network(ids, attention_mask=ids != 1, output_hidden_states=True)
            states = upper_half(list(output.hidden_states)).cpu().numpy()
            for (row, window), state in zip(batch, states, strict=True):
                vectors[row] += window.shares() @ state[: len(window.ids)] / max(1, window.n_words)
        probe = self.probe
        return softmax(probe.head(vectors) + probe.ngram_head(probe.ngrams.of_texts(texts)), axis=1)


class StockTrainer:
    """The paper's recipe as a plain fp32 loop."""

    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        self.network = AutoModelForSequenceClassification.from_pretrained(ENCODER).to(best_device())
        self.optimiser = torch.optim.AdamW(self.network.parameters(), lr=5e-5, fused=True)

    def seconds_a_step(self, texts: Sequence[Words], labels: Sequence[int]) -> float:
        self.network.train()
        began = time.perf_counter()
        for start in range(0, len(texts), 6):
            batch = [" ".join(words) for words in texts[start : start + 6]]
            inputs = self.tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            inputs["labels"] = torch.tensor(labels[start : start + 6])
            loss = self.network(**inputs.to(best_device())).loss
            loss.backward()
            self.optimiser.step()
            self.optimiser.zero_grad()
            loss.item()  # waits for a GPU
        return (time.perf_counter() - began) / (len(texts) / 6)
