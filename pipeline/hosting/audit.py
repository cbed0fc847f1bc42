"""The audit log: who did what and when, a JSON object a line. It never holds anyone's words."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path

from speechlens.errors import UserError


def record(data: Path, user: str, action: str, **about: str | int | None) -> None:
    """What cannot be recorded is not done."""
    entry = {
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "user": user,
        "action": action,
    }
    try:
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(data / "audit.log", "ab", opener=lambda p, f: os.open(p, f, 0o600)) as log:
            log.write(f"{json.dumps(entry | about)}\n".encode())
    except OSError as error:
        raise UserError(f"The audit log cannot be written ({error.strerror}).") from None
