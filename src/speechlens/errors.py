"""The one error that users are meant to see."""

from collections.abc import Iterable


class UserError(Exception):
    """Bad input. The message names the file or row, the problem and the fix, never the speech."""

    def at(self, place: str) -> "UserError":
        """The same error, saying where it arose."""
        return UserError(f"{place}: {self}")


def listed(names: Iterable[str], most: int = 8) -> str:
    """Distinct names for a message, cut short when there are many."""
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest
