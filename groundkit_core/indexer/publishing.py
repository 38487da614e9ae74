"""The last stage: decide in the manifest what is served, then bring each sink up to it.

The embedded index comes first. Each other sink has a lock of its own, so that a slow one holds up no other run.
"""

import contextlib
import dataclasses
import shutil
import threading
import uuid
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

from groundkit_core.collection import publication
from groundkit_core.collection.binding import stored_binding
from groundkit_core.collection.manifest import Transaction
from groundkit_core.embedding.binding import Binding
from groundkit_core.errors import PassingError, SetupError
from groundkit_core.indexer.run import Run
from groundkit_core.settings.sinks import Place
from groundkit_core.sinks.ledger import Entry, Ledger, key
from groundkit_core.sinks.sink import Cursor, OvertakenError, Sink, open_sink
from groundkit_core.sinks.state import index_folder, read_state

if TYPE_CHECKING:
    from groundkit_core.sinks.feed import Feed

T = TypeVar("T")

_MEANWHILE_EVERY_S = 30
"""How often a run that is under way writes to the sinks outside the collection."""
_sent_at: WeakKeyDictionary[Run, float] = WeakKeyDictionary()
_ANOTHER_WRITER = (
    "was last written by another copy of this collection, or one of the two has been restored from a backup. "
    "`groundkit verify --repair` replaces what it holds with what this copy serves"
)


@dataclasses.dataclass(frozen=True, slots=True)
class _Errand:
    maintain: bool = True
    """False while the run goes on, and will publish again."""
    thorough: bool = False
    take_over: bool = False
    stop: threading.Event | None = None


def publish(run: Run, maintain: bool = True, stop: threading.Event | None = None) -> None:
    """A sink that is down adds to `run.faults`. One that is set up wrongly raises, once the others are done."""
    _publish(run, _Errand(maintain, stop=stop))


@contextlib.contextmanager
def even_if_stopped(run: Run) -> Iterator[None]:
    """Publish after the block, so that what was finished before a `SetupError` is searchable too."""
    try:
        yield
    except SetupError:
        with contextlib.suppress(SetupError, OSError):
            publish(run)
        raise
    publish(run)


def rebuild(run: Run, take_over: bool = True) -> None:
    """Fill every sink anew from the stored chunks and vectors, and leave no earlier version of it behind.

    Each serves its old table until the new one is whole. One that is down is rebuilt when it comes back. Without
    `take_over`, one that another copy of the collection wrote last is refused.
    """
    with run.folder.lock("index"):
        Ledger(run.folder).outdate_all()
    _publish(run, _Errand(take_over=take_over))


def compact(run: Run) -> None:
    """Publish, then merge fragments and free the space of the sinks' old versions. Searches may go on."""
    _publish(run, _Errand(thorough=True))


def differences(run: Run) -> list[str]:
    """Where a sink does not hold exactly the chunks and vectors that the manifest serves, as sentences."""
    found = []
    for name, place in [("The index", None), *((f"Sink `{name}`", p) for name, p in run.settings.sinks.items())]:
        try:
            with run.folder.lock(_lock(place)):
                found += [f"{name} {problem}." for problem in _retrying(_compare, run, place)]
        except (PassingError, SetupError) as error:
            found.append(f"{name} could not be checked: {str(error).rstrip('.')}.")
    return found


def _publish(run: Run, errand: _Errand) -> None:
    with run.timed("publish"):
        with run.folder.lock("index"):
            with run.manifest.transaction() as manifest:
                _decide(run, manifest)
                is_index_due = _is_due(run, None, errand)
                due = {name: place for name, place in run.settings.sinks.items() if _is_due(run, place, errand)}
            if is_index_due:
                _retrying(_fill_index, run, errand)
        if errand.maintain or run.seconds - _sent_at.get(run, 0) > _MEANWHILE_EVERY_S:
            _fill_others(run, due, errand)
            _sent_at[run] = run.seconds


def _decide(run: Run, manifest: Transaction) -> None:
    state, ledger = read_state(run.folder), Ledger(run.folder)
    binding, revision = stored_binding(manifest), publication.revision(manifest)
    if (state and state.revision > revision) or (binding and ledger.has_passed(binding, revision)):
        ledger.outdate_all()  # The manifest was restored from a backup.
        if state and binding is None:
            shutil.rmtree(index_folder(run.folder))
    publication.publish(manifest)


def _is_due(run: Run, place: Place | None, errand: _Errand) -> bool:
    """Decided without opening the sink."""
    if not (aim := _aim(run, place)):
        return False
    (binding, target), state = aim, read_state(run.folder)
    if place:
        return errand.thorough or not Ledger(run.folder).has_reached(place, binding, target.revision)
    if state is None or (state.edition, state.revision) != (target.edition, target.revision):
        return True
    return errand.thorough or errand.maintain > state.tidy


