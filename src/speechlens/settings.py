"""A run's settings. A protocol is only a preset of them."""

import tomllib
from collections.abc import Container
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from speechlens.errors import UserError
from speechlens.words import language_code

MAX_LIME_SAMPLES = 50_000
ENGLISH_TAGGER = "en_core_web_lg"
ModelName = Literal["transformer", "classical", "bert", "acoustic"]
MODEL_NAMES = get_args(ModelName)
# The models that read a recording. The others read words.
LISTENERS = frozenset({"acoustic"})
COMBINED = "combined"
# No word or subgroup of fewer participants enters a model or anything else that can be shared.
FEWEST_TO_SHARE = 5


class Settings(BaseModel):
    """The defaults are the `standard` protocol. docs/commands.md describes each setting."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    models: Annotated[tuple[ModelName, ...], Field(min_length=1)] = ("transformer",)
    protocol: Literal["standard", "paper"] = "standard"
    seed: int = 0
    labels: tuple[str, ...] | None = None
    positive: str | None = None
    language: Annotated[str, Field(pattern=r"^[a-z]{2,3}$")] = "en"

    folds: Annotated[int, Field(ge=2)] | Literal["loo"] = 10
    repeats: Annotated[int, Field(ge=1, le=100)] = 3

    encoder: str = "distilbert/distilroberta-base"
    bert_encoder: str = "google-bert/bert-base-uncased"
    recipe: Literal["probe", "fine-tune"] = "probe"
    epochs: Annotated[int, Field(ge=0, le=1000)] = 0
    batch_size: Annotated[int, Field(ge=1)] = 6
    learning_rate: Annotated[float, Field(gt=0)] = 1e-5
    epoch_choice: Literal["last", "held-out"] = "last"

    acoustic_unit: Literal["participant", "vowel"] = "participant"

    tagger: str | None = ENGLISH_TAGGER
    explainer: Literal["fast", "eli5", "lime", "none"] = "fast"
    explain_bert: bool = False
    lime_samples: Annotated[int, Field(ge=10, le=MAX_LIME_SAMPLES)] | None = None
    explained_repeat: Literal["first", "best"] = "first"
    picks: Annotated[int, Field(ge=1)] = 2
    map_space: Literal["untuned", "tuned"] = "untuned"
    umap: bool = True

    importance_interval: Literal["participants", "shuffles"] = "participants"
    comparison: Literal["two-sided", "one-sided"] = "two-sided"

    @property
    def lime_models(self) -> list[str]:
        wanted = {"transformer", "bert"} if self.explain_bert else {"transformer"}
        return [name for name in self.models if name in wanted and self.explainer != "none"]

    @field_validator("language", mode="before")
    @classmethod
    def _without_region(cls, value: Any) -> Any:
        return language_code(value) if isinstance(value, str) else value

    @field_validator("models", "labels", mode="before")
    @classmethod
    def _as_distinct_names(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = [name.strip() for name in value.split(",")]
        return tuple(dict.fromkeys(map(str, value))) if isinstance(value, list | tuple) else value

    @field_validator("encoder", "bert_encoder", "tagger", mode="before")
    @classmethod
    def _pin_folder(cls, value: Any) -> Any:
        # A relative path would mean something else when the run is opened from another folder.
        is_folder = isinstance(value, str | Path) and Path(value).is_dir()
        return str(Path(value).resolve()) if is_folder else value


_PAPER = {
    "recipe": "fine-tune",
    "epochs": 16,
    "learning_rate": 5e-5,
    "epoch_choice": "held-out",
    "explained_repeat": "best",
    "map_space": "tuned",
    "importance_interval": "shuffles",
    "comparison": "one-sided",
    "acoustic_unit": "vowel",
}
# Each paper split its cohort in its own way. A run's first model decides.
_SPLITS: dict[tuple[str, str], dict[str, Any]] = {
    ("paper", "transformer"): {"repeats": 10},
    ("paper", "classical"): {"folds": "loo"},
    ("paper", "bert"): {"folds": "loo"},
    ("paper", "acoustic"): {"folds": 8, "repeats": 1},
}
_ENCODER_OF = {"transformer": "encoder", "bert": "bert_encoder"}


def resolve_settings(config: str | Path | None = None, **options: Any) -> Settings:
    """The protocol's preset, overridden by a TOML file, overridden by options that are not None."""
    chosen = read_toml(Path(config)) if config else {}
    chosen |= {name: value for name, value in options.items() if value is not None}
    if "model" in chosen:
        chosen["models"] = chosen.pop("model")
    asked = _validate(chosen)
    preset = dict(_PAPER) if asked.protocol == "paper" else {}
    preset |= _SPLITS.get((asked.protocol, asked.models[0]), {})
    # Leave-one-out has one possible split, so repeats would redo the same folds.
    if (preset | chosen).get("folds") == "loo":
        preset["repeats"] = 1
    if "encoder" in chosen:
        preset["bert_encoder"] = asked.encoder
    if "explainer" in chosen and "bert" in asked.models:
        preset["explain_bert"] = asked.explainer != "none"
    if asked.language != "en":
        _check_other_language(asked, given=(preset | chosen).keys())
        preset["tagger"] = None
    settings = _validate(preset | chosen)
    if settings.recipe == "fine-tune" and settings.epochs == 0:
        raise UserError("The fine-tune recipe needs --epochs of 1 or more.")
    return settings


def _validate(values: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = [f"Setting '{item['loc'][0]}': {item['msg']}." for item in error.errors()]
        raise UserError("\n".join(problems)) from None


def _check_other_language(settings: Settings, given: Container[str]) -> None:
    for model in settings.models:
        if model not in _ENCODER_OF:
            raise UserError(f"The {model} model is for English only. Use transformer or bert.")
        if _ENCODER_OF[model] not in given:
            raise UserError(
                f"The {model} model's usual encoder knows only English. Give --encoder one for "
                f"'{settings.language}', such as google-bert/bert-base-multilingual-cased."
            )


def read_toml(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise UserError(f"{path}: cannot be read as a TOML file ({error}).") from None
    return {name.replace("-", "_"): value for name, value in table.items()}
