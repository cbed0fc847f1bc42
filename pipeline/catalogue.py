"""Building the models that a run can name."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from speechlens.errors import UserError
from speechlens.models.base import Model, StoredModel
from speechlens.models.tabular import TabularModel
from speechlens.settings import LISTENERS, Settings

# A stored run's record of the pretrained parts that a model was built on.
Pins = Mapping[str, str]


def _transformer(settings: Settings, pins: Pins) -> StoredModel:
    from speechlens.models.encoder import Encoder
    from speechlens.models.finetune import FineTuning
    from speechlens.models.probe import Probing

    recipe = Probing if settings.recipe == "probe" else FineTuning
    return recipe(Encoder(settings.encoder, pins.get("encoder_revision") or None), settings)


def _bert(settings: Settings, pins: Pins) -> StoredModel:
    from speechlens.models.encoder import Encoder
    from speechlens.models.narrative import NarrativeModel

    return NarrativeModel(Encoder(settings.bert_encoder, pins.get("encoder_revision") or None))


def _classical(settings: Settings, pins: Pins) -> StoredModel:
    from speechlens.models.ensemble import Ensemble
    from speechlens.pipeline.measures.classical import MEASURES, measure_transcripts
    from speechlens.pipeline.spacy_pipeline import tagger_identity

    assert settings.tagger
    describe = partial(measure_transcripts, tagger=settings.tagger)
    return TabularModel(describe, Ensemble(), MEASURES, tagger_identity(settings.tagger))


def _acoustic(settings: Settings, pins: Pins) -> StoredModel:
    from speechlens.models.shallow import Logistic
    from speechlens.pipeline.measures import acoustic
    from speechlens.pipeline.spacy_pipeline import tagger_identity

    assert settings.tagger
    identity = tagger_identity(settings.tagger)
    if settings.acoustic_unit == "participant":
        describe = partial(acoustic.sample_rows, tagger=settings.tagger)
        return TabularModel(describe, Logistic(), acoustic.SAMPLE_MEASURES, identity)
    from speechlens.models.deep import DeepNetwork

    describe = partial(acoustic.vowel_rows, tagger=settings.tagger)
    return TabularModel(
        describe, DeepNetwork(), acoustic.VOWEL_MEASURES, identity, scored_by_row=True
    )


_BUILDERS: dict[str, Callable[[Settings, Pins], StoredModel]] = {
    "transformer": _transformer,
    "classical": _classical,
    "bert": _bert,
    "acoustic": _acoustic,
}
# Models whose measures depend on where sentences end.
NEED_SENTENCES = {"classical"}


def build_model(name: str, settings: Settings, pins: Pins | None = None) -> StoredModel:
    model = _BUILDERS[name](settings, pins or {})
    if pins and pins != model.pretrained:
        raise UserError(
            f"The encoder or tagger of the {name} model has changed since this run was made. "
            "Restore the original, or run the study again."
        )
    return model


def companions_of(name: str, model: StoredModel) -> dict[str, Model]:
    """Other learners on the same measures, which its paper sets beside a model."""
    from speechlens.models.shallow import companions

    if name not in LISTENERS or not isinstance(model, TabularModel):
        return {}
    return {f"{name}-{kind}": replace(model, learner=own) for kind, own in companions().items()}
