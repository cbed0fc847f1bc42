"""An opened run. Its tables need no neural library; predicting loads them on first use."""

import threading
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd
from pyarrow import ArrowException

from speechlens.errors import UserError
from speechlens.records import Cohort, Transcript
from speechlens.store import RunFolder

if TYPE_CHECKING:
    from speechlens.models.base import Floats
    from speechlens.pipeline.prediction import Prediction, Predictor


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

    def __repr__(self) -> str:
        return f"Run({str(self.folder.path)!r})"

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name == "manifest" or name not in self.manifest.tables:
            raise AttributeError(f"This run has no table or attribute {name!r}.")
        if name not in self._tables:
            path = self.folder.table_path(name)
            try:
                self._tables[name] = pd.read_parquet(path)
            except (ArrowException, OSError):
                raise UserError(f"{path} is damaged or missing. Restore a backup.") from None
        # Copy-on-write makes this free, and keeps a caller's edits out of the run.
        return self._tables[name].copy(deep=False)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in self.manifest.tables}

    def predictor(self, model: str | None = None) -> "Predictor":
        """The final model, loaded once. The default is the run's first."""
        from speechlens.pipeline.prediction import Predictor

        name = model or self.settings.models[0]
        if name not in self.settings.models:
            raise UserError(f"This run has no '{name}' model: {', '.join(self.settings.models)}.")
        with self._loading:
            if name not in self._predictors:
                self._predictors[name] = Predictor(self, name)
        return self._predictors[name]

    def predict_proba(self, texts: Iterable[str], model: str | None = None) -> "Floats":
        """Probabilities, (texts, classes), for any texts at all. Fit for eli5, lime and SHAP."""
        from speechlens.pipeline.reading.transcript import read_any_text

        texts = [texts] if isinstance(texts, str) else texts
        return self.predictor(model).probabilities(read_any_text(str(text)) for text in texts)

    def explain(
        self,
        text: str | Transcript,
        *,
        model: str | None = None,
        seed: int | None = None,
        speaker: str | None = None,
        task: str | None = None,
    ) -> "Prediction":
        """The final model's prediction for a transcript, with each term's weight."""
        from speechlens.pipeline.reading.transcript import read_text

        transcript = read_text(text, speaker=speaker, task=task) if isinstance(text, str) else text
        predictor = self.predictor(model)
        return predictor.explained(predictor.predict(transcript), seed=seed)

    def evaluate(self, cohort: Cohort | pd.DataFrame | str | Path) -> dict[str, pd.DataFrame]:
        """Score the final models and the baselines on participants that the run has not seen."""
        from speechlens.pipeline.evaluation import evaluate
        from speechlens.pipeline.reading.cohort import read_cohort

        return evaluate(self, cohort if isinstance(cohort, Cohort) else read_cohort(cohort))


def open_run(path: str | Path) -> Run:
    return Run(path)
