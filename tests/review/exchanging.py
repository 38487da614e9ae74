"""What every review tool has to do. A tool's tests inherit `Contract`, and supply a `Desk` that acts as a reviewer."""

import contextlib
import io
import shutil

import httpx
import pytest
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table

from groundkit_core import Indexer, ReviewQueue
from groundkit_core.collection.folder import Folder
from groundkit_core.collection.manifest import Manifest
from groundkit_core.errors import PassingError, SettingsError, SetupError
from groundkit_core.review import exchange
from groundkit_core.review.queue import Selection
from groundkit_core.review.tools import Server
from tests.indexer.served import found
from tests.review.tool_servers import KEY
from tests.writing import free_port, write

MARKUP = 'Keep <b>this</b> and <img src="x"> with **stars**, $image, {{place}} and &amp; as they are.'


def ledger(*ports):
    """A page for each port, with a table. Its structure is never certain, so `hold_below = 1` holds it."""
    styles, story = getSampleStyleSheet(), []
    for port in ports:
        rows = [["Cargo", "Barrels", "Year"], ["Rope", "12", "1901"], ["Tar", "7", "1902"], ["Salt", "30", "1903"]]
        story += [
            Paragraph(f"Landings at {port}", styles["Heading1"]),
            Paragraph(f"The clerk of {port} counted every barrel that came ashore in the winter.", styles["BodyText"]),
            Spacer(0, 30),
            Table(rows, [120] * 3, style=[("LINEBELOW", (0, 0), (-1, 0), 1, "black")]),
            PageBreak(),
        ]
    SimpleDocTemplate(file := io.BytesIO(), invariant=True).build(story)
    return file.getvalue()


def waiting(**selection):
    queue = ReviewQueue()
    return list(queue.cases(sorted(queue.items(Selection(**selection)), key=lambda item: item.place)))


def standing():
    return {each.decision.subject.item: each.decision for each in ReviewQueue().decisions()}


def configure(monkeypatch, tool, url):
    monkeypatch.setenv(f"GROUNDKIT_{Server(tool).setting.upper()}", url)
    monkeypatch.setenv(Server(tool).variable, KEY)


def client(url, headers):
    """One that raises for every error."""
    hooks = {"response": [httpx.Response.raise_for_status]}
    return httpx.Client(base_url=url, headers=headers, event_hooks=hooks, timeout=60)


