import contextlib
import io
import unicodedata
import zipfile

import docx
import formats
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given
from hypothesis import strategies as st

from speechlens import UserError
from speechlens.pipeline.reading import files
from speechlens.pipeline.reading.transcript import parse_bytes, read_text, read_transcript
from speechlens.words import split_words, tidy, word_spans

TURNS = [
    ("Examiner", "Tell me what you see."),
    ("Patient", "Um, there's a boy with a kite."),
    ("Examiner", "Anything else?"),
    ("Patient", "And, uh, the the man is at the café."),
]
SPOKEN = "um there's a boy with a kite and uh the the man is at the café"
VOCABULARY = ["um", "uh", "the", "a", "boy", "there's", "café", "k", "t-shirt", "don't", "i", "no"]
sentences = st.lists(st.sampled_from(VOCABULARY), min_size=2, max_size=9).map(" ".join)
conversations = st.lists(st.tuples(st.sampled_from(["Examiner", "Patient"]), sentences), max_size=6)


def words(text, **choices):
    return " ".join(read_text(text, **choices).words)


@pytest.mark.parametrize("name", formats.TEXT_FORMATS)
@given(turns=conversations)
def test_the_same_speech_gives_the_same_utterances_in_every_format(name, turns):
    turns = [(who, f"{said}.") for who, said in [*turns, ("Patient", "the end")]]
    text = formats.TEXT_FORMATS[name](turns)
    expected = [said for who, said in turns if who == "Patient"]
    for transcript in (parse_bytes(text.encode(), name).transcript(), read_text(text)):
        assert [utterance.text for utterance in transcript.utterances] == expected


@pytest.mark.parametrize("name", formats.WORD_FORMATS)
def test_word_documents(name):
    assert (
        " ".join(parse_bytes(formats.WORD_FORMATS[name](TURNS), name).transcript().words) == SPOKEN
    )


