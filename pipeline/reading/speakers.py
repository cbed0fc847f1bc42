"""Deciding whose speech is the participant's. Where the file leaves doubt, the user is asked."""

import re
from collections.abc import Mapping, Sequence

from speechlens.errors import UserError, listed

PARTICIPANT_NAMES = {
    *("p", "par", "pt", "participant", "patient", "subject", "subj", "client", "pwa"),
    *("interviewee", "respondent", "chi", "child", "target child", "target adult"),
}
EXAMINER_NAMES = {
    *("e", "q", "ex", "exa", "exam", "exp", "inv", "int", "ra", "slp", "slt", "examiner"),
    *("interviewer", "investigator", "clinician", "researcher", "experimenter", "therapist"),
    *("doctor", "tester", "assessor", "nurse", "moderator", "psychologist", "neurologist"),
    "assistant",
}
# These are seldom the participant, but not so seldom that whoever is left must be.
_COMPANION_NAMES = {
    *("mot", "fat", "oth", "mother", "father", "wife", "husband", "spouse", "partner", "son"),
    *("daughter", "carer", "caregiver", "caretaker", "relative", "friend", "interpreter"),
    *("other", "dr", "i"),
}
_TARGET_NAMES = {"par", "target child", "target adult"}
UNNAMED = "unnamed"


class ChoiceNeeded(UserError):
    """The file holds several speakers or tasks. A dashboard can offer `choices` in a selector."""

    def __init__(self, message: str, option: str, choices: Sequence[str]) -> None:
        super().__init__(
            f"{message} Choose one with --{option}, or a '{option}' column in a cohort."
        )
        self.option = option
        self.choices = list(choices)


def name_key(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def _is_one_of(names: set[str], name: str) -> bool:
    """Numbers are ignored (P01), and a role counts among other words (Speech therapist)."""
    key = name_key(name)
    long_parts = {part for part in re.split(r"[\d\W]", key) if len(part) > 3 or part == "dr"}
    return key.rstrip("0123456789 #.-") in names or not long_parts.isdisjoint(names)


def is_examiner(name: str) -> bool:
    return _is_one_of(EXAMINER_NAMES, name)


def has_usual_name(name: str) -> bool:
    return _is_one_of(PARTICIPANT_NAMES | EXAMINER_NAMES | _COMPANION_NAMES, name)


def choose_speaker(
    speaking: Sequence[str],
    aliases: Mapping[str, Sequence[str]],
    wanted: str | None,
    must_ask: bool,
) -> str:
    """`aliases` are a file's own names and roles for its speakers, the silent ones too."""
    everyone = list(dict.fromkeys([*speaking, *aliases]))

    def known_as(names: set[str]) -> set[str]:
        return {
            speaker
            for speaker in everyone
            if any(_is_one_of(names, name) for name in (speaker, *aliases.get(speaker, ())))
        }

    if wanted:
        key = name_key(wanted).strip("*:")
        chosen = [speaker for speaker in everyone if name_key(speaker) == key] or [
            speaker for speaker in everyone if key in map(name_key, aliases.get(speaker, ()))
        ]
        doubt = f"No single speaker is called '{wanted}'."
    else:
        # A role outranks a code: CHI may be declared a sibling, and PAR an investigator.
        examiners, companions = known_as(EXAMINER_NAMES), known_as(_COMPANION_NAMES)
        candidates = known_as(PARTICIPANT_NAMES) - examiners - companions
        # Beside a target child, a plain "Child" is a sibling.
        targets = candidates & known_as(_TARGET_NAMES)
        left = set(speaking) - examiners
        is_doubtful = len(everyone) > 1 and left & (companions | {UNNAMED})
        chosen = [] if must_ask else list(targets or candidates or (() if is_doubtful else left))
        doubt = "It is not clear which speaker is the participant."
    if len(chosen) != 1:
        raise ChoiceNeeded(
            f"{doubt} The speakers are: {listed(speaking, 30)}.", "speaker", speaking
        )
    if chosen[0] not in speaking:
        message = f"{chosen[0]} says nothing. Those who speak are: {listed(speaking, 30)}."
        raise ChoiceNeeded(message, "speaker", speaking)
    return chosen[0]
