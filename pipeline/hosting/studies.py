"""Studies started from the dashboard. Each is a folder, run by a process of its own."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock, Timeout

from speechlens import progress
from speechlens.errors import UserError, listed
from speechlens.store import RunFolder, write_whole

Files = Mapping[str, bytes]
# Asking takes the study's lock for a moment, which another asker would mistake for the study.
_ASKING = threading.Lock()
_BAR = re.compile(r"^(?P<stage>[^:]+): +\d+%\|.*\| (?P<done>\d+)/(?P<total>\d+)")


def _save(files: Files, folder: Path) -> Path:
    """Returns the cohort among the files: its one table, or else their folder."""
    from speechlens.pipeline.reading.grid import TABLE_SUFFIXES

    for name, content in files.items():
        parts = [part for part in PurePosixPath(name.replace("\\", "/")).parts if part.strip("./:")]
        write_whole(folder.joinpath(*(part.replace(":", "_") for part in parts)), content)
    tables = [path for path in folder.rglob("[!.~]*") if path.suffix.lower() in TABLE_SUFFIXES]
    if len(tables) > 1:
        raise UserError(f"Upload one table, not several: {listed(path.name for path in tables)}.")
    inside = list(folder.iterdir())
    return tables[0] if tables else inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


@contextmanager
def unpacked(files: Files) -> Iterator[tuple[Path, Path]]:
    """An upload's cohort and the folder around it, for as long as it is being checked."""
    with tempfile.TemporaryDirectory() as scratch:
        yield _save(files, Path(scratch)), Path(scratch)


@dataclass(frozen=True)
class Study:
    path: Path

    @classmethod
    def create(
        cls,
        workspace: Path,
        name: str,
        files: Files,
        reading: Mapping[str, Any],
        settings: Mapping[str, Any],
    ) -> "Study":
        workspace.mkdir(mode=0o700, parents=True, exist_ok=True)
        now = datetime.now()
        study = cls(Path(tempfile.mkdtemp(prefix=f"{now:%Y%m%d-%H%M%S}-", dir=workspace)))
        cohort = _save(files, study.path / "cohort").relative_to(study.path)
        title = f"{name} ({now:%d %b %Y, %H:%M:%S})"
        plan = {"title": title, "cohort": str(cohort), "reading": reading, "settings": settings}
        write_whole(study.path / "study.json", json.dumps(plan).encode())
        return study

    @property
    def plan(self) -> dict[str, Any]:
        return json.loads((self.path / "study.json").read_bytes())

    @property
    def title(self) -> str:
        return self.plan["title"]

    @property
    def run_path(self) -> Path:
        return self.path / "run"

    @property
    def is_finished(self) -> bool:
        try:
            return RunFolder(self.run_path).read_manifest().complete
        except UserError:
            return False

    @property
    def is_running(self) -> bool:
        if not self.path.exists():
            return False
        try:
            with _ASKING, FileLock(self.path / "lock", timeout=0):
                return False
        except Timeout:
            return True

    @property
    def problem(self) -> str:
        path = self.path / "problem"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def progress(self) -> tuple[str, float]:
        """The stage, and how much of it is done."""
        log = (self.path / "log").read_text(encoding="utf-8", errors="replace")
        bars = [found for line in log.splitlines() if (found := _BAR.match(line))]
        if not bars:
            return "Loading the models", 0
        stage, done, total = bars[-1].groups()
        return f"{stage}: {done} of {total}", int(done) / int(total)

    def start(self) -> None:
        """Start or resume. It returns once the process holds the study's lock."""
        if self.is_running:
            return
        (self.path / "problem").unlink(missing_ok=True)
        with (self.path / "log").open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, self.path],
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
            )
        assert process.stdout
        process.stdout.readline()
        threading.Thread(target=process.communicate, daemon=True).start()

    def cancel(self) -> None:
        if self.is_running:
            os.kill(int((self.path / "pid").read_text()), signal.SIGTERM)
            with FileLock(self.path / "lock", timeout=30):
                pass

    def delete(self) -> None:
        self.cancel()
        shutil.rmtree(self.path)


def studies_in(workspace: Path, pattern: str = "*") -> list[Study]:
    """Newest first."""
    return [
        Study(plan.parent) for plan in sorted(workspace.glob(f"{pattern}/study.json"), reverse=True)
    ]


def _carry_out(study: Study) -> None:
    with FileLock(study.path / "lock", timeout=5):
        write_whole(study.path / "pid", str(os.getpid()).encode())
        print("started", flush=True)
        if hasattr(os, "nice"):
            os.nice(15)
        import speechlens

        progress.LOG_INTERVAL = 1
        plan = study.plan
        try:
            source, within = study.path / plan["cohort"], study.path / "cohort"
            cohort = speechlens.read_cohort(source, within=within, **plan["reading"])
            speechlens.run(cohort, study.run_path, **plan["settings"])
        except UserError as error:
            problem = str(error).replace(f"{study.path}{os.sep}", "")
            write_whole(study.path / "problem", problem.encode())
        except Exception as error:
            progress.log_without_message(error)
            write_whole(study.path / "problem", f"It failed ({type(error).__name__}).".encode())


if __name__ == "__main__":
    _carry_out(Study(Path(sys.argv[1])))
