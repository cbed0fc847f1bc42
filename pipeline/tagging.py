"""A part-of-speech tag for each word: Universal POS, plus EX for existential "there"."""

from collections.abc import Iterable, Iterator
from itertools import islice, tee
from typing import TYPE_CHECKING

from speechlens.pipeline.spacy_pipeline import load_pipeline
from speechlens.records import Transcript
from speechlens.words import is_filler, word_spans

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token


def tag_transcripts(transcripts: Iterable[Transcript], tagger: str) -> Iterator[list[str]]:
    """Each transcript's tags, one for each of its `words`."""
    transcripts, again = tee(transcripts)
    texts = (_as_tagged(utterance.text) for item in again for utterance in item.utterances)
    docs = load_pipeline(tagger).pipe(texts, disable=["lemmatizer"], batch_size=256)
    for transcript in transcripts:
        own_docs = islice(docs, len(transcript.utterances))
        yield [tag for doc in own_docs for tag in _word_tags(doc)]


def _as_tagged(text: str) -> str:
    # In text typed all in capitals, the tagger takes most words for names.
    return text.lower() if text.isupper() else text


def _word_tags(doc: "Doc") -> Iterator[str]:
    """spaCy splits "there's" and "t-shirt". A word takes the tag of its first part."""
    text, tokens = doc.text, iter(doc)
    token = next(tokens)
    for start, end in word_spans(text):
        while token.idx + len(token) <= start:
            token = next(tokens)
        yield "INTJ" if is_filler(text[start:end].lower()) else _tag(token)


def _tag(token: "Token") -> str:
    if token.tag_ == "EX":
        return "EX"
    # Words are never punctuation, whatever the tagger makes of a fragment.
    return "X" if token.pos_ in {"PUNCT", "SYM", "SPACE", ""} else token.pos_
