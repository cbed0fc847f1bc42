"""Tags and dependency trees. Tags are Universal POS, plus EX for existential "there"."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from speechlens.models.base import Floats
from speechlens.pipeline.spacy_pipeline import load_pipeline
from speechlens.records import Transcript
from speechlens.words import has_words, is_filler, word_spans

if TYPE_CHECKING:
    from spacy import tokens as spacy_tokens

NO_TAG = ""
_TRANSCRIPTS_AT_ONCE = 32
# spaCy does not promise that threads can share a pipeline.
_ONE_AT_A_TIME = threading.Lock()


class Token(NamedTuple):
    """A word or part of one ("is", "n't"). `head` is a position in the same sentence."""

    text: str
    lemma: str
    pos: str
    fine_tag: str
    relation: str
    head: int
    has_vector: bool


@dataclass(frozen=True)
class Parse:
    """Punctuation is the transcriber's, so sentences hold none."""

    word_tags: list[str]
    sentences: list[list[Token]]
    sentence_vectors: Floats  # (sentences, width); width 0 if the pipeline has no vectors


# Tags, measures and trees all need the parse. It lives exactly as long as its transcript.
_PARSED: WeakKeyDictionary[Transcript, dict[str, Parse]] = WeakKeyDictionary()


def parse_transcripts(transcripts: Iterable[Transcript], tagger: str) -> Iterator[Parse]:
    remaining = iter(transcripts)
    while batch := list(islice(remaining, _TRANSCRIPTS_AT_ONCE)):
        with _ONE_AT_A_TIME:
            parses = _parse_batch(batch, tagger)
        yield from parses


def _parse_batch(batch: list[Transcript], tagger: str) -> list[Parse]:
    pipeline = load_pipeline(tagger)
    parses = [_PARSED.setdefault(transcript, {}) for transcript in batch]
    new = [(item, own) for item, own in zip(batch, parses, strict=True) if tagger not in own]
    texts = (_as_tagged(utterance.text) for item, _ in new for utterance in item.utterances)
    docs = pipeline.pipe(texts, batch_size=256)
    for transcript, own in new:
        own_docs = list(islice(docs, len(transcript.utterances)))
        own[tagger] = _parse(own_docs, pipeline.vocab.vectors_length)
    return [own[tagger] for own in parses]


def tag_transcripts(transcripts: Iterable[Transcript], tagger: str | None) -> Iterator[list[str]]:
    """Each transcript's tags, one for each of its `words`. Without a tagger they are empty."""
    if tagger is None:
        return ([NO_TAG] * len(transcript.words) for transcript in transcripts)
    return (parse.word_tags for parse in parse_transcripts(transcripts, tagger))


def _as_tagged(text: str) -> str:
    # In text typed all in capitals, the tagger takes most words for names.
    return text.lower() if text.isupper() else text


def _parse(docs: list["spacy_tokens.Doc"], width: int) -> Parse:
    spans = [span for doc in docs for span in (doc.sents if doc.has_annotation("DEP") else [doc])]
    sentences = [kept for span in spans if (kept := [t for t in span if has_words(t.text)])]
    vectors: list[object] = [
        sum(t.vector for t in sentence) if width else [] for sentence in sentences
    ]
    return Parse(
        [tag for doc in docs for tag in _word_tags(doc)],
        list(map(_tokens, sentences)),
        np.array(vectors, dtype=np.float32).reshape(len(sentences), width),
    )


def _tokens(sentence: list["spacy_tokens.Token"]) -> list[Token]:
    position = {token.i: index for index, token in enumerate(sentence)}
    return [
        Token(
            token.lower_,
            token.lemma_.lower(),
            _tag(token, token.lower_),
            token.tag_,
            token.dep_,
            # A word may hang from punctuation, and then hangs from whatever that does.
            next((position[up.i] for up in token.ancestors if up.i in position), index),
            token.has_vector,
        )
        for index, token in enumerate(sentence)
    ]


def _word_tags(doc: "spacy_tokens.Doc") -> Iterator[str]:
    """spaCy splits "there's" and "t-shirt". A word takes the tag of its first part."""
    text, at = doc.text, 0
    for start, end in word_spans(text):
        while doc[at].idx + len(doc[at]) <= start:
            at += 1
        yield _tag(doc[at], text[start:end].lower())


def _tag(token: "spacy_tokens.Token", word: str) -> str:
    # Our fillers are English ones: in German, "er" and "um" are ordinary words.
    if token.lang_ == "en" and is_filler(word):
        return "INTJ"
    if token.tag_ == "EX":
        return "EX"
    # Words are never punctuation, whatever the tagger makes of a fragment.
    return "X" if token.pos_ in {"PUNCT", "SYM", "SPACE", ""} else token.pos_
