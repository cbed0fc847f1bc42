"""Telling from file names which files are one person's."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import PurePath

from speechlens.errors import UserError, listed

# DementiaBank numbers visits 001-0, 001-1; AphasiaBank letters them adler01a, adler01b.
_TALKBANK = re.compile(r"(\d{3})-\d|([a-z]+\d+)[a-z]", re.I)
_SAYS_VISIT = re.compile(
    r"(.+?)(?:[-_ .]+|(?<=\d))(?:(?:visit|session|ses|time|wave|year|v)[-_ ]?\d{1,2}"
    r"|pre|post|baseline|follow[-_ ]?up\d?)",
    re.I,
)
# An id with a number in it, and then anything; or any name, and then a number.
_MIGHT_BE_VISIT = re.compile(r"(.*?\d)(?:[-_ .(].+|[a-z]\d?)|(\D+?)[-_ .(]*\d+\)?", re.I)
_MOST_VISITS = 6


def _prefix(pattern: re.Pattern[str], stem: str) -> str | None:
    match = pattern.fullmatch(stem)
    return next(filter(None, match.groups())) if match else None


def _settled_participant(path: PurePath) -> str | None:
    by_convention = _prefix(_TALKBANK, path.stem) if path.suffix.lower() == ".cha" else None
    return by_convention or _prefix(_SAYS_VISIT, path.stem)


def _likely_participant(path: PurePath) -> str:
    return _settled_participant(path) or _prefix(_MIGHT_BE_VISIT, path.stem) or path.stem


def participants_of(paths: Sequence[PurePath], participant_from: str | None) -> list[str]:
    """Each file's participant. `paths` are relative to the cohort's folder."""
    if participant_from == "name":
        return [path.stem for path in paths]
    if participant_from == "folder":
        return [path.parent.name or path.stem for path in paths]
    if participant_from == "prefix":
        return [_likely_participant(path) for path in paths]
    unsettled = [path for path in paths if not _settled_participant(path)]
    if nested := [str(path) for path in unsettled if len(path.parts) > 2]:
        raise _question("Some files are in folders of their own", nested)
    if alike := look_like_visits(unsettled):
        raise _question("Some names look like repeat visits", [str(path) for path in alike])
    return [_settled_participant(path) or path.stem for path in paths]


def look_like_visits(paths: Sequence[PurePath]) -> list[PurePath]:
    """Files that share a prefix, unless it is only a group's: ad_01, ad_02, ... ad_30."""
    sharing = defaultdict(set)
    for path in paths:
        sharing[_likely_participant(path).casefold()].add(path)
    prefixes_in = Counter(
        folder for group in sharing.values() for folder in {p.parent for p in group}
    )

    def is_one_person(prefix: str, group: set[PurePath]) -> bool:
        alone_in_folder = all(prefixes_in[path.parent] == 1 for path in group)
        if any(map(str.isdigit, prefix)):
            return not (alone_in_folder and len(group) > _MOST_VISITS)
        return not alone_in_folder and len(group) <= _MOST_VISITS

    return sorted(
        path
        for prefix, group in sharing.items()
        if len({path.stem for path in group}) > 1 and is_one_person(prefix, group)
        for path in group
    )


def _question(doubt: str, examples: list[str]) -> UserError:
    return UserError(
        f"{doubt} ({listed(examples, 4)}), and one person's files must stay together. Say who is "
        "who with --participant-from: 'prefix' (p01-1 and p01-2 are both p01), 'folder' (each "
        "folder is a person) or 'name' (each name is a person). Or list the files in a table "
        "with a participant_id column."
    )
