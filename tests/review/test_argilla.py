import pytest

from groundkit_core import Indexer
from groundkit_core.collection.folder import Folder
from groundkit_core.errors import SetupError
from groundkit_core.evaluation.evaluator import evaluate
from groundkit_core.evaluation.questions import Question
from groundkit_core.review import exchange
from groundkit_core.review.queue import Selection
from tests.review import tool_servers
from tests.review.exchanging import MARKUP, Contract, browser, client, ledger, standing, waiting
from tests.review.tool_servers import KEY, PASSWORD
from tests.writing import write

pytestmark = [pytest.mark.server, pytest.mark.xdist_group("argilla")]
NOTE = f"# Rules\n\n{MARKUP}\n\n```\nif tide:\n    sail  now\n```\n\nThe harbour closes at dusk."


class Desk:
    tool, server = "argilla", tool_servers.argilla
    reviewer = "argilla"

    def __init__(self, url):
        self.url, self.http = url, client(f"{url}/api/v1", {"X-Argilla-Api-Key": KEY})

    def records(self):
        datasets = self.http.get("/me/datasets").json()["items"]
        return [
            record
            for dataset in datasets
            if Folder().id[:12] in dataset["name"]
            for record in self.http.get(f"/datasets/{dataset['id']}/records?include=responses,suggestions").json()[
                "items"
            ]
        ]

    def items(self):
        return sorted(record["external_id"] for record in self.records())

    def record(self, item):
        return next(record for record in self.records() if record["external_id"] == item)

    def answer(self, item, verdict, change=("", ""), question=None, wipe=False, status="submitted"):
        record = self.record(item)
        text = "" if wipe else record["suggestions"][0]["value"].replace(*change)
        values = {"verdict": verdict, "correction": text, "question": question}
        response = {"status": status, "values": {name: {"value": value} for name, value in values.items() if value}}
        reply = self.http.post("/me/responses/bulk", json={"items": [response | {"record_id": record["id"]}]})
        assert not reply.json()["items"][0]["error"]

    def draft(self, item):
        self.answer(item, "reject", status="draft")

    def skip(self, item):
        self.answer(item, "reject", status="discarded")


class TestArgilla(Contract):
    pass


def test_pages_with_pictures_leave_once_label_studio_is_configured(api, docs, desk, monkeypatch):
    files = {"a.pdf": ledger("Aden"), "bad.txt": "A walrus " + "\ufffd" * 12, "ok.md": NOTE}
    Indexer(hold_below=1, workers=1).sync(write(docs, files))
    page, text, chunk = (case.item.id for case in waiting())
    with monkeypatch.context() as patch, pytest.raises(SetupError, match="no workspace nowhere"):  # noqa: PT012
        patch.setenv("GROUNDKIT_ARGILLA_WORKSPACE", "nowhere")
        exchange.push(None, "argilla")
    workspace = desk.http.get("/me/workspaces").json()["items"][0]["id"]
    unfinished = {"name": f"groundkit-{Folder().id[:12]}-text", "workspace_id": workspace}
    desk.http.post("/datasets", json=unfinished)

    exchange.push(None, "argilla", Selection(gates=[1]))
    assert desk.items() == sorted([page, text])
    assert desk.record(page)["fields"]["picture"].startswith("data:image/png")
    monkeypatch.setenv("GROUNDKIT_LABEL_STUDIO_URL", desk.url)
    exchange.push(None, "argilla")
    assert desk.items() == sorted([text, chunk])


def test_a_forgotten_document_leaves_the_manifest_and_the_tool_with_its_answers(api, docs, desk):
    Indexer(workers=1).sync(write(docs, {"a.md": "The narwhal keeper earns the most.", "b.md": NOTE}))
    evaluate([Question("Who earns the most?", quote="words that nobody wrote")])
    exchange.push(None, "argilla")
    desk.answer(waiting(paths=["a.md"])[0].item.id, "correct", ("most", "least"))
    assert sum("narwhal" in str(record) for record in desk.records()) == 2
    Indexer().forget([("docs", "a.md")])
    assert (exchange.pull(None, "argilla").decisions, exchange.push(None, "argilla").withdrawn) == (0, 2)
    assert "narwhal" not in str(desk.records())


def test_in_a_browser_text_stays_text_and_a_result_is_chosen(api, docs, desk):
    Indexer(workers=1).sync(write(docs, {"a.txt": MARKUP, "b.md": NOTE}))
    evaluate([Question("When does it <u>close</u>?", quote="words that nobody wrote")])
    question, plain, note = waiting()
    exchange.push(None, "argilla")
    desk.answer(question.item.id, "result_5")
    assert "There is no result 5" in exchange.pull(None, "argilla").problems[0]
    desk.draft(question.item.id)
    with browser() as page:

        def open_record(case, status="pending"):
            dataset = desk.record(case.item.id)["dataset_id"]
            page.goto(f"{desk.url}/dataset/{dataset}/annotation-mode?status={status}")
            page.get_by_text("Why it is here").wait_for()

        def submit(verdict):
            page.get_by_role("button", name=verdict, exact=True).click()
            with page.expect_response(lambda reply: reply.request.method != "GET" and "/responses" in reply.url):
                page.get_by_role("button", name="Submit").first.click()

        page.goto(f"{desk.url}/sign-in")
        page.locator("input").first.fill("argilla")
        page.locator("input[type=password]").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_text("groundkit-").first.wait_for()

        open_record(question, "draft")
        assert page.get_by_text("When does it <u>close</u>?").is_visible()
        submit("Result 2 answers it")
        for _ in range(2):  # In an order of Argilla's choosing.
            open_record(note)
            if page.get_by_text("a.txt: drawn").is_visible():
                assert MARKUP in map(str.strip, page.locator(".content-area").all_inner_texts())
                submit("Accept")
            else:
                page.locator("[contenteditable=true]").first.click()
                page.keyboard.press("Control+End")
                page.keyboard.press("Enter")
                page.keyboard.type("It opens  at dawn.")
                submit("Correct")
    assert exchange.pull(None, "argilla").decisions == 3
    assert standing() == {
        question.item.id: question.correct(question.hits[1].text),
        plain.item.id: plain.accept(),
        note.item.id: note.correct(f"{note.editable}\nIt opens  at dawn."),
    }
