"""Label Studio: a task for each page, table or figure, with the picture inside it and the elements as a prediction."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx
import msgspec
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError

from groundkit_core.gates.amendments import Decision
from groundkit_core.review.case import Case
from groundkit_core.review.tools.protocol import TIMEOUT_S, Answer, Entry, data_url, decided, failure, in_utc
from groundkit_core.review.tools.regions import as_regions, edited
from groundkit_core.settings import Settings
from groundkit_core.workers.picturing import LONGEST_SIDE, Picture

_MODEL = "groundkit"
_INSTRUCTIONS = """\
<p>Compare the regions with the picture, then choose a decision.</p>
<p>To correct them, edit their text in the list of regions; Shift+Enter starts a new line. Boxes can be moved,
relabelled, deleted and drawn. A new box is read after the one above it, unless you give it a place in the reading
order: 2.5 comes between 2 and 3. Page headers and footers are not indexed.</p>
<p>A table has a row on each line, with | between cells and a line of === under its header. Write &lt;&lt; in a cell
that is merged with the one to its left, and ^^ in one that is merged with the one above.</p>"""


@dataclass(frozen=True, slots=True)
class _Annotation:
    id: int
    updated_at: datetime
    was_cancelled: bool
    created_username: str
    """The name, the address, a comma and the user's number."""
    result: list[dict[str, Any]] | None


_LISTED = ",".join(["meta", "annotations", *(field.name for field in fields(_Annotation))])
"""The server picks the fields of a task, and of its annotations, from this one list."""


@contextlib.contextmanager
def connect(url: str, key: str, name: str, settings: Settings) -> Iterator["_Project"]:
    try:
        with httpx.Client(timeout=TIMEOUT_S) as http:
            # An import that is tried again makes a second task.
            client = LabelStudio(base_url=url, api_key=key, httpx_client=http, timeout=TIMEOUT_S, max_retries=0)  # type: ignore[no-untyped-call]
            yield _Project(client, url, name)
    except ApiError as error:
        raise _failure(url, error) from None
    except httpx.HTTPError as error:
        raise failure("label-studio", url, None, error) from None


class _Project:
    picture_side = LONGEST_SIDE

    def __init__(self, client: LabelStudio, url: str, title: str) -> None:
        self._client, self._url, self._title = client, url, title
        similar: Any = client.projects.list(title=title).items or ()
        self._id: int | None = min((project.id for project in similar if project.title == title), default=None)

    @property
    def link(self) -> str:
        return f"{self._url}/projects/{self._id}/data" if self._id else self._url

    def entries(self, answered: bool) -> list[Entry]:
        if not self._id:
            return []
        tasks: Any = self._client.tasks.list(project=self._id, include=_LISTED, page_size=500)
        return [
            Entry(item, str(task.id), tuple(_answers(task.annotations or [])))
            for task in tasks
            if (item := (task.meta or {}).get("groundkit_item"))
        ]

    def send(self, case: Case, picture: Picture | None) -> None:
        assert picture
        item = case.item
        task: Any = {
            "data": {
                "item": item.id,
                "place": item.place,
                "reason": item.reason,
                "image": data_url(picture),
            },
            "meta": {"groundkit_item": item.id},  # So that tasks can be listed without their pictures.
            "predictions": [{"model_version": _MODEL, "result": list(as_regions(case))}],
        }
        self._id = self._id or self._create()
        try:
            self._client.projects.import_tasks(self._id, request=[task])
        except ApiError as error:
            raise _failure(self._url, error) from None

    def withdraw(self, entry: Entry) -> None:
        self._client.tasks.delete(entry.handle)

    def decision(self, case: Case, answer: Answer) -> Decision:
        values = {result.get("from_name"): result.get("value") or {} for result in answer.values}
        verdict = "".join(values.get("verdict", {}).get("choices", ()))
        question = " ".join(values.get("question", {}).get("text", ()))
        return decided(case, verdict, None if verdict == "reject" else edited(case, answer.values), question)

    def _create(self) -> int:
        project: Any = self._client.projects.create(
            title=self._title,
            description="Pages, tables and figures that groundkit doubts. It finds this project by its title.",
            label_config=Path(__file__).with_suffix(".xml").read_text(encoding="utf-8"),
            expert_instruction=_INSTRUCTIONS,
            show_collab_predictions=True,
            model_version=_MODEL,
        )
        return int(project.id)


def _answers(annotations: list[Any]) -> Iterator[Answer]:
    for each in msgspec.convert(annotations, list[_Annotation], from_attributes=True):
        if not each.was_cancelled:
            reviewer = each.created_username.rpartition(",")[0].rpartition(" ")[2]
            yield Answer(str(each.id), reviewer, in_utc(each.updated_at), each.result or [])


def _failure(url: str, error: ApiError) -> Exception:
    body = error.body
    detail = body.get("validation_errors") or body.get("detail") if isinstance(body, dict) else body
    return failure("label-studio", url, error.status_code, detail or body)
