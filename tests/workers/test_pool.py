import operator
import os
import subprocess
import sys

import pytest

from groundkit_core.errors import DocumentError
from groundkit_core.workers.pool import WorkerPool
from tests.workers import mischief
from tests.writing import PATIENCE_S, eventually, is_gone


@pytest.fixture
def pool(request):
    with WorkerPool(1, timeout_s=getattr(request, "param", PATIENCE_S), memory_mb=200) as pool:
        yield pool
        assert pool.submit(mischief.chatter, "still works").result() == "still works"


impatient = pytest.mark.parametrize("pool", [3], indirect=True)


@impatient
def test_a_hang_is_killed_with_the_programs_that_it_started(pool, tmp_path):
    with pytest.raises(DocumentError, match="stalled for 3 s"):
        pool.submit(mischief.hang_with_a_helper, tmp_path / "pid").result()
    eventually(lambda: is_gone(int((tmp_path / "pid").read_text())))


@impatient
def test_slow_work_that_shows_progress_is_left_alone(pool):
    assert pool.submit(mischief.plod, 40, 0.1).result() == 40


def test_a_crash_is_blamed_on_the_document_only_if_it_repeats(pool, tmp_path):
    assert pool.submit(mischief.crash_once, tmp_path / "marker").result() == "recovered"
    with pytest.raises(DocumentError, match="crashed"):
        pool.submit(os._exit, 1).result()


def test_a_child_past_its_memory_is_killed_and_one_that_has_grown_is_replaced(pool):
    with pytest.raises(DocumentError, match="more than 200 MB"):
        pool.submit(mischief.leak, 300, PATIENCE_S).result()
    grown = pool.submit(mischief.leak, 110, 0).result()
    eventually(lambda: pool.submit(os.getpid).result() != grown)


def test_errors_keep_their_kind_and_a_bug_keeps_its_traceback(pool):
    assert pool.submit(mischief.refuse).exception().lacks == "password"
    with pytest.raises(RuntimeError, match=r"(?s)Traceback.*ValueError"):
        pool.submit(int, "x").result()


def test_children_never_see_the_api_key(pool, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    assert pool.submit(os.getenv, "OPENAI_API_KEY").result() is None


def test_every_worker_is_a_process_of_its_own_and_none_outlives_the_pool(tmp_path):
    with WorkerPool(3, PATIENCE_S, 500) as pool:
        pids = {future.result() for future in [pool.submit(mischief.meet, tmp_path, 3) for _ in range(3)]}
    assert len(pids - {os.getpid()}) == 3
    assert all(map(is_gone, pids))


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from groundkit_core.workers.pool import WorkerPool\n"
        "with WorkerPool(1, 30, 500) as pool:\n    print(pool.submit(abs, -7).result())"
    )
    assert subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout == "7\n"


def test_calls_that_go_together_each_fail_by_themselves(pool):
    calls = [(abs, -1), (os._exit, 1), (abs, -3), (int, "x"), (abs, -5), (os._exit, 1)]
    futures = pool.submit_together(operator.call, calls)
    assert [future.result() for future in futures[::2]] == [1, 3, 5]
    assert ["crashed" in str(future.exception()) for future in futures] == [False, True, False, False, False, True]
    assert "ValueError" in str(futures[3].exception())


def test_a_call_is_not_blamed_for_the_memory_that_the_one_before_it_kept(pool):
    first, second = pool.submit_together(mischief.leak, [(130, 0), (110, 1)])
    assert min(first.result(), second.result()) > 0
