"""The models that a run can name. This is the only place that tells them apart by name."""

from collections.abc import Callable, Mapping
from functools import partial

from speechlens.errors import UserError
from speechlens.models.base import StoredModel
from speechlens.settings import Settings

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
    from speechlens.models.tabular import TabularModel
    from speechlens.pipeline.measures.classical import MEASURES, measure_transcripts
    from speechlens.pipeline.spacy_pipeline import tagger_identity

    assert settings.tagger
    describe = partial(measure_transcripts, tagger=settings.tagger)
    return TabularModel(describe, Ensemble(), MEASURES, tagger_identity(settings.tagger))


_BUILDERS: dict[str, Callable[[Settings, Pins], StoredModel]] = {
    "transformer": _transformer,
    "classical": _classical,
    "bert": _bert,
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
