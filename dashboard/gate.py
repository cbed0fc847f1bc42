"""Letting a visitor in. It runs before every action, so access ends the moment it is withdrawn."""

from pathlib import Path

import streamlit as st
from platformdirs import user_data_path

from speechlens.dashboard import page, uploads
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
        raise Closed("This instance is closed until its configuration is mended.") from None
    claims = st.user.to_dict() if hosting.auth else {}
    try:
        visitor = admit(hosting, claims)
    except SignInNeeded as reason:
        raise Closed(str(reason), may_sign_in=True) from None
    except UserError as reason:
        audit.record(hosting.data, str(claims.get("email", "")), "refused")
        _offer_sign_out()
        raise Closed(str(reason)) from None
    predicts = any("predict" in grant.roles for grant in visitor.grants.values())
    uploads.allow(predicts or visitor.workspace is not None)
    if hosting.auth:
        with st.sidebar:
            page.text(visitor.name, "sl-key")
        _offer_sign_out()
    return visitor


def _offer_sign_out() -> None:
    if st.sidebar.button("Sign out"):
        st.logout()


class Closed(Exception):
    def __init__(self, reason: str, may_sign_in: bool = False) -> None:
        super().__init__(reason)
        self.may_sign_in = may_sign_in


def show_closed(closed: Closed) -> None:
    """Forget whatever this session held, and show nothing but the reason."""
    st.session_state.pop("work", None)
    uploads.allow(False)
    st.title("speechlens", anchor=False)
    page.note(str(closed))
    if closed.may_sign_in and st.button("Sign in", type="primary"):
        st.login()
