"""Starting the server, for one person or behind a team's proxy. Both listen on loopback only."""

import codecs
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from speechlens.dashboard import uploads
from speechlens.errors import UserError
from speechlens.pipeline.hosting import audit
from speechlens.pipeline.hosting.config import read_hosting
from speechlens.pipeline.results import open_run
from speechlens.pipeline.sharing import aggregates

_HERE = Path(__file__).parent


def _flags(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flags(value, f"{prefix}{name}.")
        else:
            values = value if isinstance(value, list) else [value]
            yield from (f"--{prefix}{name}={item}" for item in values if item is not None)


def _start(arguments: list[str], changes: dict[str, dict[str, Any]]) -> None:
    from streamlit import net_util
    from streamlit.web import cli

    # Faced with a foreign origin, Streamlit would ask an outside service for this host's address.
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]
    uploads.keep_in_memory()
    options = tomllib.loads((_HERE / "streamlit.toml").read_text(encoding="utf-8"))
    options |= {name: options.get(name, {}) | own for name, own in changes.items()}
    cli.main(
        ["run", str(_HERE / "app.py"), *_flags(options), "--", *arguments], prog_name="streamlit"
    )


def launch(runs: Sequence[Path], port: int | None) -> None:
    folders = [str(open_run(path).folder.path) for path in runs]  # refuses before a server starts
    _start(folders, {"server": {"port": port}})


def launch_hosted(config: Path) -> None:
    hosting = read_hosting(config)
    if config.resolve().suffix != ".toml" or config.read_bytes().startswith(codecs.BOM_UTF8):
        raise UserError(
            f"{config}: Streamlit needs it named .toml, and saved as UTF-8 without a BOM."
        )
    grants = [grant for user in hosting.users.values() for grant in user.runs.items()]
    for name, folder in hosting.runs.items():
        run = open_run(folder)
        try:
            if any(own == name and "transcripts" not in roles for own, roles in grants):
                aggregates(run)
        except UserError as error:
            raise error.at(name) from None
    uploads.limit(hosting.limits.upload_mb)
    audit.record(hosting.data, "", "serve")
    server = {
        "port": hosting.port,
        "headless": True,
        "allowedHosts": ["localhost", "127.0.0.1", hosting.host],
        "corsAllowedOrigins": hosting.host and f"https://{hosting.host}",
        "maxUploadSize": hosting.limits.upload_mb,
    }
    path = str(config.resolve())
    _start(["--config", path], {"server": server, "secrets": {"files": path}})
