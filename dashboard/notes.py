"""Collaborators' notes on a marker or a sample."""

import streamlit as st

from speechlens.dashboard import page
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.notes import LONGEST_NOTE, Kind, Notes


def show_notes(visit: Visit, kind: Kind, subject: str) -> None:
    notes = Notes(visit.run.folder.path)
    page.section(
        "Notes", f"Everyone who may read this run's transcripts sees a note on this {kind}."
    )
    listed = st.container()
    with st.form("note", clear_on_submit=True, border=False):
        written = st.text_area("Add a note", max_chars=LONGEST_NOTE, height=70)
        if st.form_submit_button("Save the note") and written.strip():
            visit.audit("note", kind=kind)
            notes.add(kind, subject, visit.visitor.name, written.strip()[:LONGEST_NOTE])
    with listed:
        for row in page.where(notes.table(), kind=kind, subject=subject).itertuples():
            page.note(f"{row.note}\n{row.author}, {row.written[:10]}")
