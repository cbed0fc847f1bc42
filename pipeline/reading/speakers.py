"""Deciding whose speech is the participant's. Where the file leaves doubt, the user is asked."""

import re
from collections.abc import Mapping, Sequence

from speechlens.errors import UserError, listed

PARTICIPANT_NAMES = {
    *("p", "par", "pt", "pat", "participant", "patient", "subject", "subj", "client", "pwa"),
    *("interviewee", "respondent", "chi", "child", "target child", "target adult"),
}
EXAMINER_NAMES = {
    *(
        "e",
        "i",
        "q",
        "ex",
        "exa",
        "exam",
        "exp",
        "inv",
        "int",
        "ra",
        "slp",
        "slt",
        "dr",
        "examiner",
    ),
    *("interviewer", "investigator", "clinician", "researcher", "experimenter", "therapist"),
    *("doctor", "tester", "assessor", "nurse", "moderator", "psychologist", "neurologist"),
}
BYSTANDER_NAMES = {
    *("mot", "fat", "oth", "mother", "father", "wife", "husband", "spouse", "partner", "son"),
    *("daughter", "carer", "caregiver", "caretaker", "relative", "friend", "interpreter"),
}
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
    """ "Patient 2", "P01" and "Dr. Lee" count by their first word. "P. Lee" is just an initial."""
    first_word = re.match(r"[^\W\d]*", name_key(name))
    letters_only = re.sub(r"[\d\W]+$", "", name_key(name))
    return letters_only in names or bool(
        first_word and first_word[0][1:] and first_word[0] in names
    )


def has_usual_name(name: str) -> bool:
    return _is_one_of(PARTICIPANT_NAMES | EXAMINER_NAMES, name)


def choose_speaker(
    speaking: Sequence[str], aliases: Mapping[str, Sequence[str]], wanted: str | None
) -> str:
    """`aliases` are a file's own names and roles for its speakers, the silent ones too."""
    everyone = list(dict.fromkeys([*speaking, *aliases]))

    def known_as(names: set[str]) -> list[str]:
        return [
            speaker
            for speaker in everyone
            if any(_is_one_of(names, name) for name in (speaker, *aliases.get(speaker, ())))
        ]

    if wanted:
        key = name_key(wanted).strip("*:")
        chosen = [speaker for speaker in everyone if name_key(speaker) == key] or [
            speaker for speaker in everyone if key in map(name_key, aliases.get(speaker, ()))
        ]
        doubt = f"No single speaker is called '{wanted}'."
    else:
        # A role outranks a code: CHI may be declared a sibling, and PAR an investigator.
        others = known_as(EXAMINER_NAMES | BYSTANDER_NAMES)
        chosen = [speaker for speaker in known_as(PARTICIPANT_NAMES) if speaker not in others]
        chosen = chosen or [speaker for speaker in speaking if speaker not in others]
        doubt = "It is not clear which speaker is the participant."
    if len(chosen) != 1:
        raise ChoiceNeeded(
            f"{doubt} The speakers are: {listed(speaking, 30)}.", "speaker", speaking
        )
    if chosen[0] not in speaking:
        message = f"{chosen[0]} says nothing. Those who speak are: {listed(speaking, 30)}."
        raise ChoiceNeeded(message, "speaker", speaking)
    return chosen[0]
