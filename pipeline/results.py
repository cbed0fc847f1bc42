"""An opened run. Its tables need no neural library; predicting loads them on first use."""

import threading
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pyarrow import ArrowException

from speechlens.errors import UserError
from speechlens.records import Cohort, Hearing, Transcript
from speechlens.settings import COMBINED
from speechlens.store import Manifest, RunFolder

if TYPE_CHECKING:
    from speechlens.models.base import Floats
    from speechlens.pipeline.likeness import Likeness
    from speechlens.pipeline.prediction import Combination, Prediction, Predictor


class Run:
    """Each table is an attribute: `run.metrics`, `run.weights`. `run.tables` has them all."""

    def __init__(self, path: str | Path) -> None:
        self.folder = RunFolder(Path(path).resolve())
        self.manifest = RunFolder(path).read_manifest()
        if not self.manifest.complete:
            raise UserError(f"{path} is unfinished. Repeat its `speechlens run` command to resume.")
        self.classes = self.manifest.classes
        self.settings = self.manifest.settings
        self._tables: dict[str, pd.DataFrame] = {}
        self._predictors: dict[str, Predictor] = {}
        self._loading = threading.Lock()
        self._whole = self

    def __repr__(self) -> str:
        return f"Run({str(self.folder.path)!r})"

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name == "manifest" or name not in self.manifest.tables:
            raise AttributeError(f"This run has no table or attribute {name!r}.")
        if name not in self._tables:
            path = self.folder.table_path(name)
            try:
                self._tables[name] = pd.read_parquet(path, page_checksum_verification=True)
            except (ArrowException, OSError, ValueError):
                raise UserError(f"{path} is damaged or missing. Restore a backup.") from None
        # Copy-on-write makes this free, and keeps a caller's edits out of the run.
        return self._tables[name].copy(deep=False)

    @property
    def tagger(self) -> str | None:
        """Where to load it from. A narrowed view's settings hide the server's folders."""
        return self._whole.settings.tagger

    def has(self, table: str) -> bool:
        return table in self.manifest.tables

    def narrowed(self, manifest: Manifest, tables: dict[str, pd.DataFrame]) -> "Run":
        """A view with only these tables. It predicts with this run's loaded models, if at all."""
        view = Run(self.folder.path)
        view.manifest, view.settings, view._tables, view._whole = (
            manifest,
            manifest.settings,
            tables,
            self,
        )
        return view

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in self.manifest.tables}

    @property
    def models(self) -> list[str]:
        """Those that were asked for and, if there are several, their combination."""
        return [*self.settings.models, *[COMBINED] * (len(self.settings.models) > 1)]

    def hearing(self, sample_id: str) -> Hearing | None:
        """A sample's recording as it was analysed, if it has one."""
        from speechlens.pipeline.audio.hearing import read_hearing

        key = self.samples.set_index("sample_id").loc[sample_id, "recording"]
        return read_hearing(self.folder.recording_path(key)) if pd.notna(key) else None

    def predictor(self, model: str | None = None) -> "Predictor | Combination":
        """The final model, loaded once. The default is the run's first."""
        from speechlens.pipeline.prediction import Combination

        name = model or self.models[0]
        if name not in self.models:
            raise UserError(f"This run has no '{name}' model: {', '.join(self.models)}.")
        if name == COMBINED:
            return Combination(list(map(self.single_predictor, self.settings.models)))
        return self.single_predictor(name)

    def single_predictor(self, name: str) -> "Predictor":
        from speechlens.pipeline.prediction import Predictor

        self._need_models()
        whole = self._whole
        with whole._loading:
            if name not in whole._predictors:
                whole._predictors[name] = Predictor(whole, name)
        return whole._predictors[name]

    def _need_models(self) -> None:
        if not self.manifest.has_models:
            raise UserError(
                "This is a shareable copy, with no model. Ask for one made with --model-only."
            )

    @cached_property
    def likeness(self) -> "Likeness":
        from speechlens.pipeline.likeness import Likeness

        self._need_models()
        path = self.folder.likeness_path
        try:
            return Likeness.model_validate_json(path.read_bytes())
        except (ValueError, OSError):
            raise UserError(f"{path} is damaged or missing. Restore a backup.") from None

    def model_for(self, transcript: Transcript) -> str:
        """The run's first model that can take this kind of sample."""
        fit = (name for name in self.settings.models if not self.likeness.unfit(name, transcript))
        return next(fit, self.models[0])

    def predict_proba(self, texts: Iterable[str], model: str | None = None) -> "Floats":
        """Probabilities, (texts, classes), for any texts at all. Fit for eli5, lime and SHAP."""
        from speechlens.pipeline.reading.transcript import read_any_text

        texts = [texts] if isinstance(texts, str) else texts
        predictor = self.predictor(model or self.model_for(Transcript(())))
        return predictor.probabilities(read_any_text(str(text)) for text in texts)

    def explain(
        self,
        sample: str | Path | Transcript,
        *,
        model: str | None = None,
        seed: int | None = None,
        transcript: Path | None = None,
        **options: Any,
    ) -> "Prediction":
        """The final model's prediction, and what moved it. A `str` is text; a `Path` is a file.

        `transcript` goes with a recording. `options` are those of `ReadOptions`.
        """
        from speechlens.pipeline.reading.entries import ReadOptions
        from speechlens.pipeline.reading.recording import read_sample
        from speechlens.pipeline.reading.transcript import read_text

        if isinstance(sample, Path):
            sample = read_sample(sample, ReadOptions(**options), transcript and Path(transcript))
        elif isinstance(sample, str):
            sample = read_text(sample, **options)
        predictor = self.predictor(model or self.model_for(sample))
        return predictor.explained(predictor.predict(sample), seed=seed)

    def evaluate(self, cohort: Cohort | pd.DataFrame | str | Path) -> dict[str, pd.DataFrame]:
        """Score the final models and the baselines on participants that the run has not seen."""
        from speechlens.pipeline.evaluation import evaluate
        from speechlens.pipeline.reading.cohort import read_cohort

        return evaluate(self, cohort if isinstance(cohort, Cohort) else read_cohort(cohort))


def open_run(path: str | Path) -> Run:
    return Run(path)
