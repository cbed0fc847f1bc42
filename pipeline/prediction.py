"""A run's final model applied to new transcripts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from speechlens.errors import UserError
from speechlens.models.base import Floats, Saved, WordClassifier
from speechlens.models.tabular import TabularClassifier, TabularModel
from speechlens.pipeline.audio.hearing import heard
from speechlens.pipeline.catalogue import NEED_SENTENCES, build_model
from speechlens.pipeline.explain.contributions import contributions
from speechlens.pipeline.explain.explanation import explain
from speechlens.pipeline.explain.masks import TermText
from speechlens.pipeline.notices import MACHINE_MADE, SYNTHETIC
from speechlens.pipeline.parsing import tag_transcripts
from speechlens.records import Transcript, Utterance
from speechlens.seeds import derive_seed
from speechlens.settings import COMBINED, LISTENERS
from speechlens.words import split_words

if TYPE_CHECKING:
    from speechlens.pipeline.results import Run

_WEIGHT_COLUMNS = ["word", "pos", "count", "weight", "stderr"]
# With two labels, 40% to 60% is inconclusive.
_CLEAR_LEAD = 0.2
_TEXTS_AT_ONCE = 1000
_COPIED = 0.6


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
    model: str | None = None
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
            "model": self.model,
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


def _phrases(words: Sequence[str]) -> set[int]:
    return set(map(hash, zip(*(words[start:] for start in range(5)), strict=False)))


def _decided(
    model: str,
    probabilities: Floats,
    classes: list[str],
    transcript: Transcript,
    warnings: list[str],
) -> Prediction:
    runner_up, best = np.sort(probabilities)[-2:]
    return Prediction(
        "ok" if best - runner_up >= _CLEAR_LEAD else "inconclusive",
        warnings,
        classes[probabilities.argmax()],
        dict(zip(classes, probabilities.tolist(), strict=True)),
        transcript,
        model,
    )


@dataclass(frozen=True)
class Combination:
    """The mean of a run's models. It refuses whatever one of them does."""

    members: list["Predictor"]

    def warm_up(self) -> None:
        for member in self.members:
            member.warm_up()

    def probabilities(self, transcripts: Iterable[Transcript]) -> Floats:
        listed = list(transcripts)
        return np.mean([member.probabilities(listed) for member in self.members], axis=0)

    def predict(self, transcript: Transcript) -> Prediction:
        answers = [member.predict(transcript) for member in self.members]
        if refused := [answer for answer in answers if answer.status == "refused"]:
            return refused[0]
        means = pd.DataFrame(answer.probabilities for answer in answers).mean()
        warnings = list(dict.fromkeys(note for answer in answers for note in answer.warnings))
        assert answers[0].transcript
        return _decided(
            COMBINED, means.to_numpy(), list(means.index), answers[0].transcript, warnings
        )

    def explained(self, prediction: Prediction, *, seed: int | None = None) -> Prediction:
        note = "The combined model has no explanation of its own. Ask each of its models."
        return replace(prediction, warnings=[*prediction.warnings, note])


class Predictor:
    def __init__(self, run: "Run", name: str) -> None:
        self.name = name
        self._manifest = run.manifest
        self.model = build_model(name, run.settings, run.manifest.pretrained[name])
        self.classifier = self.model.load(Saved.read(run.folder.model_path(name)))
        self._listens = name in LISTENERS
        self._likeness = run.likeness
        trained = run.samples.dropna(subset="label") if run.has("samples") else None
        self._seen = set() if trained is None else set(trained["identity"])
        texts = [] if trained is None or self._listens else trained["text"]
        self._seen_phrases = [_phrases(split_words(text)) for text in texts]

    def warm_up(self) -> None:
        """Do the loading that the first sample would otherwise wait for."""
        greeting = Transcript((Utterance("Hello there."),))
        list(tag_transcripts([greeting], self._manifest.settings.tagger))
        self._likeness.familiarity(greeting)
        if not self._listens:
            self.probabilities([greeting])

    def _has_seen(self, transcript: Transcript) -> bool:
        """A copy with a few words changed counts too."""
        phrases = _phrases(transcript.words)
        return transcript.identity in self._seen or any(
            len(phrases & seen) > _COPIED * len(phrases) for seen in self._seen_phrases
        )

    def probabilities(self, transcripts: Iterable[Transcript]) -> Floats:
        if self._listens:
            transcripts = list(transcripts)
            if not all(transcript.recording for transcript in transcripts):
                raise UserError("The acoustic model needs a recording, not a text.")
        features = iter(self.model.featurise(transcripts))
        batches = iter(lambda: list(islice(features, _TEXTS_AT_ONCE)), [])
        nothing = np.empty((0, len(self._manifest.classes)))
        return np.concatenate([nothing, *map(self.classifier.predict, batches)])

    def predict(self, transcript: Transcript) -> Prediction:
        """The exact model's answer, without an explanation."""
        warnings = [SYNTHETIC] if self._manifest.synthetic else []
        try:
            transcript = self._ready(transcript)
        except UserError as error:
            return Prediction("refused", [str(error), *warnings], transcript=transcript)
        if self._has_seen(transcript):
            warnings.append("The model was trained on this sample, so it is overconfident.")
        warnings += [MACHINE_MADE] * transcript.machine_made
        probabilities = self.probabilities([transcript])[0]
        return _decided(self.name, probabilities, self._manifest.classes, transcript, warnings)

    def _ready(self, transcript: Transcript) -> Transcript:
        if reason := self._likeness.unfit(self.name, transcript):
            raise UserError(reason)
        if self._listens or not transcript.words:
            transcript = heard(transcript)
        if not self._listens:
            transcript = replace(transcript, recording=None)
        if reason := self._likeness.objection(transcript, self.name in NEED_SENTENCES):
            raise UserError(reason)
        return transcript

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
