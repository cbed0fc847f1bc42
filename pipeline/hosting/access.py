"""Who a visitor is, and what they are granted."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from speechlens.errors import UserError
from speechlens.pipeline.hosting.config import Hosting, Role
from speechlens.pipeline.hosting.studies import studies_in
from speechlens.seeds import digest

_ALL_ROLES = frozenset(get_args(Role))


class SignInNeeded(UserError):
    """Nobody is signed in, or not any more."""


@dataclass(frozen=True)
class Grant:
    path: Path
    roles: frozenset[Role] = _ALL_ROLES


@dataclass(frozen=True)
class Visitor:
    """`workspace` holds their own studies. Without one they may start none."""

    name: str
    grants: dict[str, Grant] = field(default_factory=dict)
    workspace: Path | None = None
    hosting: Hosting | None = None


def _own_runs(workspace: Path | None) -> dict[str, Grant]:
    studies = studies_in(workspace) if workspace else []
    return {study.title: Grant(study.run_path) for study in studies if study.is_finished}


def local_visitor(paths: list[Path], workspace: Path) -> Visitor:
    is_clear = len({path.name for path in paths}) == len(paths)
    named = {path.name if is_clear else str(path): Grant(path) for path in paths}
    return Visitor("this computer", named | _own_runs(workspace), workspace)


def admit(hosting: Hosting, claims: Mapping[str, Any]) -> Visitor:
    """`claims` are those of the ID token that the provider issued at sign-in."""
    if hosting.auth is None:
        grants = {
            name: Grant(path, frozenset({"aggregates"})) for name, path in hosting.runs.items()
        }
        return Visitor("anyone", grants, hosting=hosting)
    if not claims.get("is_logged_in"):
        raise SignInNeeded("This instance is for invited collaborators.")
    if time.time() - claims.get("iat", 0) > 3600 * hosting.session_hours:
        raise SignInNeeded("Your session has expired.")
    address = str(claims.get("email", "")).lower()
    # Microsoft Entra has its own claim in place of the standard one.
    if claims.get("email_verified", claims.get("xms_edov")) not in (True, "true"):
        raise UserError("Your provider has not verified your email address.")
    if (user := hosting.users.get(address)) is None:
        raise UserError("This account has no access. Ask whoever runs this instance.")
    grants = {name: Grant(hosting.runs[name], roles) for name, roles in user.runs.items() if roles}
    workspace = hosting.data / "studies" / digest(address)[:16] if user.start_studies else None
    return Visitor(address, grants | _own_runs(workspace), workspace, hosting)
