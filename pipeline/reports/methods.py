"""A methods paragraph, written from a run's settings."""

from collections.abc import Iterator

from speechlens.pipeline.explain.importance import SHUFFLES
from speechlens.pipeline.metrics import RESAMPLES
from speechlens.pipeline.results import Run
from speechlens.pipeline.summary import BASELINE_TITLES, design_sentence
from speechlens.settings import COMBINED, Settings

_ENSEMBLE = "a majority vote of 100 networks with three hidden units"
_EXPLAINERS = {
    "fast": "speechlens's estimator",
    "eli5": "the eli5 package",
    "lime": "the lime package",
}


def _models(settings: Settings) -> dict[str, str]:
    schedule = f"{settings.epochs} epochs at a rate of {settings.learning_rate:g}"
    schedule += f" in batches of {settings.batch_size}"
    transformer = f"tuned every layer of {settings.encoder} for {schedule}"
    if settings.recipe == "probe":
        transformer = (
            f"stacked ridge regressions on mean word vectors from {settings.encoder} and on rates "
            "of words and word pairs, weighted and calibrated within the training participants"
        ) + f", then tuned the top two layers for {schedule}" * bool(settings.epochs)
    acoustic = "a penalised logistic regression to each recording's timing and mean vowel measures"
    if settings.acoustic_unit == "vowel":
        acoustic = "8 layers of 350 units to 40 predictors of each vowel, and was scored by vowel"
    return {
        "transformer": transformer,
        "classical": f"took {_ENSEMBLE} on linguistic measures from spaCy's {settings.tagger}",
        "bert": f"took {_ENSEMBLE} on each narrative's mean vector from {settings.bert_encoder}",
        "acoustic": f"fitted {acoustic}",
        COMBINED: "averaged the others' probabilities",
    }


def _sentences(run: Run) -> Iterator[str]:
    manifest, settings = run.manifest, run.settings
    release = manifest.libraries["speechlens"]
    yield f"We used speechlens {release} (seed {settings.seed}) on {design_sentence(run)}"
    stratified = "" if settings.folds == "loo" else ", stratified by label"
    yield f"Folds divided participants, never samples{stratified}."
    yield from (f"The {name} model {_models(settings)[name]}." for name in run.models)
    if manifest.optimistic_models:
        yield "Each fold's epoch was chosen on its held-out participants, which inflates scores."
    rivals = [
        BASELINE_TITLES[name] for name in run.metrics["model"].unique() if name in BASELINE_TITLES
    ]
    yield f"Baselines ran on the same folds ({', '.join(rivals)})."
    yield (
        f"Scores are means over repeats, with 95% intervals from {RESAMPLES:,} resamples of "
        "participants."
    )
    adjusted = "with Holm's adjustment" if settings.comparison == "two-sided" else "unadjusted"
    yield f"Models were compared by exact {settings.comparison} McNemar tests, {adjusted}."
    if settings.lime_models:
        masks = f", {settings.lime_samples:,} masked texts" if settings.lime_samples else ""
        yield (
            f"In the {settings.explained_repeat} repeat, each sample was explained by LIME "
            f"({_EXPLAINERS[settings.explainer]}{masks}) on the model that held it out."
        )
    if run.has("importance"):
        yield (
            f"A measure's importance is the fall in F1 over {SHUFFLES} shuffles, with intervals "
            f"from resamples of the {settings.importance_interval}."
        )
    if run.has("markers"):
        yield (
            "Rates of terms and tags were compared by permutation tests of Welch's t, with "
            "Benjamini-Hochberg control over all that three or more participants used."
        )


def methods_paragraph(run: Run) -> str:
    return " ".join(_sentences(run))
