"""A new sample's prediction and explanation. Its words stay in this browser session."""

from typing import TYPE_CHECKING

import streamlit as st

from speechlens.dashboard import answer, intake, links, page, work
from speechlens.dashboard.recording import show_recording
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.profile import similar_samples
from speechlens.pipeline.reports import figures
from speechlens.pipeline.reports.pages import prediction_report
from speechlens.pipeline.reports.palette import label_colours
from speechlens.records import Transcript

if TYPE_CHECKING:
    from speechlens.pipeline.prediction import Prediction


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Predict",
        "Give a sample of the same task as the cohort's, with its fillers and repeats. It is not "
        "stored, and the answer is a research result, not a diagnosis.",
    )
    model = answer.choose_model(run)
    given = intake.ask_for_sample(visit, "sample")
    if given is None:
        answer.load_model(visit, model)
        return
    transcript = intake.edited(given, "sample")
    key = intake.sample_key(transcript)
    if st.session_state.get("dropped", ("",))[0] != key:
        st.session_state["dropped"] = key, []
    dropped = st.session_state["dropped"][1]
    changed = transcript.without(dropped) if dropped else transcript
    prediction = original = answer.predicted(visit, model, given, "given")
    if changed is not given:
        prediction = answer.predicted(visit, model, changed, "changed")
    left, right = st.columns(2, gap="large")
    with left:
        answer.show_verdict(run, prediction, "sample")
        _show_change(original, prediction, dropped)
    if prediction.predicted is None:
        return
    with right:
        answer.show_worth(run, prediction)
    _show_details(visit, prediction, dropped)


def _show_change(original: "Prediction", prediction: "Prediction", dropped: list[str]) -> None:
    label = original.predicted
    if (
        prediction is not original
        and label
        and prediction.predicted
        and prediction.model == original.model
    ):
        without = f"Without {', '.join(dropped)}" if dropped else "After your edit"
        before, after = original.probabilities[label], prediction.probabilities[label]
        page.note(f"{without}, {label} went from {before:.0%} to {after:.0%}.")
    if dropped:
        st.button("Put the words back", on_click=dropped.clear)


def _show_details(visit: Visit, prediction: "Prediction", dropped: list[str]) -> None:
    run, transcript = visit.run, prediction.transcript
    assert transcript
    reasons, report = st.container(), st.container()
    measured = answer.profiled(visit, prediction, "sample")
    if len(measured):
        page.section("Against each group's range", figures.PROFILE_KEY)
        page.figure(
            figures.profile({"this sample": measured}, label_colours(run.classes)),
            "profile",
            measured,
        )
    if transcript.recording and transcript.recording.hearing:
        show_recording(transcript.recording.hearing)
    if run.has("words"):
        _show_similar(visit, transcript)
    with reasons:
        page.section("What moved the prediction", "Longer bars and darker words moved it more.")
        prediction = answer.explained(visit, prediction, "sample")
        if (clicked := answer.show_reasons(run, prediction, "sample", wide=True)) is not None:
            dropped.append(transcript.words[clicked])
            st.rerun()
        if len(prediction.weights):
            page.text("Click a word to see the answer without it.", "sl-key")
    with report:
        name = f"Edited: without {', '.join(dropped)}" if dropped else "A new sample"
        page.download(
            "Download the report",
            "report.html",
            prediction_report(run, [(name, prediction, measured)]),
        )


def _show_similar(visit: Visit, transcript: Transcript) -> None:
    run = visit.run
    nearest = work.result(
        visit,
        work.QUICK,
        "similar",
        transcript.text,
        lambda: similar_samples(run, transcript),
        "Comparing",
    ).reset_index(name="Likeness")
    rows = nearest.merge(run.samples.reset_index(names="number"))
    if rows.empty:
        return
    page.section(
        "The most similar samples", "By the words that they use. They are left out of the report."
    )
    shown = rows.assign(Opening=rows["text"].str[:140] + "\u2026")
    shown = shown.rename(columns={"sample_id": "Sample", "label": "Label"})
    columns = ["Sample", "Label", "Likeness", "Opening"]
    clicked = page.table(shown[columns], "similar", index=False, picks=rows["number"].tolist())
    if clicked is not None:
        links.go("transcripts", sample=clicked)