@contextlib.contextmanager
def browser():
    """A page that can reach only this machine."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is missing")
    with sync_playwright() as playwright:
        only_here = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        page = playwright.chromium.launch(executable_path=chromium, args=[only_here]).new_page(
            viewport={"width": 1600, "height": 1400}
        )
        page.set_default_timeout(90_000)
        yield page


class Contract:
    @pytest.fixture(autouse=True)
    def _name_the_tool(self, desk):
        self.tool = desk.tool

    @pytest.fixture
    def pages(self, api, docs, desk):
        """Three held pages, as cases."""
        files = {"a.pdf": ledger("Aden", "Brest"), "c.pdf": ledger("Cork")}
        Indexer(hold_below=1, review_sample=0, workers=1).sync(write(docs, files))
        cases = waiting()
        assert [case.item.place for case in cases] == ["a.pdf, p. 1", "a.pdf, p. 2", "c.pdf, p. 1"]
        return cases

    def push(self):
        pushed = exchange.push(None, self.tool)
        assert not pushed.problems
        return pushed.sent, pushed.withdrawn

    def pull(self):
        return exchange.pull(None, self.tool)

    def test_a_push_that_is_cut_off_or_repeated_makes_no_duplicates(self, pages, desk, monkeypatch):
        assert (self.pull().decisions, desk.items()) == (0, [])
        with Server(self.tool).connect(Folder().settings({}), Folder().id) as tool:
            send = type(tool).send

        def send_and_die(*arguments):
            send(*arguments)
            raise KeyboardInterrupt

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
            patch.setattr(type(tool), "send", send_and_die)
            self.push()
        assert (self.push(), self.push()) == ((2, 0), (0, 0))
        assert desk.items() == sorted(case.item.id for case in pages)

        desk.answer(pages[0].item.id, "reject")
        with Manifest(Folder()).transaction() as manifest:  # As in a backup from before the push.
            manifest.rows("DELETE FROM pushed")
        assert (self.push(), self.pull().decisions) == ((0, 0), 1)

    def test_an_answer_counts_once_until_it_is_edited_and_an_undone_one_is_asked_afresh(self, pages, desk):
        id = pages[0].item.id
        self.push()
        desk.answer(id, "accept", question="Who counted?")
        assert self.push() == (0, 0)
        assert (self.pull().decisions, self.pull().decisions) == (1, 0)
        assert standing() == {id: pages[0].accept("Who counted?")}
        assert ReviewQueue().decisions()[0].reviewer == f"{desk.reviewer} ({self.tool})"
        Indexer().apply_decisions()
        assert (found("Aden"), self.push()) == ({"a.pdf"}, (0, 0))

        desk.answer(id, "correct", ("Rope", "Paraffin"))
        assert self.pull().decisions == 1
        Indexer().apply_decisions()
        assert (found("paraffin"), found("rope")) == ({"a.pdf"}, set())

        Indexer().undo([id])
        assert (self.pull().decisions, standing()) == (0, {})
        with Manifest(Folder()).transaction() as manifest:  # As if that pull had died before it noted the answer.
            manifest.rows("DELETE FROM pulled")
        assert (self.pull().decisions, standing()) == (0, {})
        Indexer().apply_decisions()
        assert self.push() == (1, 1)
        desk.answer(id, "reject")
        assert (self.pull().decisions, standing()) == (1, {id: pages[0].reject()})

    def test_later_decisions_stand_and_a_bad_answer_stops_no_other(self, pages, desk):
        first, second, third = (case.item.id for case in pages)
        self.push()
        desk.draft(first)
        desk.skip(second)
        assert self.pull() == exchange.Pulled(self.tool, 0, 0, 0, ())
        desk.answer(first, "accept")
        desk.answer(second, "correct", wipe=True)
        desk.answer(third, "accept", ("Tar", "Pitch"))
        Indexer().decide([pages[0].reject()], "test")
        pulled = self.pull()
        assert (pulled.decisions, pulled.overruled, len(pulled.problems)) == (1, 1, 1)
        assert second in pulled.problems[0]
        assert "holds no text" in pulled.problems[0]
        assert {id: decision.action for id, decision in standing().items()} == {first: "reject", third: "correct"}
        desk.answer(second, "correct")
        assert "changes nothing" in self.pull().problems[0]
        assert (self.push(), desk.items()) == ((0, 1), sorted([second, third]))
        Indexer().decide([pages[1].accept(), pages[2].reject()], "test")
        assert (self.pull().problems, self.push(), desk.items()) == ((), (0, 2), [])

    def test_an_answer_on_an_edited_document_counts_only_where_the_text_is_the_same(self, pages, desk, docs):
        self.push()
        desk.answer(pages[0].item.id, "correct", ("Rope", "Paraffin"))
        desk.answer(pages[1].item.id, "accept")
        (docs / "c.pdf").unlink()
        Indexer().sync(write(docs, {"a.pdf": ledger("Dover", "Aden")}))
        assert self.push() == (2, 1)
        pulled = self.pull()
        Indexer().apply_decisions()
        assert (pulled.decisions, pulled.outdated, found("paraffin"), found("Dover")) == (2, 2, {"a.pdf"}, set())
        (left,) = waiting()
        assert (left.item.page, self.push(), desk.items()) == (1, (0, 3), [left.item.id])

    def test_errors_name_their_cause(self, api, docs, desk, monkeypatch):
        Folder().make()
        variable = Server(self.tool).variable
        monkeypatch.setenv(variable, "a-wrong-key")
        with pytest.raises(SetupError, match=f"refuses the key in {variable}") as refused:
            self.push()
        assert "a-wrong-key" not in str(refused.value)
        monkeypatch.delenv(variable)
        with pytest.raises(SetupError, match=f"Set {variable}"):
            self.pull()
        configure(monkeypatch, self.tool, f"{desk.url}/no/such/path")
        with pytest.raises(SetupError, match="the server's own address"):
            self.pull()
        configure(monkeypatch, self.tool, f"http://127.0.0.1:{free_port()}")
        with pytest.raises(PassingError, match="is not answering"):
            self.pull()
        configure(monkeypatch, self.tool, "")
        with pytest.raises(SettingsError, match="is not configured"):
            self.push()
