import pytest
from helpers import SHARED_DATA

from speechlens.pipeline.parsing import tag_transcripts
from speechlens.pipeline.reading.transcript import read_text
from speechlens.records import Transcript, Utterance
from speechlens.settings import Settings
from speechlens.words import has_words, is_filler, word_spans

SPOKEN_POS = SHARED_DATA / "spoken-pos"


def terms(text):
    transcript = read_text(text)
    tags = next(tag_transcripts([transcript], Settings().tagger))
    return [f"{word}/{tag}" for word, tag in zip(transcript.words, tags, strict=True)]


@pytest.mark.parametrize("text", ["There's a tree over there.", "THERE’S A TREE OVER THERE."])
def test_existential_there_counts_under_ex_even_in_a_contraction(text):
    assert terms(text) == ["there's/EX", "a/DET", "tree/NOUN", "over/ADV", "there/ADV"]


def test_fillers_are_interjections_however_they_are_spelt():
    fillers = ["uh", "um", "er", "erm", "urr", "mm", "mhm", "uhmm", "uh-huh", "hmm", "ahh"]
    tagged = terms(" ".join(f"the {filler} boy runs." for filler in fillers))
    assert tagged[1::4] == [f"{filler}/INTJ" for filler in fillers]


@pytest.mark.parametrize("word", ["a", "am", "her", "me", "or", "arm", "home", "hum", "em", "urn"])
def test_ordinary_words_are_not_fillers(word):
    assert not is_filler(word)


def test_every_word_gets_one_tag_whatever_surrounds_it():
    assert len(terms('"İt" — <the boy>, t-shirt... can\'t; 2,500 (and) a/b \U0001f600 ok')) == 11


@pytest.mark.skipif(not SPOKEN_POS.exists(), reason="needs the UD English-ESLSpok files")
def test_tags_agree_with_a_treebank_of_spoken_english():
    blocks = [b for f in SPOKEN_POS.glob("*.conllu") for b in f.read_text().strip().split("\n\n")]
    sentences = [[r.split("\t") for r in b.splitlines() if r[:1].isdigit()] for b in blocks]
    transcripts, gold = [], []
    for rows in sentences:
        text, starts = "", {}
        for _, form, _, tag, fine_tag, *_ in rows:
            # The treebank splits contractions, which users write as one word.
            text += "" if not text or form.startswith(("'", "n't")) else " "
            starts[len(text)] = (tag, fine_tag)
            text += form
        if has_words(text):
            transcripts.append(Transcript((Utterance(text),)))
            gold += [starts.get(start) for start, _ in word_spans(text)]
    ours = [tag for tags in tag_transcripts(transcripts, Settings().tagger) for tag in tags]
    pairs = [(tag, *truth) for tag, truth in zip(ours, gold, strict=True) if truth]
    accuracy = sum(tag.replace("EX", "PRON") == truth for tag, truth, _ in pairs) / len(pairs)
    found = [tag == "EX" for tag, _, fine_tag in pairs if fine_tag == "EX"]
    print(f"{accuracy:.4f} of {len(pairs)} words; {sum(found)} of {len(found)} existentials")
    assert accuracy >= 0.94
    assert len(found) == 11 and sum(found) >= 10
