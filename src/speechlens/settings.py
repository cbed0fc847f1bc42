"""A run's settings. A protocol is only a preset of them."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from speechlens.errors import UserError

MAX_LIME_SAMPLES = 50_000


class Settings(BaseModel):
    """The defaults are the `standard` protocol. docs/commands.md describes each setting."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    models: Annotated[tuple[Literal["transformer"], ...], Field(min_length=1)] = ("transformer",)
    protocol: Literal["standard", "paper"] = "standard"
    seed: int = 0
    labels: tuple[str, ...] | None = None
    positive: str | None = None

    folds: Annotated[int, Field(ge=2)] | Literal["loo"] = 10
    repeats: Annotated[int, Field(ge=1, le=100)] = 3

    encoder: str = "distilbert/distilroberta-base"
    recipe: Literal["probe", "fine-tune"] = "probe"
    epochs: Annotated[int, Field(ge=0, le=1000)] = 0
    batch_size: Annotated[int, Field(ge=1)] = 6
    learning_rate: Annotated[float, Field(gt=0)] = 1e-5
    epoch_choice: Literal["last", "held-out"] = "last"

    tagger: str = "en_core_web_lg"
    explainer: Literal["fast", "eli5", "lime", "none"] = "fast"
    lime_samples: Annotated[int, Field(ge=10, le=MAX_LIME_SAMPLES)] | None = None
    explained_repeat: Literal["first", "best"] = "first"
    picks: Annotated[int, Field(ge=1)] = 2
    map_space: Literal["untuned", "tuned"] = "untuned"
    umap: bool = True

    @field_validator("models", "labels", mode="before")
    @classmethod
    def _as_distinct_names(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = [name.strip() for name in value.split(",")]
        return tuple(dict.fromkeys(map(str, value))) if isinstance(value, list | tuple) else value

    @field_validator("encoder", "tagger", mode="before")
    @classmethod
    def _pin_folder(cls, value: Any) -> Any:
        # A relative path would mean something else when the run is opened from another folder.
        is_folder = isinstance(value, str | Path) and Path(value).is_dir()
        return str(Path(value).resolve()) if is_folder else value


_PAPER = {
    "repeats": 10,
    "recipe": "fine-tune",
    "epochs": 16,
    "learning_rate": 5e-5,
    "epoch_choice": "held-out",
    "explained_repeat": "best",
    "map_space": "tuned",
}


def resolve_settings(config: str | Path | None = None, **options: Any) -> Settings:
    """The protocol's preset, overridden by a TOML file, overridden by options that are not None."""
    chosen = _read_toml(Path(config)) if config else {}
    chosen |= {name: value for name, value in options.items() if value is not None}
    if "model" in chosen:
        chosen["models"] = chosen.pop("model")
    preset = _PAPER if chosen.get("protocol") == "paper" else {}
    try:
        settings = Settings.model_validate(preset | chosen)
    except ValidationError as error:
        problems = [f"Setting '{item['loc'][0]}': {item['msg']}." for item in error.errors()]
        raise UserError("\n".join(problems)) from None
    if settings.recipe == "fine-tune" and settings.epochs == 0:
        raise UserError("The fine-tune recipe needs --epochs of 1 or more.")
    # Leave-one-out has one possible split, so a preset's repeats would redo the same folds.
    if settings.folds == "loo" and "repeats" not in chosen:
        return settings.model_copy(update={"repeats": 1})
    return settings


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"{path}: cannot be read as a TOML file ({error}).") from None
    return {name.replace("-", "_"): value for name, value in table.items()}
