"""The share of tokens in each word class."""

from speechlens.pipeline.measures.base import Formula, group, ratio

_NEGATIONS = {"no", "not", "n't", "never", "none", "nothing", "nobody", "nowhere", "neither", "nor"}


def _pos(tag: str, title: str, example: str) -> tuple[str, str, str, Formula]:
    definition = f"Share of tokens tagged {tag} ({example})."
    return f"pos_{tag.lower()}", title, definition, lambda t: ratio(t.pos[tag], len(t.tokens))


def _form(tag: str, title: str, example: str) -> tuple[str, str, str, Formula]:
    return (
        f"tag_{tag.lower()}",
        title,
        f"Share of tokens with the Penn tag {tag} ({example}).",
        lambda t: t.share(lambda token: token.fine_tag == tag and token.pos != "INTJ"),
    )


FORMULAS = (
    group(
        "Open-class words",
        _pos("NOUN", "Nouns", "kite"),
        _pos("PROPN", "Names", "Cinderella"),
        _pos("VERB", "Verbs", "pours"),
        _pos("ADJ", "Adjectives", "sunny"),
        _pos("ADV", "Adverbs", "slowly"),
        _form("NNS", "Plural nouns", "kites"),
        _form("VB", "Bare verbs", "to pour"),
        _form("VBD", "Past-tense verbs", "poured"),
        _form("VBG", "Verbs in -ing", "pouring"),
        _form("VBN", "Past participles", "was taken"),
        _form("VBZ", "Present verbs, third person", "she pours"),
        _form("VBP", "Present verbs, other persons", "they pour"),
    )
    | group(
        "Closed-class words",
        _pos("ADP", "Prepositions", "under"),
        _pos("AUX", "Auxiliaries", "is"),
        _pos("CCONJ", "Coordinating conjunctions", "and"),
        _pos("SCONJ", "Subordinating conjunctions", "since"),
        _pos("DET", "Determiners", "the"),
        _pos("PRON", "Pronouns", "she"),
        _pos("PART", "Particles", "to"),
        _pos("EX", "Existential there", "there is"),
        _form("MD", "Modal verbs", "could"),
        (
            "negations",
            "Negations",
            "Share of tokens that negate (not, no, never, none and the like).",
            lambda t: t.share(lambda token: token.text in _NEGATIONS),
        ),
    )
    | group(
        "Other parts of speech",
        _pos("INTJ", "Interjections and fillers", "oh, um"),
        _pos("NUM", "Numbers", "two"),
        _pos("X", "Unclassified words", "fragments"),
    )
)
