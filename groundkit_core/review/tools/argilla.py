"""Argilla: one dataset for text that is to be judged or corrected, and one for missed questions."""

import contextlib
import functools
import html
import itertools
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import argilla as rg  # type: ignore[import-untyped]
import httpx
from argilla._exceptions import ArgillaError  # type: ignore[import-untyped]

from groundkit_core.errors import GroundkitError, SettingsError, SetupError
from groundkit_core.evaluation.misses import HITS_KEPT
from groundkit_core.gates.amendments import Decision
from groundkit_core.review.case import Case
from groundkit_core.review.tools.protocol import TIMEOUT_S, Answer, Entry, data_url, decided, failure, in_utc
from groundkit_core.settings import Settings
from groundkit_core.workers.picturing import Picture

_RESULTS = [f"result_{number}" for number in range(1, HITS_KEPT + 1)]
_LISTED = 100
_SUBMITTED = {
    "filters": {
        "and": [{"type": "terms", "scope": {"entity": "response", "property": "status"}, "values": ["submitted"]}]
    },
    "sort": [{"scope": {"entity": "record", "property": "inserted_at"}, "order": "asc"}],
}


@contextlib.contextmanager
def connect(url: str, key: str, name: str, settings: Settings) -> Iterator["_Datasets"]:
    def check(response: httpx.Response) -> None:
        if not response.is_success or "html" in response.headers.get("content-type", ""):
            raise failure("argilla", url, response.status_code, response.read().decode(errors="replace"))

    try:
        client = rg.Argilla(url, key, timeout=TIMEOUT_S, retries=1, event_hooks={"response": [check]})
        with contextlib.closing(client.http_client):
            yield _Datasets(client, name, settings.argilla_workspace)
    except httpx.HTTPError as error:
        raise failure("argilla", url, None, error) from None
    except ArgillaError as error:  # The client wraps whatever goes wrong while it makes a dataset.
        cause: BaseException = error
        while not isinstance(cause, GroundkitError | httpx.HTTPError) and cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, GroundkitError):
            raise cause from None
        raise failure("argilla", url, None if isinstance(cause, httpx.HTTPError) else 400, cause) from None


