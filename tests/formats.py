"""Writing one conversation in every format that is read."""

import io
import textwrap
from xml.sax.saxutils import escape

import docx


def plain(turns):
    return "\n".join(f"{who}: {said}" for who, said in turns)


def wrapped(turns):
    return "\n\n".join(
        f"{who}:\n{textwrap.fill(said, 12, break_on_hyphens=False)}" for who, said in turns
    )


def one_line(turns):
    return " ".join(f"{who}: {said}" for who, said in turns)


def chat(turns):
    codes = {"Examiner": "INV", "Patient": "PAR"}
    tiers = [f"*{codes[who]}:\t{said[:-1].lower()} {said[-1]}" for who, said in turns]
    return "\n".join(
        ["@UTF8", "@Begin", "@Participants:\tPAR Participant, INV Investigator", *tiers, "@End"]
    )


def salt(turns):
    return "\n".join(["$ Patient, Examiner", *(f"{who[0]} {said}" for who, said in turns)])


def _cues(turns, decimal, voice):
    for second, (who, said) in enumerate(turns):
        times = f"00:00:{second:02}{decimal}000 --> 00:00:{second:02}{decimal}900"
        yield f"{second + 1}\n{times}\n{voice.format(who)}{textwrap.fill(said, 15, break_on_hyphens=False)}\n"


def vtt(turns):
    return "\n".join(["WEBVTT\n", *_cues(turns, ".", "<v {}>")])


def srt(turns):
    return "\n".join(_cues(turns, ",", "{}: "))


def tiers_of(turns):
    names = dict.fromkeys(who for who, _ in turns)
    return {
        n: [(i, i + 0.9, said) for i, (who, said) in enumerate(turns) if who == n] for n in names
    }


def textgrid(turns=None, tiers=None):
    tiers = tiers or tiers_of(turns)
    lines = [
        'File type = "ooTextFile"',
        'Object class = "TextGrid"',
        "",
        0,
        60,
        "<exists>",
        len(tiers),
    ]
    for name, intervals in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, 60, len(intervals)]
        for start, end, said in intervals:
            lines += [start, end, f'"{said}"']
    return "\n".join(map(str, lines)) + "\n"


def elan(turns):
    slots, tiers = [], []
    for number, (who, intervals) in enumerate(tiers_of(turns).items()):
        notes = []
        for start, end, said in intervals:
            slots += [
                f'<TIME_SLOT TIME_SLOT_ID="t{t}" TIME_VALUE="{round(t * 1000)}"/>'
                for t in (start, end)
            ]
            notes.append(
                f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{start}" TIME_SLOT_REF1="t{start}" '
                f'TIME_SLOT_REF2="t{end}"><ANNOTATION_VALUE>{escape(said)}</ANNOTATION_VALUE>'
                "</ALIGNABLE_ANNOTATION></ANNOTATION>"
            )
        tiers.append(
            f'<TIER TIER_ID="tier{number}" PARTICIPANT="{who}" LINGUISTIC_TYPE_REF="d">{"".join(notes)}</TIER>'
            f'<TIER TIER_ID="french{number}" PARENT_REF="tier{number}" PARTICIPANT="{who}" '
            f'LINGUISTIC_TYPE_REF="e"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="r{number}" '
            f'ANNOTATION_REF="a{intervals[0][0]}"><ANNOTATION_VALUE>un cerf-volant</ANNOTATION_VALUE>'
            "</REF_ANNOTATION></ANNOTATION></TIER>"
        )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<ANNOTATION_DOCUMENT VERSION="3.0">'
        f"<HEADER/><TIME_ORDER>{''.join(slots)}</TIME_ORDER>{''.join(tiers)}</ANNOTATION_DOCUMENT>"
    )


def saved(document):
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def word(turns):
    document = docx.Document()
    document.add_heading("Picnic interview")
    for who, said in turns:
        paragraph = document.add_paragraph()
        paragraph.add_run(f"{who}:").bold = True
        paragraph.add_run(f"\t{said}".replace("'", "’"))
    return saved(document)


def word_table(turns):
    document = docx.Document()
    table = document.add_table(0, 3)
    for values in [("Time", "Speaker", "Text"), *(("00:01", *turn) for turn in turns)]:
        for cell, value in zip(table.add_row().cells, values, strict=True):
            cell.text = value
    return saved(document)


TEXT_FORMATS = {
    "a.txt": plain, "wrapped.txt": wrapped, "one-line.txt": one_line, "a.cha": chat, "a.slt": salt,
    "a.vtt": vtt, "a.srt": srt, "a.TextGrid": textgrid, "a.eaf": elan,
}  # fmt: skip
WORD_FORMATS = {"a.docx": word, "table.docx": word_table}
