"""Starting the dashboard for one person, the same from any folder."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from speechlens.pipeline.results import open_run

_HERE = Path(__file__).parent


def _flags(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flags(value, f"{prefix}{name}.")
        else:
            values = value if isinstance(value, list) else [value]
            yield from (f"--{prefix}{name}={item}" for item in values)


def launch(runs: Sequence[Path], port: int | None) -> None:
    folders = [str(open_run(path).folder.path) for path in runs]  # refuses before a server starts
    from streamlit.web import cli

    flags = list(_flags(tomllib.loads((_HERE / "streamlit.toml").read_text(encoding="utf-8"))))
    flags += [f"--server.port={port}"] if port else []
    cli.main(["run", str(_HERE / "app.py"), *flags, "--", *folders], prog_name="streamlit")
