"""The pages on collections in unusual states."""

import contextlib
import io
import re

from docx import Document
from docx.shared import Inches
from PIL import Image
from starlette.testclient import TestClient

from groundkit_core import Indexer, ReviewQueue
from groundkit_core.collection.folder import Folder
from groundkit_core.evaluation.evaluator import evaluate
from groundkit_core.evaluation.questions import Question
from groundkit_core.review.queue import Selection
from groundkit_core.service.access import Keyring
from groundkit_core.service.hosts import Hosts
from groundkit_core.service.http_server import create_app
from tests.fake_openai import error
from tests.fake_vision import message
from tests.printing import chart, english, pdf
from tests.writing import note, write


@contextlib.contextmanager
def pages():
    keyring = Keyring([])
    app = create_app(Folder(), keyring, Hosts("127.0.0.1", [], keyring))
    with TestClient(app, base_url="http://localhost/inspector/") as client:
        yield lambda address: client.get(address).raise_for_status()


def test_an_empty_collection_says_so_on_every_page(api, docs):
    Indexer().sync(docs)
    with pages() as page:
        for address in ("", "documents", "search?q=okapi", "review", "case", "decisions", "quarantine"):
            assert 'class="nothing"' in page(address).text, address


def test_an_old_versions_boxes_are_not_drawn_on_the_new_picture(api, docs):
    Indexer(embed_retries=0).sync(write(docs, {"a.pdf": pdf("An ibex. " + english(1))}))
    with pages() as page:
        assert 'class="region' in page("document?source=docs&path=a.pdf").text
        api.fault = lambda inputs: error(503)
        Indexer().sync(write(docs, {"a.pdf": pdf(english(2)), "b.md": note("B", "A zebu.")}))
        stale, pending = (page(f"document?source=docs&path={path}").text for path in ("a.pdf", "b.md"))
        assert ("An ibex" in stale, "earlier reading" in stale, 'class="region' in stale) == (True, True, False)
        assert "is not searchable" in pending
        assert "A zebu" in pending
        assert re.search(r"<b>1</b> stale.*<b>1</b> pending", page("").text, re.DOTALL)


def test_a_figure_in_a_word_file_and_a_missed_question_can_be_reviewed(api, docs):
    api.see = lambda seen: message(refusal="No.")
    chart(1).save(picture := io.BytesIO(), "PNG")
    word = Document()
    word.add_paragraph(english(3))
    word.add_picture(picture, width=Inches(4))
    word.save(docs / "a.docx")
    Indexer(vision_model="gpt-4.1-mini").sync(docs)
    evaluate([Question("Where is the okapi?", quote="The okapi lives in the forest")])
    (figure,) = ReviewQueue().items(Selection(gates=[1]))
    with pages() as page:
        assert f'src="./figure?id={figure.id}"' in page("case?cause=vision").text
        assert Image.open(io.BytesIO(page(f"figure?id={figure.id}").content)).size == (600, 400)
        assert "Vision calls: 1" in page("document?source=docs&path=a.docx").text
        assert "The okapi lives in the forest</textarea>" in page("case?cause=missed").text
