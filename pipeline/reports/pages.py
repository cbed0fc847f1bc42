"""The study report and the prediction report: single HTML files that load nothing."""

from collections.abc import Iterable
from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from speechlens.pipeline import summary
from speechlens.pipeline.notices import RESEARCH_ONLY
from speechlens.pipeline.reports import figures
from speechlens.pipeline.reports.highlight import highlighted
from speechlens.pipeline.reports.methods import methods_paragraph
from speechlens.pipeline.reports.palette import direction_colours, label_colours
from speechlens.pipeline.reports.tables import html_table
from speechlens.pipeline.reports.worth import baseline_sentence, worth
from speechlens.pipeline.results import Run
from speechlens.words import term_name

if TYPE_CHECKING:
    from speechlens.pipeline.prediction import Prediction

_STRONGEST = 8
_MOST_ROWS = 30
# More would run past a second page.
_MOST_PRINTED_WORDS = 700
_TEMPLATES = Environment(
    loader=PackageLoader("speechlens.pipeline.reports", "templates"),
    autoescape=True,
    undefined=StrictUndefined,
)


def _render(template: str, run: Run, **values: Any) -> bytes:
    caveats = [RESEARCH_ONLY, *summary.caveats(run.manifest)]
    return _TEMPLATES.get_template(template).render(caveats=caveats, **values).encode()


def study_report(run: Run, notes: pd.DataFrame | None = None) -> bytes:
    sections: list[tuple[str, str, Markup]] = []

    def add(title: str, lead: str, table: pd.DataFrame, index: bool = True) -> None:
        if len(table):
            sections.append((title, lead, Markup(html_table(table, index=index))))

    add("The cohort", summary.TABLE_ONE_KEY, summary.table_one_grid(run.table_one, run.classes))
    scores = summary.with_titles(run.metrics).query("metric == 'balanced_accuracy'")
    figure = figures.intervals(scores, run.models, 1 / len(run.classes))
    sections.append(("Balanced accuracy", "Held out, with 95% intervals.", Markup(figure)))
    add("All scores", "A lower Brier score is better.", summary.headline_table(run.metrics))
    for model, repeat in run.manifest.explained_repeats.items():
        lead = summary.chance_sentence(run.chance, model, repeat)
        add(f"{model}, by label", lead, summary.class_table(run.metrics, model))
        counts = run.confusion.query("model == @model and repeat == @repeat")
        grid = counts.pivot(index="label", columns="predicted", values="participants")
        lead = f"Participants in repeat {repeat}: true labels down, predictions across."
        add(f"{model}, confusions", lead, grid.rename_axis(index=None, columns=None))
    add("Comparisons", "Exact McNemar tests.", summary.comparison_table(run.mcnemar), index=False)
    if run.has("subgroups"):
        add("Subgroups", summary.SUBGROUPS_KEY, summary.subgroups_grid(run.subgroups), index=False)
    if run.has("markers"):
        found = run.markers.query("differs").sort_values(["q", "p"]).drop_duplicates("marker")
        lead = f"{len(found)} differ at a false-discovery rate of 5%; up to {_MOST_ROWS} are shown."
        grid = html_table(summary.markers_grid(found.head(_MOST_ROWS), run.classes), index=False)
        sections.append(("Markers", lead, Markup(grid if len(found) else "")))
    if run.has("importance"):
        top = run.importance.sort_values("drop", ascending=False).head(_MOST_ROWS // 2)
        columns = ["model", "title", "class", "drop", "low", "high", "significant"]
        add("Important measures", "The fall in F1 when one is shuffled.", top[columns], index=False)
    if notes is not None:
        add("Notes", "", notes, index=False)
    methods, warnings = methods_paragraph(run), run.manifest.warnings
    return _render("study.html", run, methods=methods, warnings=warnings, sections=sections)


def prediction_report(run: Run, samples: Iterable[tuple[str, "Prediction", pd.DataFrame]]) -> bytes:
    """Each sample has a name, its prediction and its profile. No cohort sample appears."""
    pages = [_prediction_page(run, *sample) for sample in samples]
    return _render("prediction.html", run, pages=pages, today=date.today().isoformat())


def _prediction_page(
    run: Run, name: str, prediction: "Prediction", profile: pd.DataFrame
) -> dict[str, Any]:
    page: dict[str, Any] = dict.fromkeys(["worth", "profile", "moved", "baseline", "words"], "")
    page |= {"name": name, "prediction": prediction}
    label, transcript = prediction.predicted, prediction.transcript
    if label is None or transcript is None:
        return page
    page["worth"] = worth(run, prediction)
    if len(profile):
        page["profile"] = Markup(
            figures.profile({"this sample": profile}, label_colours(run.classes))
        )
    if prediction.baseline is not None:
        page["baseline"] = baseline_sentence(prediction.baseline, str(prediction.scale), label)
        top = (prediction.weights if len(prediction.weights) else prediction.measures).head(
            _STRONGEST
        )
        names = top["title"] if "title" in top else map(term_name, top["word"], top["pos"])
        page["moved"] = Markup(figures.bars(names, top, direction_colours(label, run.classes)))
    if len(prediction.weights):
        shaded = highlighted(
            transcript.text,
            prediction.tags,
            prediction.weights,
            label,
            run.classes,
            _MOST_PRINTED_WORDS,
        )
        page["words"] = Markup(shaded)
    return page
