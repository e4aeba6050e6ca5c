import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from cudalint import lint_source
from cudalint.engine.running import deep_stack

from support import BUG


def test_runs_inside_its_thread_share_it_and_only_they_have_the_high_limit():
    def state():
        return threading.current_thread(), sys.getrecursionlimit()

    first, between, second = deep_stack.in_its_thread(
        lambda: [deep_stack.run(state), state(), deep_stack.run(state)]
    )
    assert first[0] is second[0] is not threading.current_thread()
    assert first[1] == second[1] > between[1] == sys.getrecursionlimit()


def test_callers_in_many_threads_and_one_that_fails_leave_the_settings_as_they_were():
    before = sys.getrecursionlimit(), gc.get_threshold()
    with ThreadPoolExecutor(4) as pool:
        assert {len(found) for found in pool.map(lint_source, [BUG] * 12)} == {1}
    with pytest.raises(ZeroDivisionError):
        deep_stack.run(lambda: 1 / 0)
    assert (sys.getrecursionlimit(), gc.get_threshold()) == before
