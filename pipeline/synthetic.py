"""Synthetic descriptions of a picnic scene, with markers planted at overlapping rates.

Every speaker has a rate for each habit of speech, drawn around their group's rate on the log-odds
scale. The groups overlap, so no single transcript gives its label away. None of it is real speech.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

# How often an average speaker takes each option, where the sentence offers it.
USUAL_RATES = {
    "uh": 0.07,
    "um": 0.04,
    "indefinite": 0.45,
    "light_verb": 0.3,
    "existential": 0.22,
    "vague_noun": 0.1,
    "repeat": 0.05,
    "hedge": 0.12,
    "place_first": 0.25,
}
SPEAKER_SPREAD = 0.5

# The amyloid paper's markers, as the gap in log-odds between its two groups.
AMYLOID_MARKERS = {
    "uh": 1.2,
    "indefinite": 1.2,
    "light_verb": 1.1,
    "existential": 1.1,
    "vague_noun": 1.1,
}


@dataclass(frozen=True)
class _Event:
    actors: tuple[str, ...]
    exact_verbs: tuple[str, ...]
    light_verb: str
    objects: tuple[str, ...]
    places: tuple[str, ...]


def _event(actors: str, exact_verbs: str, light_verb: str, objects: str, places: str) -> _Event:
    def options(text: str) -> tuple[str, ...]:
        return tuple(text.split("|"))

    return _Event(
        options(actors), options(exact_verbs), light_verb, options(objects), options(places)
    )


_SCENE = (
    _event("woman|lady|mother", "pouring|serving", "getting", "drink|soda", "on blanket|on rug"),
    _event("man|father|husband", "reading|studying", "having", "book|novel", "under tree|in shade"),
    _event("boy|kid|child", "flying|launching", "getting", "kite", "in field|on lawn"),
    _event("dog|puppy", "chasing|following", "getting", "boy|ball", "across field|along path"),
    _event("girl|child", "building|shaping", "making", "sandcastle|castle", "on beach|by lake"),
    _event("fisherman|man", "catching|landing", "getting", "fish|trout", "on dock|off pier"),
    _event("couple|crew", "sailing|steering", "taking", "boat|sailboat", "on lake|across bay"),
    _event("couple|family", "enjoying|sharing", "having", "picnic|meal", "in park|by tree"),
    _event("radio|stereo", "playing", "doing", "song|tune", "near basket|on blanket"),
    _event("neighbor|driver", "parking|washing", "taking", "car|truck", "by house|in driveway"),
    _event("breeze|wind", "lifting|blowing", "making", "flag|banner", "on pole|near house"),
    _event("girl|toddler", "filling|carrying", "having", "bucket|pail", "by water|near shore"),
    _event("man|guy", "removing|dropping", "taking", "sandal|shoe", "beside basket|on lawn"),
    _event("bird|gull", "circling|watching", "doing", "sail|mast", "over water|in sky"),
)
_OPENINGS = ("Okay.", "Well, let's see.", "All right.", "So it's summer.", "It looks sunny.")
_CLOSINGS = ("That's about it.", "That's all I see.", "Nice day.", "I think that's everything.")
_ASIDES = ("They look happy.", "It's warm out.", "I like that.", "My son is over there too.")
_LINKS = ("", "", "and", "and", "and then", "also")
_HEDGES = ("I think", "I guess", "maybe", "it looks like")
_VAGUE_NOUNS = ("thing", "thing", "stuff")


class _Speaker:
    def __init__(self, rates: Mapping[str, float], rng: np.random.Generator) -> None:
        self.rates = rates
        self.rng = rng

    def describe(self) -> str:
        count = self.rng.integers(8, len(_SCENE))
        sentences = [self._pick(_OPENINGS)]
        for index in self.rng.permutation(len(_SCENE))[:count]:
            sentences.append(self._sentence(_SCENE[index]))
            if self.rng.random() < 0.1:
                sentences.append(self._pick(_ASIDES))
        return " ".join([*sentences, self._pick(_CLOSINGS)])

    def _does(self, habit: str) -> bool:
        return bool(self.rng.random() < self.rates[habit])

    def _pick(self, options: tuple[str, ...]) -> str:
        return options[self.rng.integers(len(options))]

    def _noun_phrase(self, noun: str, may_be_vague: bool = True) -> str:
        if may_be_vague and self._does("vague_noun"):
            noun = self._pick(_VAGUE_NOUNS)
        indefinite = "some" if noun == "stuff" else "a"
        article = indefinite if self._does("indefinite") else "the"
        return f"{article} {article} {noun}" if self._does("repeat") else f"{article} {noun}"

    def _sentence(self, event: _Event) -> str:
        actor = self._noun_phrase(self._pick(event.actors), may_be_vague=False)
        verb = event.light_verb if self._does("light_verb") else self._pick(event.exact_verbs)
        if self._does("existential"):
            phrases = [self._pick(("there's", "there's", "there is")), actor, verb]
        else:
            phrases = [actor, f"is {verb}"]
        phrases.append(self._noun_phrase(self._pick(event.objects)))
        if self.rng.random() < 0.75:
            preposition, noun = self._pick(event.places).split()
            place = f"{preposition} {self._noun_phrase(noun)}"
            phrases.insert(0 if self._does("place_first") else len(phrases), place)
        if self._does("hedge"):
            phrases.insert(0, self._pick(_HEDGES))
        spoken = [self._pick(_LINKS)]
        for phrase in phrases:
            spoken += [f"{filler}," for filler in ("uh", "um") if self._does(filler)]
            spoken.append(phrase)
        text = " ".join(spoken).strip()
        return f"{text[0].upper()}{text[1:]}."


def picnic_cohort(
    *,
    seed: int,
    n_positive: int = 36,
    n_negative: int = 35,
    markers: Mapping[str, float] = AMYLOID_MARKERS,
    visits: int = 1,
) -> pd.DataFrame:
    """A cohort table. `markers` maps a habit to its log-odds in positives minus negatives."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(["positive"] * n_positive + ["negative"] * n_negative)
    rows = []
    for number, label in enumerate(labels, start=1):
        side = 0.5 if label == "positive" else -0.5
        rates = {
            habit: expit(logit(rate) + rng.normal(side * markers.get(habit, 0), SPEAKER_SPREAD))
            for habit, rate in USUAL_RATES.items()
        }
        speaker = _Speaker(rates, rng)
        participant = f"synthetic-{number:03d}"
        person = {"age": int(rng.normal(68, 7)), "sex": rng.choice(["female", "male"])}
        for visit in range(1, visits + 1):
            rows.append(
                {
                    "participant_id": participant,
                    "sample_id": participant if visits == 1 else f"{participant}-v{visit}",
                    "label": label,
                    "synthetic": "yes",
                    **person,
                    "text": speaker.describe(),
                }
            )
    return pd.DataFrame(rows)
