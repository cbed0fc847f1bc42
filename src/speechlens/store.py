"""The run folder: a manifest, and files that are written whole or not at all."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel

from speechlens.errors import UserError
from speechlens.settings import Settings

FORMAT_VERSION = 1
_MANIFEST = "manifest.json"
_LOCK = ".lock"
_PARTIAL = ".partial"


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    complete: bool = False
    settings: Settings
    cohort_hash: str
    synthetic: bool
    classes: list[str]
    n_folds: int
    libraries: dict[str, str]
    pretrained: dict[str, dict[str, str]]
    warnings: list[str]
    explained_repeats: dict[str, int] = {}
    optimistic_models: list[str] = []
    tables: list[str] = []
    task: str | None = None
    shareable: bool = False
    has_models: bool = True

    def differences(self, other: "Manifest") -> list[str]:
        """What makes `other` a different study, rather than this one resumed."""
        ours, theirs = self.settings.model_dump(), other.settings.model_dump()
        changed = [f"{name}: {ours[name]}" for name in ours if ours[name] != theirs[name]]
        if self.cohort_hash != other.cohort_hash:
            changed.append("another cohort")
        if not changed and other.pretrained and other.pretrained != self.pretrained:
            changed.append("other pretrained models")
        return changed


def write_whole(path: Path, content: bytes) -> None:
    """After a kill or a power cut, `path` holds all of `content` or what it held before."""
    partial = path.with_name(path.name + _PARTIAL)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise UserError(
            f"{path} could not be written: {error.strerror}. Finished work is kept, so put that "
            "right and repeat the command."
        ) from None


def write_new(files: Mapping[Path, bytes]) -> None:
    """Write all of the files, or none if that would replace other content."""
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise UserError(f"{path} exists with other content. Choose another name.")
    for path, content in files.items():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, content)


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)

    def table_path(self, name: str) -> Path:
        return self.path / "tables" / f"{name}.parquet"

    def write_table(self, name: str, table: Any) -> None:
        write_whole(self.table_path(name), table.to_parquet(index=False, write_page_checksum=True))

    @property
    def likeness_path(self) -> Path:
        return self.path / "models" / "likeness.json"

    def model_path(self, model: str) -> Path:
        return self.path / "models" / f"{model}.safetensors"

    def recording_path(self, key: str) -> Path:
        return self.path / "recordings" / f"{key}.safetensors"

    def keep_recordings(self, keys: Iterable[str]) -> None:
        wanted = set(map(self.recording_path, keys))
        for path in set(self.path.glob("recordings/*")) - wanted:
            path.unlink()

    def unit_path(self, *name: str) -> Path:
        """Where a finished unit of work waits until the run's tables are written."""
        return self.path.joinpath("work", *name)

    def read_manifest(self) -> Manifest:
        path = self.path / _MANIFEST
        if not path.is_file():
            raise UserError(f"{self.path} is not a run. Make one with `speechlens run`.")
        try:
            stored: dict[str, Any] = json.loads(path.read_bytes())
            if stored["format_version"] > FORMAT_VERSION:
                raise UserError(
                    f"{self.path} has run format {stored['format_version']}, and this speechlens "
                    f"reads up to {FORMAT_VERSION}. Upgrade speechlens to open it."
                )
            return Manifest.model_validate(stored)
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged. Restore it from a backup.") from None

    def holds_finished(self, planned: Manifest) -> bool:
        """Whether the planned run is already here, whole. Anything else here is refused."""
        if not (self.path / _MANIFEST).exists():
            if self.path.exists() and self._holds_others():
                raise UserError(f"{self.path} exists and is not a run. Choose another --out.")
            return False
        stored = self.read_manifest()
        # A cohort that was corrected after a recording was refused carries on in the same folder.
        has_results = stored.complete or self.unit_path().exists()
        if has_results and (differences := stored.differences(planned)):
            raise UserError(
                f"{self.path} holds a different run ({'; '.join(differences)}). "
                "Choose another --out, or delete that folder."
            )
        return stored.complete

    @contextmanager
    def claim(self, planned: Manifest) -> Iterator[None]:
        """Become the only writer of a new run, or of the same run begun earlier."""
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / _LOCK).acquire(timeout=0)
        except Timeout:
            raise UserError(f"Another process is writing {self.path}. Wait for it.") from None
        with lock:
            if not self.holds_finished(planned):
                self._write_manifest(planned)
            yield

    def finish(self, manifest: Manifest) -> None:
        self._write_manifest(manifest.model_copy(update={"complete": True}))
        shutil.rmtree(self.unit_path(), ignore_errors=True)

    def _holds_others(self) -> bool:
        ours = {_LOCK, _MANIFEST + _PARTIAL}
        return self.path.is_file() or any(item.name not in ours for item in self.path.iterdir())

    def _write_manifest(self, manifest: Manifest) -> None:
        write_whole(self.path / _MANIFEST, manifest.model_dump_json(indent=2).encode())