class _Datasets:
    """Records go through the client's HTTP session: its own classes drop the time of a response."""

    picture_side = 1200

    def __init__(self, client: Any, name: str, workspace: str | None) -> None:
        self._client, self._http, self._workspace = client, client.http_client, workspace
        self._text, self._questions = f"{name}-text", f"{name}-questions"
        self._ids: dict[str, str] = {}
        self._unfinished: list[str] = []
        for dataset in self._items("me/datasets"):
            if dataset["name"] in (self._text, self._questions):
                if dataset["status"] == "ready":
                    self._ids[dataset["name"]] = dataset["id"]
                else:
                    self._unfinished.append(dataset["id"])
        self._corrections: dict[str, str] = {}

    @property
    def link(self) -> str:
        return str(self._client.api_url)

    def entries(self, answered: bool) -> list[Entry]:
        return [
            Entry(record["external_id"], record["id"], tuple(self._answers(record)))
            for id in self._ids.values()
            for record in self._records(id, answered)
        ]

    def send(self, case: Case, picture: Picture | None) -> None:
        dataset = self._dataset(self._questions if case.question else self._text)
        # Argilla shows a field as HTML even when Markdown is off.
        fields = {name: html.escape(text, quote=False) for name, text in _fields(case).items() if text}
        if dataset not in self._corrections:
            questions = self._items(f"datasets/{dataset}/questions")
            self._corrections[dataset] = next(each["id"] for each in questions if each["name"] == "correction")
        record = {
            "external_id": case.item.id,
            "fields": fields | ({"picture": data_url(picture)} if picture else {}),
            "metadata": {"cause": case.item.cause, "kind": case.item.kind, "value": case.item.value},
            "suggestions": [{"question_id": self._corrections[dataset], "value": case.editable}] * bool(case.editable),
        }
        self._http.put(f"/api/v1/datasets/{dataset}/records/bulk", json={"items": [record]})

    def withdraw(self, entry: Entry) -> None:
        self._http.delete(f"/api/v1/records/{entry.handle}")

    def decision(self, case: Case, answer: Answer) -> Decision:
        verdict, text = answer.values.get("verdict"), answer.values.get("correction") or ""
        if verdict in _RESULTS:
            if (rank := _RESULTS.index(verdict)) >= len(case.hits):
                raise SettingsError(f"There is no result {rank + 1}.")
            return case.correct(case.hits[rank].text)
        if "\xa0" not in case.editable:  # A browser writes these for spaces that it would otherwise hide.
            text = text.replace("\xa0", " ")
        is_untouched = text.strip() == case.editable.strip() or (verdict == "accept" and not text.strip())
        return decided(case, verdict, None if is_untouched else text, answer.values.get("question"))

    def _dataset(self, name: str) -> str:
        if name not in self._ids:
            while self._unfinished:  # A push was cut off while making it.
                self._http.delete(f"/api/v1/datasets/{self._unfinished.pop()}")
            workspace = next((w for w in self._client.workspaces if self._workspace in (None, w.name)), None)
            if workspace is None:
                raise SetupError(
                    f"The key's account at {self.link} has no workspace {self._workspace or 'at all'}. "
                    "Make one, or change `argilla_workspace`."
                )
            layout = self._question_layout() if name == self._questions else self._text_layout()
            self._ids[name] = str(rg.Dataset(name, workspace, layout, self._client).create().id)
        return self._ids[name]

    def _text_layout(self) -> Any:
        shown = {"about": "Why it is here", "header": "Header", "text": "Text"}
        fields = [*self._text_fields(shown), rg.ImageField("picture", "Page", required=False, _client=self._client)]
        verdicts = {"accept": "Accept", "correct": "Correct", "reject": "Reject"}
        return self._layout(
            "Accept text that is right, and reject text that should not be found. To correct it, edit the correction. "
            "That of a whole page, table or figure is Markdown.",
            fields,
            rg.LabelQuestion("verdict", verdicts, "Decision", client=self._client),
            rg.TextQuestion("correction", "Correction", required=False, client=self._client),
            rg.TextQuestion("question", "A question that it answers", required=False, client=self._client),
        )

    def _question_layout(self) -> Any:
        results = {name: name.replace("_", " ").capitalize() for name in _RESULTS}
        shown = {"about": "Why it is here", "asked": "Question", "evidence": "Expected evidence"} | results
        verdicts = {name: f"{title} answers it" for name, title in results.items()} | {
            "accept": "Search does miss it",
            "correct": "My quote answers it",
            "reject": "Drop the question",
        }
        return self._layout(
            "A search for the question did not find the expected evidence. Choose a result that answers it all the "
            "same, confirm the miss, write a better quote, or drop a question that is unfair.",
            self._text_fields(shown),
            rg.LabelQuestion("verdict", verdicts, "Decision", client=self._client),
            rg.TextQuestion("correction", "Quote that answers it", required=False, client=self._client),
        )

    def _text_fields(self, titles: dict[str, str]) -> list[Any]:
        return [rg.TextField(n, title, required=n == "about", client=self._client) for n, title in titles.items()]

    def _layout(self, guidelines: str, fields: list[Any], *questions: Any) -> Any:
        filters = [rg.TermsMetadataProperty(name, client=self._client) for name in ("cause", "kind")]
        value = rg.FloatMetadataProperty("value", client=self._client)
        return rg.Settings(fields, list(questions), metadata=[*filters, value], guidelines=guidelines)

    def _records(self, dataset: str, answered: bool) -> Iterator[dict[str, Any]]:
        """Each comes with its picture, so a pull asks for no more than it needs."""
        path = f"datasets/{dataset}/records"
        for offset in itertools.count(0, _LISTED):
            query: dict[str, Any] = {"include": "responses", "offset": offset, "limit": _LISTED}
            if answered:
                found = self._http.post(f"/api/v1/{path}/search", params=query, json=_SUBMITTED).json()["items"]
                page = [each["record"] for each in found]
            else:
                page = self._items(path, **query)
            yield from page
            if len(page) < _LISTED:
                return

    def _answers(self, record: dict[str, Any]) -> Iterator[Answer]:
        for response in record["responses"] or ():
            if response["status"] == "submitted":
                values = {name: each["value"] for name, each in response["values"].items()}
                edited = in_utc(datetime.fromisoformat(response["updated_at"]))
                yield Answer(response["id"], self._users.get(response["user_id"], response["user_id"]), edited, values)

    @functools.cached_property
    def _users(self) -> dict[str, str]:
        me, workspaces = self._client.me, self._items("me/workspaces")
        users = (user for workspace in workspaces for user in self._items(f"workspaces/{workspace['id']}/users"))
        return {str(me.id): me.username} | {user["id"]: user["username"] for user in users}

    def _items(self, path: str, **query: str | int) -> list[dict[str, Any]]:
        items: list[dict[str, Any]] = self._http.get(f"/api/v1/{path}", params=query).json()["items"]
        return items


def _fields(case: Case) -> dict[str, str]:
    item = case.item
    about = f"{item.place}: {item.reason}" if item.place else item.reason
    if not (question := case.question):
        return {"about": about, "header": case.header, "text": case.subject.text or "(no text was read)"}
    evidence = question.quote or "pages " + ", ".join(map(str, question.pages))
    results = {name: f"{hit.citation}\n\n{hit.text}" for name, hit in zip(_RESULTS, case.hits, strict=False)}
    return {"about": about, "asked": question.question, "evidence": evidence} | results