@pytest.mark.parametrize("name", formats.TEXT_FORMATS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_endings_change_nothing(name, encoding, newline):
    text = formats.TEXT_FORMATS[name](TURNS).replace("there's", "there’s").replace("\n", newline)
    assert " ".join(parse_bytes(text.encode(encoding), name).transcript().words) == SPOKEN


@pytest.mark.parametrize("name", ["a.vtt", "a.srt", "a.TextGrid", "a.eaf"])
def test_times_are_kept(name):
    utterances = read_text(formats.TEXT_FORMATS[name](TURNS)).utterances
    assert [(utterance.start, utterance.end) for utterance in utterances] == [(1, 1.9), (3, 3.9)]


@pytest.mark.parametrize(
    "restyle",
    [
        str.upper,
        lambda text: unicodedata.normalize("NFD", text),
        lambda text: text.replace(" ", "\u00a0 "),
        lambda text: text.replace("'", "`").replace("kite", "ki\u00adte"),
        lambda text: text.replace("Examiner:", "E:").replace("Patient:", "P01:"),
        lambda text: text.replace("Examiner:", "Speech therapist:").replace("Patient:", "Ray Ash:"),
        lambda text: text.replace("Examiner:", "**Examiner:**").replace("Patient:", "**Patient**:"),
        lambda text: text.replace(": ", "\t"),
        lambda text: text.replace(": ", "\n"),
        lambda text: text.replace("Examiner:", "Patient's wife:"),
        lambda text: text.replace("Examiner:", "dr. van Dijk:"),
        lambda text: text.replace("Examiner: A", "Examiner:20 seconds. A"),
        lambda text: text.replace("Examiner:", "I:").replace("Patient:", "P:").replace("\n", " "),
        lambda text: f"Patient: John Smith\nMMSE: 21\nParticipant: 017\n\n{text}",
        lambda text: text.replace(": ", " - "),
        lambda text: text.replace(": ", " (00:12): "),
        lambda text: text.replace(": ", "  0:12\n"),
        lambda text: text.replace("\n", "\n[00:01:02] "),
        lambda text: text.replace("\n", "\n12. "),
        lambda text: f"Picnic study\nParticipant ID: 7\nDate: 1 May\n\n{text}",
        lambda text: text.replace("Patient: And", "Wife: It's a man.\npatient: And"),
    ],
)
def test_ways_of_typing_a_dialogue(restyle):
    assert words(restyle(formats.plain(TURNS))) == SPOKEN


@pytest.mark.parametrize(
    ("typed", "spoken"),
    [
        ("a [laughs] boy {coughs} ((door opens)) runs", "a boy runs"),
        ("a (laughs) boy *sighs* <coughing> runs (both laugh)", "a boy runs"),
        ("a [points at\nthe picture] boy", "a boy"),
        ("(um) a [uh] boy (the the) <the boy>", "um a uh boy the the the boy"),
        ("a boy (the girl is laughing at him)", "a boy the girl is laughing at him"),
        ("He said: stop.\nThe sign says: go.", "he said stop the sign says go"),
        ("Um: a boy\nWell: a kite", "um a boy well a kite"),
        ("1. a boy\n2. a kite", "a boy a kite"),
        ("0:01 a boy\n0:05 a kite", "a boy a kite"),
        ("Participant: 017\nGroup: Control\nMMSE: 29\n\na boy", "a boy"),
        (
            "a (examiner prompts) boy (sic) &=laughs (unint.) (the background)",
            "a boy the background",
        ),
        ("10:30 it is", "10 30 it is"),
        ("the b- b- boy... 'kite' dogs' --- uh-huh", "the b b boy kite dogs uh-huh"),
        ("Date: 1 May\na boy", "a boy"),
        ("मेरी किताब", "मेरी किताब"),
    ],
)
def test_notes_go_and_speech_stays(typed, spoken):
    assert words(typed) == spoken


def test_pauses_and_unintelligible_words_are_counted_for_the_participant_alone():
    transcript = read_text(
        "E: so [pause] xxx\nP: a (2.5) boy (...) xxx [inaudible 0:12] [long pause]"
    )
    assert (transcript.words, transcript.pauses, transcript.unintelligible) == (("a", "boy"), 3, 2)


def test_lines_are_utterances_only_without_punctuation():
    assert read_text("a boy\na kite").text == "a boy\na kite"
    assert (
        read_text("Mr. Lee has... a\nkite. Is it\nred?").text
        == "Mr. Lee has... a kite.\nIs it red?"
    )


def test_a_sentence_runs_on_across_captions_and_their_lines():
    cues = [("Patient", "there is a very small boy"), ("Patient", "with a kite. He runs.")]
    first, second = read_text(formats.vtt(cues)).utterances
    assert (first.text, first.start, first.end) == (
        "there is a very small boy with a kite.",
        0,
        1.9,
    )
    assert second.text == "He runs."
    assert read_text(formats.srt(cues[:1])).text == "there is a very small boy"


def test_caption_styling_entities_and_two_voices_in_one_cue():
    cue = "<v Clinician>Go on.</v> <v.loud Patient><i>a</i> <00:00:01.500>boy &amp; <the dog></v>"
    assert words(f"WEBVTT\n\nNOTE not speech\n\n00:01.000 --> 00:02.000\n{cue}") == "a boy the dog"


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Ann: Hello.\nRay: A boy.", ["Ann", "Ray", "--speaker"]),
        ("Pat: Hello.\nRay: A boy.", ["Pat", "Ray", "--speaker"]),
        ("Speaker 1: Hello.\nSpeaker 2: A boy.", ["Speaker 1", "Speaker 2"]),
        ("Patient 1: Hello.\nPatient 2: A boy.", ["Patient 1", "Patient 2"]),
        ("Examiner: Hello.\nWife: A boy.", ["Examiner", "Wife"]),
        ("Examiner: Hello.", ["Examiner", "--speaker"]),
        ("A boy.\nExaminer: Go on.\nA kite.", ["Participant:"]),
        ("A boy.\nExaminer: Go on.\nPatient: A kite.", ["no speaker"]),
        ("Ann: Hello. Ray: A boy. Ann: Thanks.", ["Ann, Ray"]),
        ("Sarah: Hello.\nDr. Jones: A boy.", ["Sarah, Dr. Jones"]),
        ("Sarah Jones: Hello.\nJohn's iPad: A boy.", ["Sarah Jones, John's iPad"]),
        ("Examiner: Go.\nPatient: A boy.\nOutside: a tree.", ["Outside", "--speaker"]),
        ("Subject: Picnic story\nExaminer: Go on.\nJohn: A boy.", ["John", "--speaker"]),
        ("A boy.\nMother: washing dishes.", ["no speaker"]),
        ("@Participants:\tPAR Participant, INV Investigator\n*INV:\ta boy .", ["PAR"]),
        ("*INV:\thello .\n*PAR a boy .", ["*PAR", "colon"]),
        ("1\n00:00:01,000 --> 00:00:02,000\n- Go on.\n- A boy.", ["changes of speaker"]),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n\n00:03 --> 00:04\nA boy", ["damaged"]),
        (formats.textgrid(tiers={"phones": [(0, 1, "AA1")]}), ["no words", "phones"]),
        (formats.textgrid(TURNS).rsplit("\n", 4)[0], ["TextGrid|cut short"]),
        ("$ Client, Examiner\nC hello.\nM a boy.", ["M", "line"]),
        ("{\\rtf1 a boy}", ["RTF"]),
        (" \n", ["no words"]),
        ("... ? [laughs]", ["no words"]),
    ],
)
def test_doubt_is_refused_by_its_cause_without_quoting_speech(text, named):
    for part in named:
        with pytest.raises(UserError, match=part.replace("*", r"\*")) as refusal:
            read_text(text)
        assert "boy" not in str(refusal.value)


