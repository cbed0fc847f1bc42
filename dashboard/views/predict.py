"""A new transcript's prediction and explanation. Its words stay in this browser session."""

import pandas as pd
import streamlit as st

from speechlens.dashboard import charts, measure_charts, page
from speechlens.dashboard.explanation import show_explanation
from speechlens.dashboard.palette import direction_colours, label_colours
from speechlens.pipeline.notices import RESEARCH_ONLY, SYNTHETIC
from speechlens.pipeline.reading.conversation import Conversation
from speechlens.pipeline.reading.speakers import ChoiceNeeded
from speechlens.pipeline.reading.transcript import TRANSCRIPT_SUFFIXES, parse_bytes, parse_text
from speechlens.pipeline.results import Run
from speechlens.records import Transcript


def show(run: Run) -> None:
    page.begin(
        run,
        "Predict",
        "Give a transcript of the same task as the cohort's, with its fillers and repeats. "
        f"It is analysed on this computer and not stored. {RESEARCH_ONLY}",
    )
    model = page.choose_model(pd.Series(run.settings.models))
    conversation = _ask_for_conversation()
    transcript = conversation and _choose_speech(conversation)
    # Loading starts while the user is still pasting.
    with st.spinner("Loading the model..."):
        run.predictor(model)
    if transcript:
        _show_prediction(run, model, transcript)


def _ask_for_conversation() -> Conversation | None:
    if st.radio("Transcript", ["Paste", "Upload"], horizontal=True) == "Upload":
        upload = st.file_uploader("A transcript's file", type=sorted(TRANSCRIPT_SUFFIXES))
        return parse_bytes(upload.getvalue(), upload.name) if upload else None
    with st.form("paste", border=False):
        text = st.text_area("Paste a transcript", height=160)
        st.form_submit_button("Predict and explain", type="primary")
    return parse_text(text) if text else None


def _choose_speech(conversation: Conversation) -> Transcript | None:
    """A selector appears for each thing that the text leaves open."""
    choices: dict[str, str] = {}
    while True:
        try:
            return conversation.transcript(**choices)
        except ChoiceNeeded as question:
            answer = st.selectbox(f"Which {question.option}?", question.choices, index=None)
            if answer is None:
                return None
            if choices.get(question.option) == answer:
                raise
            choices[question.option] = answer


def _show_prediction(run: Run, model: str, transcript: Transcript) -> None:
    predictor = run.predictor(model)
    prediction = predictor.predict(transcript)
    for warning in prediction.warnings:
        if warning != SYNTHETIC:  # already at the top of the page
            page.note(warning, "problem" if prediction.status == "refused" else "caution")
    with st.expander(f"The {len(transcript.words)} words as read"):
        page.text(" ".join(transcript.words))
    if prediction.predicted is None:
        return
    page.text(prediction.verdict, "sl-verdict")
    page.chart(
        charts.probabilities(prediction.probabilities, label_colours(run.classes)),
        "probabilities",
        pd.DataFrame([prediction.probabilities]),
    )
    key = (run.manifest.model_dump_json(), model, transcript)
    if st.session_state.get("explained", (None,))[0] != key:
        with st.spinner("Finding the words that moved it..."):
            st.session_state["explained"] = key, predictor.explained(prediction)
    explained = st.session_state["explained"][1]
    if len(explained.measures):
        colours = direction_colours(prediction.predicted, run.classes)
        rows = explained.measures.merge(
            run.definitions[["name", "definition"]], left_on="measure", right_on="name"
        )
        page.chart(
            measure_charts.contributions(rows, prediction.predicted, colours),
            "measures",
            explained.measures,
        )
    if not len(explained.weights):
        return
    show_explanation(
        transcript.text,
        explained.tags,
        explained.weights,
        toward=prediction.predicted,
        classes=run.classes,
        baseline=explained.baseline,
        scale=explained.scale,
        fidelity=explained.fidelity,
    )
