"""Where Streamlit's uploads fall short: they go through the disk, and need no sign-in."""

import sys
from typing import Any

from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx

_ALLOWED_SESSIONS: set[str] = set()
# Enough for two visits.
_FILES_A_SESSION = 2


def keep_in_memory() -> None:
    MultiPartParser.spool_max_size = sys.maxsize


def allow(is_allowed: bool) -> None:
    """Say whether the current session may upload."""
    if context := get_script_run_ctx():
        (_ALLOWED_SESSIONS.add if is_allowed else _ALLOWED_SESSIONS.discard)(context.session_id)


def limit(megabytes: int) -> None:
    add_file = MemoryUploadedFileManager.add_file

    def add_if_allowed(manager: Any, session_id: str, file: Any) -> None:
        if session_id not in _ALLOWED_SESSIONS:
            raise HTTPException(403, "This account may not upload.")
        held = [file, *manager.file_storage.get(session_id, {}).values()]
        if sum(len(own.data) for own in held) > _FILES_A_SESSION * megabytes * 2**20:
            raise HTTPException(413, "Remove some uploads first, or reload the page.")
        add_file(manager, session_id, file)

    MemoryUploadedFileManager.add_file = add_if_allowed  # type: ignore[method-assign, assignment]