def test_a_speaker_is_chosen_by_name_code_or_role():
    assert words("Ann: Hello.\nRay: A boy.\nAnn: More?\nRAY: No.", speaker="ray") == "a boy no"
    for name in ("INV", "*inv:", "Investigator"):
        assert words(formats.chat(TURNS), speaker=name) == "tell me what you see anything else"
    with pytest.raises(UserError, match="'Zed'.*Ann, Ray"):
        read_text("Ann: Hello.\nRay: A boy.", speaker="Zed")


@pytest.mark.parametrize(
    ("tier", "spoken"),
    [
        ("&-um <the boy> [/] the boy &+k is kicking", "um the boy the boy k is kicking"),
        ("<a dog> [//] a cat &~gaga &uh", "a dog a cat gaga uh"),
        ("the bawl [: ball] [* p:w] bɔɪ@u [: boy] c@l", "the bawl bɔɪ c"),
        ("(be)cause he 0is goin(g)", "cause he goin"),
        ("&=laughs a &*INV:mhm &=points:kite boy [=! sighs] [% a note] www", "a boy"),
        ("&{l=laughs a boy &}l=laughs <&=sighs a> [/] a", "a boy a a"),
        ("cookie_jar ice+cream &-you_know", "cookie jar ice cream you know"),
        ("no [x 3] ↫b-b↫boy", "no no no b b boy"),
        ('+< +" ba^na:na °soft° up↗ „ dog$n +"/.', "banana soft up dog"),
        ("a\n\tboy\nruns +... [+ exc]\n%mor:\tdet|a\n\tn|boy\n%com:\ta note", "a boy runs"),
    ],
)
def test_chat_keeps_what_was_said_and_no_code(tier, spoken):
    assert words(f"*PAR:\t{tier}") == words(f"  *PAR: {tier}") == spoken


def test_chat_times_pauses_and_unintelligible_words():
    transcript = read_text("*PAR:\ta (.) xxx boy (1.5) yyy . \x151200_2443\x15\n*PAR:\txxx (..) .")
    assert (transcript.pauses, transcript.unintelligible) == (3, 3)
    assert [(u.text, u.start, u.end) for u in transcript.utterances] == [("a boy.", 1.2, 2.443)]


@pytest.mark.parametrize(
    "text",
    [
        "@Begin\n@G:\tCookie\n*PAR:\ta jar .\n@G:\tCinderella\n*PAR:\ta ball .\n@End",
        "@Bg:\tCookie\n*PAR:\ta jar .\n@Eg:\tCookie\n*PAR:\tso .\n"
        "@Bg:\tCinderella\n*PAR:\ta ball .\n@Eg",
    ],
)
def test_chat_tasks_are_listed_chosen_and_recorded(text):
    with pytest.raises(UserError, match="Cookie, Cinderella.*--task"):
        read_text(text)
    assert (words(text, task="cookie"), words(text, task="Cinderella")) == ("a jar", "a ball")
    assert read_text(text, task="cookie").task == "Cookie"
    with pytest.raises(UserError, match="no task 'Sandwich'"):
        read_text(text, task="Sandwich")


