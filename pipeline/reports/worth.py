"""What a prediction is worth, said from how held-out participants fared."""

from typing import TYPE_CHECKING

from speechlens.pipeline.summary import with_interval

if TYPE_CHECKING:
    from speechlens.pipeline.prediction import Prediction
    from speechlens.pipeline.results import Run


def worth(run: "Run", prediction: "Prediction") -> list[str]:
    model, label = prediction.model, str(prediction.predicted)
    score = min(prediction.probabilities[label], 1 - 1e-9)
    bands = run.reliability.rename(columns={"from": "start"})
    bands = bands[(bands["model"] == model) & (bands["label"] == label)]
    like_it = "Too few held-out participants had a score like this to say what it is worth."
    for band in bands[(bands["start"] <= score) & (score < bands["to"])].itertuples():
        if band.participants >= 1:
            like_it = (
                f"Of about {band.participants:.0f} held-out participants who scored "
                f"{band.start:.0%} to {band.to:.0%} for {label}, {band.observed:.0%} had that "
                f"label (95% interval {band.low:.0%} to {band.high:.0%})."
            )
    sizes = run.groups.set_index("label")["participants"]
    target = run.classes[-1] if run.settings.positive and len(run.classes) == 2 else label
    scores = run.metrics[(run.metrics["model"] == model) & (run.metrics["class"] == target)]
    scores = scores.set_index("metric")
    by_vowel = ", by vowel" * (scores["unit"].iloc[0] == "vowel")
    return [
        like_it,
        f"For {target}{by_vowel}, sensitivity was {with_interval(scores.loc['recall'])} and "
        f"specificity {with_interval(scores.loc['specificity'])}.",
        f"The cohort had {sizes.sum()} participants, {sizes[label] / sizes.sum():.0%} of them "
        f"{label}. Where {label} is rarer, the same score is worth less. Every sample gets one of "
        f"the cohort's labels ({', '.join(run.classes)}), even if none is true.",
        f"The cohort's task: {run.manifest.task or 'not recorded'}.",
    ]


def baseline_sentence(baseline: float, scale: str, toward: str) -> str:
    if scale == "probability":
        return f"The weights add to a baseline probability for {toward} of {baseline:.0%}."
    return f"The weights are in {scale} toward {toward}, and add to a baseline of {baseline:+.2f}."
