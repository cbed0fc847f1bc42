"""A run's final model applied to new transcripts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from speechlens.models.base import Floats, Saved, WordClassifier
from speechlens.models.tabular import TabularClassifier, TabularModel
from speechlens.pipeline.catalogue import NEED_SENTENCES, build_model
from speechlens.pipeline.cohort_tables import labelled_samples
from speechlens.pipeline.explain.contributions import contributions
from speechlens.pipeline.explain.explanation import explain
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.likeness import Likeness
from speechlens.pipeline.notices import SYNTHETIC
from speechlens.pipeline.parsing import tag_transcripts
from speechlens.records import Transcript
from speechlens.seeds import derive_seed

if TYPE_CHECKING:
    from speechlens.pipeline.results import Run

_WEIGHT_COLUMNS = ["word", "pos", "count", "weight", "stderr"]
# With two labels, 40% to 60% is inconclusive.
_CLEAR_LEAD = 0.2
_TEXTS_AT_ONCE = 1000


@dataclass(frozen=True)
class Prediction:
    """A model of words explains itself in `weights`, and a model of measures in `measures`.

    Both are toward `predicted`, strongest first, and start from `baseline`.
    """

    status: Literal["ok", "inconclusive", "refused"]
    warnings: list[str]
    predicted: str | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    transcript: Transcript | None = field(default=None, repr=False)
    tags: list[str] = field(default_factory=list, repr=False)
    weights: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=_WEIGHT_COLUMNS), repr=False
    )
    measures: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)
    baseline: float | None = None
    scale: str | None = None
    fidelity: dict[str, float] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        leaning = f"Inconclusive, leaning to {self.predicted}"
        verdicts = {"ok": f"Predicted: {self.predicted}", "inconclusive": leaning}
        return verdicts.get(self.status, "Refused")

    def to_dict(self) -> dict[str, Any]:
        return {
            "status": self.status,
            "predicted": self.predicted,
            "probabilities": self.probabilities,
            "weights": _records(self.weights),
            "measures": _records(self.measures),
            "baseline": self.baseline,
            "scale": self.scale,
            "fidelity": self.fidelity,
            "warnings": self.warnings,
        }


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


class Predictor:
    def __init__(self, run: "Run", name: str) -> None:
        self.name = name
        self._manifest = run.manifest
        self.model = build_model(name, run.settings, run.manifest.pretrained[name])
        self.classifier = self.model.load(Saved.read(run.folder.model_path(name)))
        samples = labelled_samples(run.samples)
        self._seen = {sample.transcript.words for sample in samples}
        self._likeness = Likeness(samples, run.settings.language)

    def probabilities(self, transcripts: Iterable[Transcript]) -> Floats:
        features = iter(self.model.featurise(transcripts))
        batches = iter(lambda: list(islice(features, _TEXTS_AT_ONCE)), [])
        nothing = np.empty((0, len(self._manifest.classes)))
        return np.concatenate([nothing, *map(self.classifier.predict, batches)])

    def predict(self, transcript: Transcript) -> Prediction:
        """The exact model's answer, without an explanation."""
        warnings = [SYNTHETIC] if self._manifest.synthetic else []
        if reason := self._likeness.objection(transcript, self.name in NEED_SENTENCES):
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
        settings, transcript = self._manifest.settings, prediction.transcript
        if prediction.predicted is None or transcript is None:
            return prediction
        seed = settings.seed if seed is None else seed
        if isinstance(self.model, TabularModel):
            if self.model.measures:
                return self._by_measures(prediction, transcript, self.model, seed)
            # LIME on the ensemble takes minutes, so it too is on request.
            if self.name not in settings.lime_models:
                note = "This model is explained only in a run made with --explainer fast."
                return replace(prediction, warnings=[*prediction.warnings, note])
        return self._by_words(prediction, transcript, seed)

    def _by_measures(
        self, prediction: Prediction, transcript: Transcript, model: TabularModel, seed: int
    ) -> Prediction:
        assert isinstance(self.classifier, TabularClassifier)
        measures, baseline = contributions(
            self.classifier,
            next(iter(model.featurise([transcript]))),
            model.measures,
            toward=self._manifest.classes.index(str(prediction.predicted)),
            seed=derive_seed(seed, "orders"),
        )
        return replace(prediction, measures=measures, baseline=baseline, scale="probability")

    def _by_words(self, prediction: Prediction, transcript: Transcript, seed: int) -> Prediction:
        assert isinstance(self.classifier, WordClassifier)
        settings, classes = self._manifest.settings, self._manifest.classes
        tags = next(tag_transcripts([transcript], settings.tagger))
        explanation = explain(
            self.classifier,
            TermText(transcript.words, tags),
            explainer="fast" if settings.explainer == "none" else settings.explainer,
            n_calls=settings.lime_samples,
            seed=seed,
        )
        weights = explanation.weights(classes)
        weights = weights.loc[weights["toward"] == prediction.predicted, _WEIGHT_COLUMNS]
        toward = classes.index(str(prediction.predicted))
        return replace(
            prediction,
            tags=tags,
            weights=weights.sort_values("weight", key=abs, ascending=False, ignore_index=True),
            baseline=float(explanation.surrogate.intercepts[toward]),
            scale=explanation.surrogate.scale,
            fidelity=explanation.fidelity,
        )