@pytest.mark.parametrize(
    ("line", "spoken"),
    [
        (
            "(Um) she (was was) was clean/ing floor/s {coughs}.",
            "um she was was was cleaning floors",
        ),
        ("goed[EO:went] goed|go *is walk/*3s (b* b*) <boy> [EU]>", "goed goed walk b b boy"),
        (
            "run/ing drop/ed bake/ed make/ing try/ed see/ing tie/ing",
            "running dropped baked making tried seeing tying",
        ),
        (
            "baby/s box/s go/3s dog/z dog/s/z take/en open/ed",
            "babies boxes goes dog's dogs taken opened",
        ),
        ("he/'s do/n't can/'t it/h's let/'us", "he's don't can't it's let's"),
        ("Mr_Frog :03 XX %woof\n  ran.", "mr frog woof ran"),
    ],
)
def test_salt_words_are_spelt_as_spoken(line, spoken):
    assert words(f"$ Client, Examiner\n+ Age: 60\n- 0:00\nE Go on.\nC {line}\n= a note") == spoken


def test_a_wrapped_salt_line_keeps_its_article():
    assert words("$ Adult, Examiner\nE Go on.\nA I see\na boy.") == "i see a boy"


def test_speakers_named_by_word_headings():
    document = docx.Document()
    for who, said in TURNS:
        document.add_heading(who, 2)
        document.add_paragraph(said)
    assert " ".join(parse_bytes(formats.saved(document), "a.docx").transcript().words) == SPOKEN


def test_a_word_tier_is_joined_at_short_gaps_and_other_tiers_are_left():
    spoken = [
        (0, 1, "sil"),
        (1, 2, "UM"),
        (2, 2.3, "sp"),
        (2.3, 3, "A"),
        (3, 4, "<unk>"),
        (6, 7, "BOY"),
    ]
    grid = formats.textgrid(
        tiers={"Ray - words": spoken, "Ray - phones": [(1, 2, "AH1")], "notes": spoken}
    )
    transcript = read_text(grid)
    assert [(u.text, u.start, u.end) for u in transcript.utterances] == [
        ("UM A", 1, 4),
        ("BOY", 6, 7),
    ]
    assert (transcript.speaker, transcript.pauses, transcript.unintelligible) == ("Ray", 2, 1)


def test_tracked_changes_are_read_as_accepted():
    document = docx.Document()
    paragraph = document.add_paragraph("a ")._p
    paragraph.append(
        parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>girl</w:delText></w:r></w:del>")
    )
    paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>boy</w:t></w:r></w:ins>"))
    assert parse_bytes(formats.saved(document), "a.docx").transcript().words == ("a", "boy")


def test_limits_are_refused(tmp_path):
    assert len(read_text("a " * files.MAX_WORDS).words) == files.MAX_WORDS
    with pytest.raises(UserError, match="20,000 words"):
        read_text("a " * (files.MAX_WORDS + 1))
    with (tmp_path / "big.txt").open("wb") as file:
        file.truncate(files.MAX_TRANSCRIPT_BYTES + 1)
    with pytest.raises(UserError, match="big.txt.*20 MB"):
        read_transcript(tmp_path / "big.txt")
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(files.MAX_UNPACKED_BYTES + 1))
    with pytest.raises(UserError, match="unpacks"):
        parse_bytes(stream.getvalue(), "a.docx")


@pytest.mark.parametrize("name", ["a.docx", "a.doc", "a.pdf", "a.txt", "a.vtt", "a.eaf", "a.csv"])
def test_a_file_of_another_kind_is_refused(name):
    with pytest.raises(UserError):
        parse_bytes(b"RIFF\0\0\0\0WAVEfmt \x10\0\0", name)


@given(st.text())
def test_spans_and_words_agree_and_reading_twice_changes_nothing(text):
    tidied, found = tidy(text), split_words(text)
    assert tidy(tidied) == tidied
    assert [tidied[start:end].lower() for start, end in word_spans(tidied)] == found


CODES = [
    *"*@%&[]()<>{}:;$/\\\"'+=-.\t\n\x15↫0 ",
    "-->",
    "[x 2]",
    "@G:",
    "@Eg",
    "*PAR:",
    "<v ",
    "xxx",
]
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(CODES) | st.text(max_size=3)),
    min_size=1,
    max_size=6,
)


@pytest.mark.parametrize("name", formats.TEXT_FORMATS)
@given(edits=edits)
def test_a_damaged_file_gives_words_or_the_user_error(name, edits):
    text = formats.TEXT_FORMATS[name](TURNS)
    for place, removed, inserted in edits:
        at = int(place * len(text))
        text = text[:at] + inserted + text[at + removed :]
    with contextlib.suppress(UserError):
        transcript = parse_bytes(text.encode(), name).transcript()
        assert len(transcript.words) == len(word_spans(transcript.text)) > 0
