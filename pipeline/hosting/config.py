"""The hosting file: which runs are served, and who may do what with them."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from speechlens.errors import UserError, listed
from speechlens.settings import read_toml
from speechlens.store import RunFolder

Role = Literal["aggregates", "transcripts", "predict"]
_LOOPBACK = {"localhost", "127.0.0.1"}


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Auth(_Strict):
    """Streamlit reads this same table for `st.login`."""

    redirect_uri: Annotated[str, Field(pattern=r"^https?://[^/]+/oauth2callback$")]
    server_metadata_url: str
    client_id: str
    client_secret: str
    cookie_secret: Annotated[str, Field(min_length=32)]


class Limits(_Strict):
    waiting: Annotated[int, Field(ge=1)] = 16
    predictions_an_hour: Annotated[int, Field(ge=1)] = 120
    words: Annotated[int, Field(ge=1)] = 3000
    upload_mb: Annotated[int, Field(ge=1)] = 200
    studies_at_once: Annotated[int, Field(ge=1)] = 1


class User(_Strict):
    runs: dict[str, frozenset[Role]] = {}
    start_studies: bool = False


class Hosting(_Strict):
    port: int = 8501
    data: Path = Path("speechlens-data")
    public: bool = False
    public_host: str | None = None
    session_hours: Annotated[float, Field(gt=0)] = 8
    auth: Auth | None = None
    limits: Limits = Limits()
    runs: dict[str, Path] = {}
    users: dict[str, User] = {}

    @field_validator("users")
    @classmethod
    def _without_case(cls, users: dict[str, User]) -> dict[str, User]:
        return {address.lower(): user for address, user in users.items()}

    @property
    def host(self) -> str | None:
        return urlsplit(self.auth.redirect_uri).hostname if self.auth else self.public_host


def read_hosting(path: Path) -> Hosting:
    """Read again for every action, so that a change takes effect at once."""
    try:
        hosting = Hosting.model_validate(read_toml(path))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        raise UserError(f"{path}: {'; '.join(problems)}.") from None
    folder = path.resolve().parent
    runs = {name: folder / run for name, run in hosting.runs.items()}
    if unknown := [
        name for user in hosting.users.values() for name in user.runs if name not in runs
    ]:
        raise UserError(
            f"{path}: users are given runs that [runs] does not list: {listed(unknown)}."
        )
    if hosting.auth is None:
        if not hosting.public:
            raise UserError(
                f"{path} has no [auth] table. Add one, or serve only shareable copies of runs "
                "and set public = true."
            )
        if whole := [
            name for name, run in runs.items() if not RunFolder(run).read_manifest().shareable
        ]:
            raise UserError(
                f"Without sign-in only shareable copies are served, and these are not: "
                f"{listed(whole)}. Make them with `speechlens export --shareable`."
            )
    elif hosting.public:
        raise UserError(f"{path} has both [auth] and public = true. Keep one.")
    elif hosting.auth.redirect_uri.startswith("http:") and hosting.host not in _LOOPBACK:
        raise UserError(f"{path}: redirect_uri must use https, or transcripts travel in the clear.")
    return hosting.model_copy(update={"runs": runs, "data": folder / hosting.data})
