"""One patient's two visits, side by side."""

from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from speechlens.dashboard import answer, intake, page
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.reports import figures
from speechlens.pipeline.reports.palette import label_colours

if TYPE_CHECKING:
    from speechlens.pipeline.prediction import Prediction

_SLOTS = ("earlier", "later")


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Two visits",
        "Two samples of the same task. Anyone's speech varies from day to day, and this cohort "
        "cannot say by how much, so read a small change as none.",
    )
    model = answer.choose_model(run)
    predictions: dict[str, Prediction] = {}
    for slot, column in zip(_SLOTS, st.columns(2, gap="large"), strict=True):
        with column, page.problems_shown():
            st.subheader(f"The {slot} visit", anchor=False)
            if given := intake.ask_for_sample(visit, slot):
                prediction = answer.predicted(visit, model, intake.edited(given, slot), slot)
                answer.show_verdict(run, prediction, slot)
                predictions |= {slot: prediction} if prediction.predicted else {}
    if len(predictions) < 2:
        answer.load_model(visit, model)
        return
    profiles = {
        slot: answer.profiled(visit, prediction, slot) for slot, prediction in predictions.items()
    }
    if all(map(len, profiles.values())):
        page.section("What changed", figures.PROFILE_KEY)
        numbers = pd.concat(profiles, names=["visit"]).reset_index(level=0)
        page.figure(figures.profile(profiles, label_colours(run.classes)), "profiles", numbers)
    page.section("What moved each prediction", "Longer bars and darker words moved it more.")
    for slot, column in zip(_SLOTS, st.columns(2, gap="large"), strict=True):
        with column:
            answer.show_reasons(
                run, answer.explained(visit, predictions[slot], slot), slot, wide=False
            )
