"""spaCy's dependency relations in the pathology paper's groups, and how far they reach."""

from speechlens.pipeline.measures.base import Formula, Formulas, Text, group, mean, ratio, spread

# Each relation's plain name, and an example with the dependent in capitals.
_RELATIONS = {
    "Noun phrases": {
        "det": ("Determiner of a noun", "THE boy"),
        "predet": ("Predeterminer", "ALL the boys"),
        "amod": ("Adjective on a noun", "a BIG kite"),
        "nummod": ("Number on a noun", "TWO boys"),
        "quantmod": ("Modifier of a number", "ABOUT ten"),
        "compound": ("Compound noun", "a PICNIC basket"),
        "nmod": ("Other modifier of a noun", "TEA and coffee cups"),
        "poss": ("Possessor", "HER slipper"),
        "case": ("Possessive marker", "the boy'S kite"),
        "appos": ("Apposition", "her sister, ANN"),
    },
    "Verb phrases": {
        "aux": ("Auxiliary of a verb", "IS flying"),
        "auxpass": ("Passive auxiliary", "WAS lost"),
        "advmod": ("Adverbial", "ran QUICKLY"),
        "npadvmod": ("Noun as adverbial", "left that NIGHT"),
        "neg": ("Negated verb", "did NOT go"),
        "prt": ("Verb particle", "picked UP"),
    },
    "Conjunctions and prepositions": {
        "cc": ("Coordinator", "cats AND dogs"),
        "conj": ("Conjunct", "cats and DOGS"),
        "preconj": ("Word before a conjunction", "BOTH cats and dogs"),
        "prep": ("Prepositional phrase", "sat ON the rug"),
        "pobj": ("Object of a preposition", "on the RUG"),
        "pcomp": ("Clause after a preposition", "by RUNNING"),
    },
    "Argument structure": {
        "nsubj": ("Subject", "SHE danced"),
        "nsubjpass": ("Passive subject", "IT was lost"),
        "csubj": ("Clause as subject", "that she DANCED surprised them"),
        "expl": ("Empty subject", "THERE is a boy"),
        "dobj": ("Direct object", "flies a KITE"),
        "dative": ("Indirect object", "gave HER a dress"),
        "attr": ("Noun after be", "is a PRINCE"),
        "acomp": ("Adjective after a verb", "looks HAPPY"),
        "oprd": ("Object's predicate", "called her CINDERELLA"),
        "agent": ("Agent of a passive", "found BY him"),
    },
    "Between clauses": {
        "advcl": ("Adverbial clause", "left when it STRUCK"),
        "ccomp": ("Complement clause", "said she LEFT"),
        "xcomp": ("Open complement", "wants to GO"),
        "relcl": ("Relative clause", "the girl who LEFT"),
        "acl": ("Clause on a noun", "a boy FLYING a kite"),
        "mark": ("Subordinator", "BECAUSE she left"),
        "parataxis": ("Side-by-side clause", "it is, I THINK, late"),
    },
    "Other dependencies": {
        "ROOT": ("Sentence root", "she DANCED"),
        "intj": ("Interjection", "WELL, she left"),
        "meta": ("Aside", "a remark outside the sentence"),
        "dep": ("Unclassified relation", "what the parser cannot place"),
    },
}
RELATION_TITLES = {name: entry[0] for own in _RELATIONS.values() for name, entry in own.items()}


def _relation(name: str, title: str, example: str) -> tuple[str, str, str, Formula]:
    return (
        f"dep_{name.lower()}",
        title,
        f"Share of tokens with the relation {name} ({example}).",
        lambda t: ratio(t.relations[name], len(t.tokens)),
    )


def _distances(text: Text) -> list[list[int]]:
    return [
        [abs(token.head - position) for position, token in enumerate(sentence)]
        for sentence in text.parse.sentences
    ]


def _mean_distances(text: Text) -> list[float]:
    return list(map(mean, _distances(text)))


def _adjacent_shares(text: Text) -> list[float]:
    return [sentence.count(1) / len(sentence) for sentence in _distances(text)]


FORMULAS: Formulas = {
    measure: formula
    for title, relations in _RELATIONS.items()
    for name, entry in relations.items()
    for measure, formula in group(title, _relation(name, *entry)).items()
} | group(
    "Dependency distance",
    (
        "dependency_distance_mean",
        "Dependency distance, mean",
        "Tokens from a word to its head (0 for the root), averaged in each sentence, then overall.",
        lambda t: mean(_mean_distances(t)),
    ),
    (
        "dependency_distance_sd",
        "Dependency distance, SD",
        "Standard deviation of the sentences' mean distances.",
        lambda t: spread(_mean_distances(t)),
    ),
    (
        "adjacent_mean",
        "Adjacent dependencies, mean",
        "Share of a sentence's tokens that stand next to their head, averaged over sentences.",
        lambda t: mean(_adjacent_shares(t)),
    ),
    (
        "adjacent_sd",
        "Adjacent dependencies, SD",
        "Standard deviation of that share over sentences.",
        lambda t: spread(_adjacent_shares(t)),
    ),
)
