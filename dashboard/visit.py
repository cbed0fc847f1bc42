"""One visitor's view of one run. A view is given no table that its visitor may not see."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import streamlit as st

from speechlens.pipeline.hosting import audit
from speechlens.pipeline.hosting.access import Grant, Visitor
from speechlens.pipeline.notices import RESEARCH_ONLY
from speechlens.pipeline.results import Run, open_run
from speechlens.pipeline.sharing import aggregates
from speechlens.seeds import digest


@dataclass
class _Opened:
    written_at: int
    whole: Run

    @cached_property
    def shareable(self) -> Run:
        return aggregates(self.whole, with_model=self.whole.manifest.has_models)


def _written_at(path: Path) -> int:
    manifest = path / "manifest.json"
    return manifest.stat().st_mtime_ns if manifest.exists() else 0


# Shared by everyone. A run that is deleted or made again is dropped, with its models.
_OPENED: dict[Path, _Opened] = {}


def granted_run(grant: Grant) -> Run:
    for path, opened in list(_OPENED.items()):
        if opened.written_at != _written_at(path):
            _OPENED.pop(path, None)
    if grant.path not in _OPENED:
        _OPENED.setdefault(grant.path, _Opened(_written_at(grant.path), open_run(grant.path)))
    opened = _OPENED[grant.path]
    return opened.whole if "transcripts" in grant.roles else opened.shareable


def _may_browse(grant: Grant) -> bool:
    return not grant.roles.isdisjoint({"aggregates", "transcripts"})


@dataclass(frozen=True)
class Visit:
    visitor: Visitor
    name: str
    run: Run

    @property
    def may_browse(self) -> bool:
        return _may_browse(self.visitor.grants[self.name])

    @property
    def may_predict(self) -> bool:
        return "predict" in self.visitor.grants[self.name].roles and self.run.manifest.has_models

    @property
    def other_runs(self) -> list[str]:
        grants = self.visitor.grants
        return [name for name in grants if name != self.name and _may_browse(grants[name])]

    def audit(self, action: str, **about: str | int | None) -> None:
        if hosting := self.visitor.hosting:
            audit.record(hosting.data, self.visitor.name, action, run=self.name, **about)

    def audit_change(self, action: str, **about: str | int | None) -> None:
        """A page reruns at every click, and is recorded only when what it shows changes."""
        if st.session_state.get(f"audited-{action}") != (self.name, about):
            self.audit(action, **about)
            st.session_state[f"audited-{action}"] = self.name, about


def _code(name: str) -> str:
    return digest(name)[:8]


def switch_run(name: str) -> None:
    st.query_params.from_dict({"run": _code(name)})


def choose_run(visitor: Visitor) -> Visit | None:
    """The address names the run by a hash, so that a link works for anyone who may open it."""
    names = {_code(name): name for name in visitor.grants}
    if not names:
        return None
    state, wanted = st.session_state, st.query_params.get("run")
    code = next(c for c in (wanted, state.get("run-code"), *names) if c in names)
    if wanted not in (None, code):
        st.query_params.clear()
        st.toast("That link is to a run that is not open to you.")
    state["run-code"], state["run-name"] = code, names[code]
    if len(names) > 1 or visitor.hosting:
        st.query_params["run"] = code
    st.sidebar.selectbox(
        "Run", list(names.values()), key="run-name", on_change=lambda: switch_run(state["run-name"])
    )
    st.sidebar.caption(RESEARCH_ONLY)
    return Visit(visitor, names[code], granted_run(visitor.grants[names[code]]))