def _fill_index(run: Run, errand: _Errand) -> None:
    if not (aim := _aim(run, None)):
        return
    binding, target = aim
    with _open(run, None, binding) as sink:
        if _feed(run, target).fill(sink, sink.cursor("live"), sink.cursor("staged"), errand.stop) and errand.maintain:
            sink.maintain(errand.thorough)


def _fill_others(run: Run, places: dict[str, Place], errand: _Errand) -> None:
    refusals = []
    for name, place in places.items():
        if not errand.maintain and run.folder.is_locked(_lock(place)):
            continue
        try:
            with run.folder.lock(_lock(place)), open_sink(place) as sink:
                _retrying(_fill_other, run, place, sink, errand)
        except PassingError as fault:
            if errand.maintain:
                run.faults.append(f"sink `{name}` is behind: {str(fault).rstrip('.?')}")
        except SetupError as error:
            refusals.append(f"Sink `{name}` cannot be written. {error}")
    if refusals:
        raise SetupError("\n".join(refusals))


def _fill_other(run: Run, place: Place, sink: Sink, errand: _Errand) -> None:
    ledger = Ledger(run.folder)
    live, staged = _own_cursors(ledger, sink)
    if not (aim := _aim(run, place)):
        return
    _, target = aim
    if live and _is_foreign(ledger, live, target):
        if not errand.take_over:
            raise SetupError(f"It {_ANOTHER_WRITER}.")
        live = None
    stamps = [cursor.stamp for cursor in (live, staged) if cursor and ledger.wrote(cursor)]
    entry = Entry(target.edition, target.revision, (target.stamp, *stamps), is_reached=False)
    ledger.note(place, entry)
    if _feed(run, target).fill(sink, live, staged if staged and staged.stamp in stamps else None, errand.stop):
        sink.maintain(errand.thorough)
        reached = sink.cursor("live") or target
        ledger.note(place, dataclasses.replace(entry, stamps=(reached.stamp,), is_reached=True))


def _compare(run: Run, place: Place | None) -> list[str]:
    """A sink that is behind is no fault while another run is under way, which will bring it up."""
    is_alone, ledger = run.folder.runs_under_way() <= {run.id}, Ledger(run.folder)
    with run.manifest.transaction() as manifest:
        is_due, aim = place is None and publication.is_due(manifest), _aim(run, place)
        is_alone &= run.folder.runs_under_way() <= {run.id}
    behind = ["is behind"] * is_alone
    if not aim:
        return behind * is_due
    binding, target = aim
    feed = _feed(run, target)
    with _open(run, place, binding) as sink:
        live = _own_cursors(ledger, sink)[0] if place else sink.cursor("live")
        if live is None:
            was_filled = ledger.has_reached(place, binding, target.revision) if place else read_state(run.folder)
            return ["has lost its table"] if was_filled else behind
        if place and _is_foreign(ledger, live, target):
            return [_ANOTHER_WRITER]
        if not feed.can_follow(live):
            return behind
        return behind * (is_due or live.revision < target.revision) + list(feed.differences(sink, live))


def _aim(run: Run, place: Place | None) -> tuple[Binding, Cursor] | None:
    """The model that is served, and the cursor of a current sink. None until there is something to serve."""
    with run.manifest.transaction() as manifest:
        binding, revision = stored_binding(manifest), publication.revision(manifest)
    if binding is None or not (revision or read_state(run.folder)):
        return None
    edition = Ledger(run.folder).edition(binding, *() if place else (run.settings.language,))
    writer = run.folder.id, str(run.folder.path), uuid.uuid4().hex
    return binding, Cursor(revision, edition, binding.model, binding.dimensions, *writer)


def _own_cursors(ledger: Ledger, sink: Sink) -> tuple[Cursor | None, Cursor | None]:
    live, staged = sink.cursor("live"), sink.cursor("staged")
    for cursor in filter(None, (live, staged)):
        ledger.require_own(cursor)
    return live, staged


def _is_foreign(ledger: Ledger, live: Cursor, target: Cursor) -> bool:
    """Whether its revisions may stand for other changes than this manifest's."""
    return not ledger.wrote(live) or (live.edition == target.edition and live.revision > target.revision)


@contextlib.contextmanager
def _open(run: Run, place: Place | None, binding: Binding) -> Iterator[Sink]:
    if place:
        with open_sink(place) as sink:
            yield sink
    else:
        from groundkit_core.sinks import index, lance

        with index.plain_errors(run.folder):
            yield lance.LanceSink(run.folder, binding, run.settings.language)


def _feed(run: Run, target: Cursor) -> "Feed":
    from groundkit_core.sinks.feed import Feed

    return Feed(run.folder, run.manifest, target)


def _lock(place: Place | None) -> str:
    return f"sink-{key(place)}" if place else "index"


def _retrying(step: Callable[..., T], *arguments: object) -> T:
    while True:
        with contextlib.suppress(OvertakenError):
            return step(*arguments)
