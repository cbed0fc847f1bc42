"""The text of a Word document, as it reads with its tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import Any

from speechlens.errors import UserError
from speechlens.pipeline.reading.files import office_file
from speechlens.pipeline.reading.speakers import has_usual_name

# python-docx's own `text` leaves out tracked insertions and content controls.
_TEXT_PARTS = (
    ".//w:r[not(ancestor::w:del or ancestor::w:moveFrom or ancestor::w:txbxContent)]"
    "/*[self::w:t or self::w:tab or self::w:br or self::w:cr or self::w:noBreakHyphen]"
)
_BLOCKS = ".//*[self::w:p or self::w:tr][not(ancestor::w:tr or ancestor::w:txbxContent)]"
_NUMBER_OR_TIME = re.compile(r"[\d\W]*")
_COLUMN_TITLES = {"speaker", "who", "name", "time", "line", "turn", "no", "timestamp"}


def _text(paragraph: Any) -> str:
    return "".join(map(str, paragraph.xpath(_TEXT_PARTS)))


def _row_text(row: Any) -> str:
    """A transcript laid out as a table has the speaker in one cell and the speech in the next."""
    cells = ["\n".join(map(_text, cell.xpath(".//w:p"))).strip() for cell in row.tc_lst]
    cells = [cell for cell in cells if not _NUMBER_OR_TIME.fullmatch(cell)]
    if len(cells) < 2:
        return "".join(cells)
    if cells[0].lower().strip(".:") in _COLUMN_TITLES:
        return ""
    if len(cells) > 2:
        raise UserError("Its table has more columns than a speaker and their speech. Delete them.")
    return f"{cells[0].rstrip(':')}: {cells[1]}"


def _names_a_speaker(heading: str) -> bool:
    return heading.endswith(":") or (len(heading.split()) == 1 and has_usual_name(heading))


def _lines(body: Any) -> Iterator[str]:
    for block in body.xpath(_BLOCKS):
        if block.tag.endswith("}tr"):
            yield _row_text(block)
            continue
        text = _text(block)
        is_heading = (block.style or "").startswith(("Title", "Subtitle", "Heading"))
        if not is_heading:
            yield text
        elif _names_a_speaker(text.strip()):
            yield f"{text.strip().rstrip(':')}:"


def docx_text(content: bytes) -> str:
    import docx

    try:
        body = docx.Document(office_file(content)).element.body
    except UserError:
        raise
    except Exception:  # zipfile, the XML parser and python-docx each raise their own kinds
        raise UserError("It is damaged, password-protected or not a Word document.") from None
    return "\n".join(_lines(body))
