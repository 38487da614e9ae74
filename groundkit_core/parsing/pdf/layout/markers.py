"""The conventions by which print numbers and names its parts: bullets, section numbers, captions, page numbers."""

import re

_BULLETS = "•◦▪▫■□●○◆◇♦❖➢⮚➣➤►▶▸‣⁃∙·✓✔➔\ue000-\uf8ff"
"""Symbol fonts put their bullets in the private use area."""
_ROMAN = r"(?=[ivxl])l?x{0,3}(?:ix|iv|v?i{0,3})"
_ORDINAL = rf"(?:\d{{1,3}}|[a-zA-Z]|{_ROMAN}|{_ROMAN.upper()})"

BULLET = re.compile(rf"[{_BULLETS}]\s*(?=\S)|[-–o§]\s+(?=\S)")
SURE_BULLET = re.compile(f"[{_BULLETS}]")
"""A dash or an `o` may also begin a line of running text."""
ORDINAL = re.compile(rf"(\({_ORDINAL}\)|\[\d{{1,3}}\]|{_ORDINAL}[.)])\s+(?=\S)")
LONE_MARKER = re.compile(
    rf"[{_BULLETS}†‡§o–—☐☒☑-]|\*+|[(\[]?{_ORDINAL}[.)\]]|[A-Z]?[\d.]{{1,9}}|[A-Z]"
    r"|[A-Z]\w{2,8} \d{1,3}[A-Z]?[\d.:]*"
)
"""What a tab may part from the text that it numbers."""
LONE_REFERENCE = re.compile(rf"\d{{1,4}}|{_ROMAN}|\(\d[\d.]{{0,8}}[a-z]?\)|[☐☒☑]")
"""What may stand far to the right of its line: the page of a contents entry, the number of an equation, a tick box."""
SECTION_NUMBER = re.compile(
    r"(\d{1,2}(?:\.\d{1,3}){0,5}|[A-Z](?:\.\d{1,2}){1,4}|[IVX]{1,5}(?=\.)|[A-Z](?=\.))\.?\s+(?=[^\W\d_])"
)
DIVISION = re.compile(
    r"(part|book|title|chapter|article|item|section|note|appendix|annex|exhibit|schedule"
    rf"|teil|kapitel|chapitre|partie|parte|capítulo|capitolo)\s+(?:\d[\d.]*[a-z]?|{_ROMAN}|[a-z])\b",
    re.IGNORECASE,
)
CAPTION = re.compile(
    r"[\[<]?(?i:fig(?:ure|ura)?|table|tab|chart|diagram|graph|map|plate|photo|image|illustration|listing|scheme"
    r"|abb(?:ildung)?|tabelle|tableau|tabla|tabella|cuadro|gráfico|рис(?:унок)?|таблица|图|表|図|그림|표)"
    r"\.?\s*(?:[A-Z]{0,2}[-.]?\d+(?:[-.–]\d+)*[a-z]?|[IVX]+\b)(?![-.–]?\d)(?:\s*[\]>.:|–—-]|\s*$|\s+(?![a-z]))"
)
"""`Figure 2 shows` begins a sentence; `Figure 2.` and `Figure 2 Sales` begin a caption."""
FOOTNOTE = re.compile(r"\d{1,3}(?![.,]?\d|%)|[*†‡§¹²³⁴⁵⁶⁷⁸⁹]+|\(\w\)")
CONTENTS_ENTRY = re.compile(rf"(?:\.\s?){{4}}\s*(?:\d{{1,4}}|{_ROMAN})$")
PAGE_NUMBER = re.compile(
    rf"[-–—\[(|\s]*(?:(?:page|seite|página|p\.)\s*)?(?:(?:(?:[a-z]{{1,2}}|\d\d?)-)?\d{{1,4}}|{_ROMAN})"
    r"(?:\s*(?:of|/|von|de|sur)\s*\d{1,4})?[-–—\])|.\s]*",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?:;。！？؟][\"'”’)\]]*\d{0,3}$")


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-8:]) is not None
