"""Starting the server, for one person or behind a team's proxy. Both listen on loopback only."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from speechlens.pipeline.hosting import audit
from speechlens.pipeline.hosting.config import read_hosting
from speechlens.pipeline.results import open_run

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
    for run in hosting.runs.values():
        open_run(run)
    audit.record(hosting.data, "", "serve")
    server = {
        "port": hosting.port,
        "headless": True,
        "allowedHosts": ["localhost", "127.0.0.1", hosting.host],
        "maxUploadSize": hosting.limits.upload_mb,
    }
    path = str(config.resolve())
    _start(["--config", path], {"server": server, "secrets": {"files": path}})
