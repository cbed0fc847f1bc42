"""Finding a spaCy pipeline: a folder, an installed package, or conda-forge on first use."""

import asyncio
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from platformdirs import user_cache_path

from speechlens.errors import UserError
from speechlens.progress import notify

if TYPE_CHECKING:
    from spacy.language import Language

_VERSION = "3.8.0"


@cache
def load_pipeline(name: str) -> "Language":
    import spacy

    is_at_hand = Path(name).is_absolute() or spacy.util.is_package(name)
    try:
        return spacy.load(name if is_at_hand else _cached_copy(name), exclude=["ner"])
    except OSError as error:
        raise UserError(f"The spaCy pipeline '{name}' could not be loaded: {error}") from None


def _cached_copy(name: str) -> Path:
    folder = user_cache_path("speechlens", ensure_exists=True) / f"{name}-{_VERSION}"
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            notify(f"Downloading the spaCy pipeline {name} (once)...")
            # Another thread, because a notebook already runs an event loop on this one.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _download(name, folder)).result()
    return folder


async def _download(name: str, folder: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        try:
            wanted = [f"spacy-model-{name} =={_VERSION}"]
            found = await Gateway().query(["conda-forge"], ["noarch"], wanted, recursive=False)
            package = found[0][0]
            await download_and_extract(Client(), package.url, Path(scratch), package.sha256)
        except Exception:  # rattler's errors share no base class
            raise UserError(
                f"The spaCy pipeline '{name}' could not be downloaded from conda-forge. Go online "
                "once, or give --tagger an installed pipeline or a folder."
            ) from None
        Path(scratch, "site-packages", name, folder.name).rename(folder)


def tagger_identity(name: str) -> dict[str, str]:
    meta = load_pipeline(name).meta
    return {"tagger": f"{meta['lang']}_{meta['name']} {meta['version']}"}


def check_tagger(tagger: str, language: str) -> None:
    if (found := load_pipeline(tagger).lang) != language:
        raise UserError(f"The tagger is for '{found}', not '{language}'. Choose another --tagger.")
