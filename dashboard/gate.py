"""Letting a visitor in. It runs before every action, so access ends the moment it is withdrawn."""

from pathlib import Path
from typing import NoReturn

import streamlit as st
from platformdirs import user_data_path

from speechlens.dashboard import page
from speechlens.errors import UserError
from speechlens.pipeline.hosting import audit
from speechlens.pipeline.hosting.access import SignInNeeded, Visitor, admit, local_visitor
from speechlens.pipeline.hosting.config import read_hosting
from speechlens.progress import notify


def admitted(arguments: list[str]) -> Visitor:
    if arguments[:1] != ["--config"]:
        return local_visitor(list(map(Path, arguments)), user_data_path("speechlens") / "studies")
    st.session_state["is-hosted"] = True
    try:
        hosting = read_hosting(Path(arguments[1]))
    except UserError as error:
        notify(f"speechlens: {error}")
        close("This instance is closed until its configuration is mended.")
    claims = st.user.to_dict() if hosting.auth else {}
    try:
        visitor = admit(hosting, claims)
    except SignInNeeded as reason:
        close(str(reason), may_sign_in=True)
    except UserError as reason:
        audit.record(hosting.data, str(claims.get("email", "")), "refused")
        _offer_sign_out()
        close(str(reason))
    if hosting.auth:
        with st.sidebar:
            page.text(visitor.name, "sl-key")
        _offer_sign_out()
    return visitor


def _offer_sign_out() -> None:
    if st.sidebar.button("Sign out"):
        st.logout()


def close(reason: str, may_sign_in: bool = False) -> NoReturn:
    """Forget whatever this session held, and show nothing but the reason."""
    st.session_state.pop("work", None)
    st.navigation([st.Page(lambda: None, title="speechlens")], position="hidden")
    st.title("speechlens", anchor=False)
    page.note(reason)
    if may_sign_in and st.button("Sign in", type="primary"):
        st.login()
    st.stop()
