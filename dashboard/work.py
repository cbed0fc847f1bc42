"""A session's jobs for the shared models. Their results are held in that session alone."""

from collections.abc import Callable
from concurrent.futures import wait
from typing import TypeVar

import streamlit as st

from speechlens.dashboard import page
from speechlens.dashboard.visit import Visit
from speechlens.errors import UserError
from speechlens.pipeline.hosting.config import Limits
from speechlens.pipeline.hosting.line import Allowance, Line
from speechlens.records import Transcript

Result = TypeVar("Result")

# A prediction takes a moment, and must not wait behind others' explanations.
QUICK, SLOW = Line(), Line()
_ALLOWANCE = Allowance()


def spend(visit: Visit, transcript: Transcript) -> None:
    if hosting := visit.visitor.hosting:
        if len(transcript.words) > hosting.limits.words:
            raise UserError(f"This instance takes samples of up to {hosting.limits.words:,} words.")
        _ALLOWANCE.spend(visit.visitor.name, hosting.limits.predictions_an_hour)


def result(
    visit: Visit,
    line: Line,
    slot: str,
    inputs: object,
    job: Callable[[], Result],
    doing: str,
    before: Callable[[], None] = lambda: None,
) -> Result:
    """The job's result, computed again only when the `inputs` in its `slot` change."""
    held, key = st.session_state.setdefault("work", {}), (visit.name, id(visit.run), inputs)
    if slot in held and held[slot][0] != key:
        held.pop(slot)[1].cancel()
    if slot not in held:
        limits = visit.visitor.hosting.limits if visit.visitor.hosting else Limits()
        held[slot] = key, line.join(visit.visitor.name, job, most=limits.waiting, before=before)
    future, status = held[slot][1], st.empty()
    while not wait([future], timeout=0.25).done:
        # Drawing is also what lets a newer click interrupt this wait.
        with status:
            ahead = line.ahead_of(future)
            page.note(f"Waiting for the model: number {ahead} in line." if ahead else f"{doing}...")
    status.empty()
    return future.result()
