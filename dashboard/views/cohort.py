"""Who is in each group, and whether that alone would explain the results."""

import pandas as pd

from speechlens.dashboard import charts, page
from speechlens.dashboard.visit import Visit
from speechlens.pipeline import summary


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Cohort",
        "How the groups differ apart from their label. Where they do, check below that the model "
        "has learnt more than that.",
    )
    page.text(summary.design_sentence(run))
    page.section("Table 1", summary.TABLE_ONE_KEY)
    page.table(summary.table_one_grid(run.table_one, run.classes), "table-1", run.table_one)
    if not run.has("subgroups"):
        page.note("This cohort has no covariates. Add columns such as age and sex to its table.")
        return
    page.section(
        "What covariates alone can do",
        "A regression on each, with no speech. One that nears the model's score is a confound.",
    )
    scores = summary.with_titles(page.where(run.metrics, metric="balanced_accuracy"))
    alone = run.covariate_scores.assign(title=lambda table: table["covariate"] + " alone", model="")
    rows = pd.concat([scores[scores["model"].isin([*run.models, "covariates"])], alone])
    page.chart(charts.intervals(rows, run.models, 1 / len(run.classes)), "covariates", rows)
    page.section("Results by subgroup", summary.SUBGROUPS_KEY)
    rows = page.where(run.subgroups, model=page.choose_model(run))
    page.table(summary.subgroups_grid(rows).drop(columns="Model"), "subgroups", rows, index=False)
