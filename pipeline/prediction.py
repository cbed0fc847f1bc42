"""A run's final model applied to new transcripts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from speechlens.models.base import Floats, Saved, WordClassifier
from speechlens.pipeline.catalogue import build_model
from speechlens.pipeline.cohort_tables import labelled_samples
from speechlens.pipeline.explain.explanation import explain
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.notices import SYNTHETIC
from speechlens.pipeline.tagging import tag_transcripts
from speechlens.records import Transcript

if TYPE_CHECKING:
    from speechlens.pipeline.results import Run

_WEIGHT_COLUMNS = ["word", "pos", "count", "weight", "stderr"]
# With two labels, 40% to 60% is inconclusive.
_CLEAR_LEAD = 0.2
_TEXTS_AT_ONCE = 1000


@dataclass(frozen=True)
class Prediction:
    """`weights` are toward `predicted`, strongest first, and start from `baseline`."""

    status: Literal["ok", "inconclusive", "refused"]
    warnings: list[str]
    predicted: str | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    transcript: Transcript | None = field(default=None, repr=False)
    tags: list[str] = field(default_factory=list, repr=False)
    weights: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=_WEIGHT_COLUMNS), repr=False
    )
    baseline: float | None = None
    scale: str | None = None
    fidelity: dict[str, float] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        leaning = f"Inconclusive, leaning to {self.predicted}"
        verdicts = {"ok": f"Predicted: {self.predicted}", "inconclusive": leaning}
        return verdicts.get(self.status, "Refused")

    def to_dict(self) -> dict[str, Any]:
        weights = self.weights.astype(object).where(self.weights.notna(), None)
        return {
            "status": self.status,
            "predicted": self.predicted,
            "probabilities": self.probabilities,
            "weights": weights.to_dict("records"),
            "baseline": self.baseline,
            "scale": self.scale,
            "fidelity": self.fidelity,
            "warnings": self.warnings,
        }


class Predictor:
    def __init__(self, run: "Run", name: str) -> None:
        self._manifest = run.manifest
        self.model = build_model(name, run.settings, run.manifest.pretrained)
        self.classifier = self.model.load(Saved.read(run.folder.model_path(name)))
        self._seen = {sample.transcript.words for sample in labelled_samples(run.samples)}
        self._shortest = min(map(len, self._seen))

    def probabilities(self, transcripts: Iterable[Transcript]) -> Floats:
        features = iter(self.model.featurise(transcripts))
        batches = iter(lambda: list(islice(features, _TEXTS_AT_ONCE)), [])
        nothing = np.empty((0, len(self._manifest.classes)))
        return np.concatenate([nothing, *map(self.classifier.predict, batches)])

    def predict(self, transcript: Transcript) -> Prediction:
        """The exact model's answer, without an explanation."""
        warnings = [SYNTHETIC] if self._manifest.synthetic else []
        if 2 * len(transcript.words) < self._shortest:
            reason = (
                f"This sample has {len(transcript.words)} words, under half of the cohort's "
                f"shortest ({self._shortest}). The model has seen nothing like it."
            )
            return Prediction("refused", [reason, *warnings], transcript=transcript)
        if transcript.words in self._seen:
            warnings.append("The model was trained on this transcript, so it is overconfident.")
        probabilities = self.probabilities([transcript])[0]
        runner_up, best = np.sort(probabilities)[-2:]
        classes = self._manifest.classes
        return Prediction(
            "ok" if best - runner_up >= _CLEAR_LEAD else "inconclusive",
            warnings,
            classes[probabilities.argmax()],
            dict(zip(classes, probabilities.tolist(), strict=True)),
            transcript,
        )

    def explained(self, prediction: Prediction, *, seed: int | None = None) -> Prediction:
        """The prediction with its weights, by the run's explainer (`fast` if it had none)."""
        settings, classes = self._manifest.settings, self._manifest.classes
        if prediction.predicted is None or prediction.transcript is None:
            return prediction
        assert isinstance(self.classifier, WordClassifier)
        tags = next(tag_transcripts([prediction.transcript], settings.tagger))
        explanation = explain(
            self.classifier,
            TermText(prediction.transcript.words, tags),
            explainer="fast" if settings.explainer == "none" else settings.explainer,
            n_calls=settings.lime_samples,
            seed=settings.seed if seed is None else seed,
        )
        weights = explanation.weights(classes)
        weights = weights.loc[weights["toward"] == prediction.predicted, _WEIGHT_COLUMNS]
        return replace(
            prediction,
            tags=tags,
            weights=weights.sort_values("weight", key=abs, ascending=False, ignore_index=True),
            baseline=float(explanation.surrogate.intercepts[classes.index(prediction.predicted)]),
            scale=explanation.surrogate.scale,
            fidelity=explanation.fidelity,
        )
