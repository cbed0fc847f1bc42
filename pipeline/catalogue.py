"""The models that a run can name. This is the only place that tells them apart by name."""

from collections.abc import Mapping

from speechlens.errors import UserError
from speechlens.models.base import StoredModel
from speechlens.settings import Settings


def build_model(
    name: str, settings: Settings, pretrained: Mapping[str, str] | None = None
) -> StoredModel:
    """`pretrained` is a stored run's record of the weights that it was built on."""
    from speechlens.models.encoder import Encoder
    from speechlens.models.finetune import FineTuning
    from speechlens.models.probe import Probing

    encoder = Encoder(settings.encoder, (pretrained or {}).get("encoder_revision") or None)
    if pretrained and pretrained["encoder_weights"] != encoder.identity["encoder_weights"]:
        raise UserError(
            f"The encoder '{settings.encoder}' has changed since this run was made. "
            "Restore the original, or run the study again."
        )
    return (
        Probing(encoder, settings) if settings.recipe == "probe" else FineTuning(encoder, settings)
    )
