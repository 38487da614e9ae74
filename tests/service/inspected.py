"""A collection with something for each page of the inspector."""

import io

import pypdfium2

from tests.printing import english, pdf, scan
from tests.service.running import FILES, SETTINGS
from tests.writing import note, prose

MARKUP = '<img src=x onerror=alert(1)> & "more" #1?.md'
SCRIPT = "</textarea></title><script>alert(2)</script><img src=x onerror=alert(3)> narwhal"
GARBLED = "came ashore " + "\ufffd" * 30


def _turned(data):
    with pypdfium2.PdfDocument(data) as document:
        document[0].set_rotation(90)
        document.save(file := io.BytesIO())
    return file.getvalue()


INSPECTED = {
    "settings": "ocr = false\nreview_sample = 2\n" + SETTINGS,
    "files": FILES
    | {
        MARKUP: note(f"`{SCRIPT}`", f"```\n{SCRIPT}\n```"),
        "hr/log.pdf": pdf(english(1), {"scan": scan(english(2))}, "The okapi was counted last. " + english(3, 2)),
        "turned.pdf": _turned(pdf(english(4, 3))),
        "long.md": note("Long", *(f"## Part {number}\n\n{prose(number, 1)}" for number in range(70))),
        "finance/walrus.md": f"The walrus {GARBLED}",
        "finance/seal.md": f"The seal {GARBLED}",
        "finance/otter.md": f"`{SCRIPT}` {GARBLED * 4}",
    },
}
