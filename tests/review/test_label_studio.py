import html

import pytest

from groundkit_core import Indexer
from groundkit_core.collection.folder import Folder
from groundkit_core.parsing.document import Label
from groundkit_core.review import exchange
from tests.indexer.served import found
from tests.review import tool_servers
from tests.review.exchanging import MARKUP, Contract, browser, client, ledger, standing, waiting
from tests.review.tool_servers import KEY, PASSWORD, USER
from tests.writing import write

pytestmark = [pytest.mark.server, pytest.mark.xdist_group("label-studio")]


class Desk:
    tool, server = "label-studio", tool_servers.label_studio
    reviewer = USER

    def __init__(self, url):
        self.url, self.http = url, client(url, {"Authorization": f"Token {KEY}"})

    def tasks(self):
        projects = self.http.get("/api/projects/", params={"title": Folder().id[:12]}).json()["results"]
        return [
            task
            for project in projects
            for task in self.http.get(f"/api/tasks/?project={project['id']}&fields=all").json()["tasks"]
        ]

    def items(self):
        return sorted(task["data"]["item"] for task in self.tasks())

    def task(self, item):
        return next(task for task in self.tasks() if task["data"]["item"] == item)

    def answer(self, item, verdict, change=("", ""), question=None, wipe=False):
        task = self.task(item)
        result = [each for each in task["predictions"][0]["result"] if not (wipe and each["from_name"] == "text")]
        for each in result:
            if each["from_name"] == "text":
                each["value"]["text"] = [text.replace(*change) for text in each["value"]["text"]]
        result.append(_result("verdict", "choices", choices=[verdict]))
        result += [_result("question", "textarea", text=[question])] * bool(question)
        if given := [each for each in task["annotations"] if not each["was_cancelled"]]:
            self.http.patch(f"/api/annotations/{given[0]['id']}/", json={"result": result})
        else:
            self.http.post(f"/api/tasks/{task['id']}/annotations/", json={"result": result})

    def draft(self, item):
        self.http.post(f"/api/tasks/{self.task(item)['id']}/drafts", json={"result": [_REJECTED]})

    def skip(self, item):
        path = f"/api/tasks/{self.task(item)['id']}/annotations/"
        self.http.post(path, json={"result": [_REJECTED], "was_cancelled": True})


def _result(name, type, **value):
    return {"from_name": name, "to_name": "image", "type": type, "value": value}


_REJECTED = _result("verdict", "choices", choices=["reject"])


class TestLabelStudio(Contract):
    pass


def test_the_commands_send_only_pictures_and_go_on_past_what_fails(api, docs, desk, groundkit, monkeypatch):
    files = {"a.pdf": ledger("Aden"), "b.pdf": ledger("Brest"), "bad.txt": "A walrus " + "\ufffd" * 12, "ok.txt": "Hi."}
    Indexer(hold_below=1, workers=1).sync(write(docs, files))
    write(docs, {"b.pdf": ledger("Cork")})
    done = groundkit("review", "push", code=1)
    assert ("sent 1 item" in done.stdout, "(b.pdf, p. 1)" in done.stderr) == (True, True)
    (task,) = desk.tasks()
    desk.http.post(f"/api/projects/{task['project']}/import", json=[{"data": task["data"], "meta": task["meta"]}])
    assert (exchange.push(None, "label-studio").withdrawn, len(desk.tasks())) == (1, 1)

    desk.answer(task["data"]["item"], "accept")
    monkeypatch.setenv("GROUNDKIT_ARGILLA_URL", desk.url)
    monkeypatch.delenv("ARGILLA_API_KEY", raising=False)
    done = groundkit("review", "pull", code=1)
    assert ("recorded 1 decision" in done.stdout, "Set ARGILLA_API_KEY" in done.stderr) == (True, True)
    assert found("Aden") == {"a.pdf"}
    assert not [file for file in Folder().path.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()]


def test_in_a_browser_an_untouched_page_is_accepted_and_an_edited_one_keeps_its_boxes(api, docs, desk):
    name = "<i>$image.pdf"
    Indexer(hold_below=1, workers=1).sync(write(docs, {name: ledger("Aden", html.escape(MARKUP))}))
    first, second = waiting(gates=[1])
    exchange.push(None, "label-studio")
    with browser() as page:

        def open_task(case):
            task = desk.task(case.item.id)
            page.goto(f"{desk.url}/projects/{task['project']}/data?task={task['id']}")
            page.get_by_role("tree").get_by_role("textbox").first.wait_for()

        def submit(verdict):
            page.get_by_role("radio", name=verdict).check()
            with page.expect_response(lambda reply: reply.request.method == "POST" and "/annotations" in reply.url):
                page.get_by_role("button", name="Submit current annotation").click()

        page.goto(f"{desk.url}/user/login")
        page.fill("#email", USER)
        page.fill("#password", PASSWORD)
        page.click("button[type=submit]")

        open_task(second)
        assert page.locator(".side").inner_text().startswith(f"{name}, p. 2")
        texts = [box.input_value() for box in page.get_by_role("tree").get_by_role("textbox").all()]
        assert any(MARKUP in text for text in texts)
        submit("accept")

        open_task(first)
        page.get_by_role("tree").get_by_role("textbox").last.click()
        page.keyboard.press("Control+End")
        page.keyboard.press("Shift+Enter")
        page.keyboard.type("Paraffin | 40 | 1904")
        page.get_by_role("textbox", name="TextArea Input").fill("How much paraffin?")
        submit("correct")
    assert exchange.pull(None, "label-studio").decisions == 2
    assert standing()[second.item.id] == second.accept()
    corrected = standing()[first.item.id]
    *texts, table = corrected.elements
    assert (tuple(texts), corrected.question) == (first.elements[:-1], "How much paraffin?")
    assert (table.label, table.box) == (Label.TABLE, first.elements[-1].box)
    assert table.cells[:-3] == first.elements[-1].cells
    assert [(cell.text, cell.row) for cell in table.cells[-3:]] == [("Paraffin", 4), ("40", 4), ("1904", 4)]
