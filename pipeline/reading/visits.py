"""Telling from file names which files are one person's."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from speechlens.errors import UserError, listed

# DementiaBank numbers visits 001-0, 001-1; AphasiaBank letters them adler01a, adler01b.
_TALKBANK = re.compile(r"(\d{3})-\d|([a-z]+\d+)[a-z]", re.I)
_SAYS_VISIT = re.compile(
    r"(.+?)(?:[-_ .]+|(?<=\d))(?:(?:visit|session|ses|time|wave|year|v)[-_ ]?\d{1,2}"
    r"|pre|post|baseline|follow[-_ ]?up\d?)",
    re.I,
)
# Where a name divides: at separators, after a number (p01|a), and in lee|2 but not in p|01.
_JOINT = re.compile(r"[\W_]+|(?<=\d)(?=[^\W\d_])|(?<=[^\W\d_]{3})(?=\d$)")
_MOST_SAMPLES_A_PERSON = 12

Named = tuple[str, str]  # a group, and a name within it


def _parts(name: str) -> Iterator[tuple[str, str]]:
    """The name's starts and ends, any of which might be the person."""
    yield from (("start", name), ("end", name))
    for joint in _JOINT.finditer(name):
        yield from (("start", name[: joint.start()]), ("end", name[joint.end() :]))


def _possible_people(names: Sequence[Named]) -> dict[tuple[str, str, str], set[Named]]:
    """Parts that a few names in one group share. What all of them share names the group or task."""
    sizes = Counter(group for group, _ in set(names))
    sharing = defaultdict(set)
    for group, name in names:
        for side, part in _parts(name):
            if part:
                sharing[group, side, part.casefold()].add((group, name))

    def could_be_one_person(group: str, side: str, part: str, count: int) -> bool:
        is_everyone, is_few = count == sizes[group], count <= _MOST_SAMPLES_A_PERSON
        has_number = any(map(str.isdigit, part))
        if side == "start":
            return (has_number and not (is_everyone and count > 3)) or (is_few and not is_everyone)
        return not is_everyone and len(part) > 1 and (is_few if has_number else count <= 3)

    return {
        key: alike
        for key, alike in sharing.items()
        if len(alike) > 1 and could_be_one_person(*key, len(alike))
    }


def look_like_visits(names: Sequence[Named]) -> list[str]:
    return sorted({name for alike in _possible_people(names).values() for _, name in alike})


def _by_shared_start(names: Sequence[Named]) -> list[str]:
    people = _possible_people(names)

    def person(group: str, name: str) -> str:
        starts = sorted({part for side, part in _parts(name) if side == "start"}, key=len)
        sizes = {start: len(people.get((group, "start", start.casefold()), ())) for start in starts}
        shared = [start for start in starts if sizes[start]]
        few = [start for start in shared if sizes[start] <= _MOST_SAMPLES_A_PERSON]
        return few[0] if few else shared[-1] if shared else name

    return [person(group, name) for group, name in names]


def _settled_participant(path: PurePath) -> str | None:
    match = _TALKBANK.fullmatch(path.stem) if path.suffix.lower() == ".cha" else None
    match = match or _SAYS_VISIT.fullmatch(path.stem)
    return next(filter(None, match.groups())) if match else None


def participants_of(paths: Sequence[PurePath], participant_from: str | None) -> list[str]:
    """Each file's participant. `paths` are relative to the cohort's folder."""
    if participant_from == "name":
        return [path.stem for path in paths]
    if participant_from == "folder":
        return [path.parts[1] if len(path.parts) > 2 else path.stem for path in paths]
    names = [
        (path.parts[0] if len(path.parts) > 1 else "", _settled_participant(path) or path.stem)
        for path in paths
    ]
    if participant_from == "prefix":
        return _by_shared_start(names)
    if nested := [p.as_posix() for p in paths if len(p.parts) > 2 and not _settled_participant(p)]:
        raise _question("Some files are in folders of their own", nested)
    if alike := look_like_visits(names):
        raise _question("Some names look like repeat visits", alike)
    return [name for _, name in names]


def _question(doubt: str, examples: list[str]) -> UserError:
    return UserError(
        f"{doubt} ({listed(examples, 4)}), and one person's files must stay together. Say who is "
        "who with --participant-from: 'prefix' (p01-1 and p01-2 are both p01), 'folder' (each "
        "folder inside a label's is a person) or 'name' (each name is a person). For any other "
        "scheme, list the files in a table with a participant_id column."
    )
