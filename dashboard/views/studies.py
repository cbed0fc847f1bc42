"""Starting a study without a terminal, and following it."""

from typing import Any

import streamlit as st

from speechlens.dashboard import page
from speechlens.dashboard.visit import switch_run
from speechlens.errors import UserError
from speechlens.pipeline.checks import Review, review
from speechlens.pipeline.hosting import audit
from speechlens.pipeline.hosting.access import Visitor
from speechlens.pipeline.hosting.studies import Files, Study, studies_in, unpacked
from speechlens.settings import LISTENERS, MODEL_NAMES, Settings

_READING = {
    "id_column": "Column of participant ids",
    "label_column": "Column of labels",
    "text_column": "Column of transcripts",
    "sheet": "Sheet",
    "speaker": "Speaker",
    "task": "Task",
}


def show(visitor: Visitor) -> None:
    assert visitor.workspace
    st.title("Start a study", anchor=False)
    page.text(
        "Upload a cohort, read what the check finds, and start. The study carries on in the "
        "background if you close this page.",
        "sl-lead",
    )
    with page.problems_shown():
        _show_new(visitor)
    for study in studies_in(visitor.workspace):
        with st.container(border=True), page.problems_shown():
            _show_study(visitor, study)


def _show_new(visitor: Visitor) -> None:
    assert visitor.workspace
    kinds = {
        "A table, with any files that it names": True,
        "A whole folder": "directory",
    }
    kind: Any = kinds[st.radio("The cohort is", list(kinds), horizontal=True)]
    turn = st.session_state.get("studies-started", 0)
    uploads = st.file_uploader(
        "The cohort", accept_multiple_files=kind, key=f"cohort-{kind}-{turn}"
    )
    if not uploads:
        return
    files, reading = {upload.name: upload.getvalue() for upload in uploads}, _reading_options()
    if len(files) < len(uploads):
        raise UserError("Some files share a name. Upload their whole folder instead.")
    key = [upload.file_id for upload in uploads], reading
    if st.session_state.get("reviewed", (None,))[0] != key:
        with st.spinner("Checking the cohort..."):
            st.session_state["reviewed"] = key, _review(files, reading)
    found: Review = st.session_state["reviewed"][1]
    page.note("\n".join(found.overview()))
    for problem in (*found.problems, *found.obstacles):
        page.note(problem, "problem")
    for warning in found.warnings:
        page.note(warning, "caution")
    if found.problems or found.obstacles:
        return
    with st.form("study", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name", "My study", max_chars=60, width=200)
        has_audio = all(sample.transcript.recording for sample in found.cohort.samples)
        models = st.multiselect(
            "Models", MODEL_NAMES, list(LISTENERS) if has_audio else Settings().models, width=320
        )
        protocol = st.selectbox("Protocol", ["standard", "paper"], width=140)
        positive = st.selectbox(
            "Positive label", found.cohort.labels, index=None, placeholder="None", width=160
        )
        is_started = st.form_submit_button("Start the study", type="primary")
    if is_started:
        if not models:
            raise UserError("Choose a model.")
        _admit(visitor, "start")
        settings = {"models": models, "protocol": protocol, "positive": positive}
        Study.create(visitor.workspace, name, files, reading, settings).start()
        st.session_state["studies-started"] = turn + 1
        del st.session_state["reviewed"]
        st.rerun()


def _reading_options() -> dict[str, Any]:
    with st.expander("If the check asks a question, answer it here"), st.container(horizontal=True):
        answers: dict[str, Any] = {
            name: st.text_input(title, width=200) for name, title in _READING.items()
        }
        answers["participant_from"] = st.selectbox(
            "Participant from", ["name", "prefix", "folder"], None, width=200
        )
        answers["label_from"] = st.selectbox("Label from", ["folder", "chat"], None, width=200)
        answers["single_speaker"] = st.checkbox("Recordings have a single speaker")
    return {name: answer for name, answer in answers.items() if answer}


def _review(files: Files, reading: dict[str, Any]) -> Review:
    with unpacked(files) as (source, folder):
        try:
            found = review(source, "en", within=folder, **reading)
        except UserError as error:
            raise UserError(str(error).replace(f"{folder}/", "")) from None
    found.problems[:] = [problem.replace(f"{folder}/", "") for problem in found.problems]
    return found


def _admit(visitor: Visitor, action: str) -> None:
    if hosting := visitor.hosting:
        running = sum(study.is_running for study in studies_in(hosting.data / "studies", "*/*"))
        if action in {"start", "resume"} and running >= hosting.limits.studies_at_once:
            raise UserError(
                "This instance is already running all the studies it allows. Try later."
            )
        audit.record(hosting.data, visitor.name, f"{action} study")


def _show_study(visitor: Visitor, study: Study) -> None:
    page.text(study.title, "sl-summary")
    key, is_running = study.path.name, study.is_running
    if is_running:
        _follow(study)
    elif study.is_finished:
        page.text("Finished. It is among the runs in the sidebar.")
    else:
        page.note(
            study.problem or "Stopped. Its finished work is kept.",
            "problem" if study.problem else "info",
        )
    with st.container(horizontal=True):
        if is_running:
            action = "cancel" if st.button("Cancel", key=f"cancel-{key}") else None
        elif study.is_finished:
            action = None
            st.button(
                "Choose this run", key=f"open-{key}", on_click=switch_run, args=(study.title,)
            )
        else:
            action = "resume" if st.button("Resume", key=f"resume-{key}") else None
        with st.popover("Delete", key=f"menu-{key}"):
            if st.button("Delete the cohort, results and notes for good", key=f"delete-{key}"):
                action = "delete"
    if action:
        _admit(visitor, action)
        {"cancel": study.cancel, "resume": study.start, "delete": study.delete}[action]()
        st.rerun()


@st.fragment(run_every=1)
def _follow(study: Study) -> None:
    if not (study.path.exists() and study.is_running):
        st.rerun()
    stage, share = study.progress()
    st.progress(share, stage)
