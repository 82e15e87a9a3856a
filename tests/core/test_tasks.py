import itertools
import threading
import time

import dask.array as da
import numpy as np
import pytest

import daskbio
from daskbio.core.tasks import collect_tasks, keep_tasks, load, map_tasks, share
from tests.core import jobs

WEIGHTS = np.linspace(0, 1, 50_000)


@pytest.fixture(params=["one thread", "two threads", "cluster"])
def anywhere(request):
    if request.param == "cluster":
        options = {"scheduler": request.getfixturevalue("cluster")}
    else:
        options = {"threads": 1 + (request.param == "two threads")}
    with daskbio.running(**options):
        yield


def test_results_come_in_item_order(anywhere):
    expected = [jobs.noisy_sum(item, WEIGHTS) for item in range(20)]
    assert collect_tasks(jobs.noisy_sum, range(20), share(WEIGHTS)) == pytest.approx(expected)


def test_lazy_and_kept_arguments_arrive_as_values(anywhere):
    array = da.arange(12, chunks=5)
    assert collect_tasks(jobs.block_sum, [array[:7], array[7:]]) == [21, 45]
    assert collect_tasks(jobs.block_sum, keep_tasks(np.ones, [2, 3])) == [2, 3]
    np.testing.assert_array_equal(load(array), np.arange(12))


def test_tasks_of_a_task_stay_in_its_process(anywhere):
    for outer, inner in collect_tasks(jobs.nested, range(2)):
        assert inner == [outer] * 3


def test_only_a_few_items_are_taken_ahead(anywhere):
    items = itertools.count()
    results = map_tasks(jobs.process_id, items)
    next(results)
    results.close()
    assert next(items) < 20


def test_an_error_in_a_task_reaches_the_caller(anywhere):
    with pytest.raises(daskbio.InputError, match="seed"):
        collect_tasks(jobs.generator, [-1, 1])


def test_the_memory_limit_bounds_how_many_tasks_run():
    threads = set()

    def note_thread(item):
        time.sleep(0.01)
        threads.add(threading.get_ident())

    with daskbio.running(threads=4, memory_limit="1GB"):
        collect_tasks(note_thread, range(12), task_bytes=250_000_000)
    assert len(threads) == 2


def test_the_active_client_is_used(cluster):
    import os

    from distributed import Client

    with Client(cluster):
        assert os.getpid() not in collect_tasks(jobs.process_id, range(4))
    assert collect_tasks(jobs.process_id, range(1)) == [os.getpid()]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threads": 0}, "threads must be a whole number, at least 1"),
        ({"memory_limit": "lots"}, "not a size"),
        ({"memory_limit": "4"}, "too small"),
        ({"scheduler": "absent.json"}, "neither a scheduler file nor an address"),
    ],
)
def test_bad_run_options(options, message):
    with pytest.raises(daskbio.InputError, match=message):
        jobs.total(WEIGHTS, **options)


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="no option 'cont'"):
        jobs.total(WEIGHTS, cont=3)


def test_blas_has_one_thread_in_tasks_and_the_callers_setting_afterwards():
    from threadpoolctl import threadpool_info, threadpool_limits

    def blas_threads(item=None):
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2), daskbio.running(threads=2):
        before = blas_threads()
        assert collect_tasks(blas_threads, range(8)) == [{1}] * 8
        assert blas_threads() == before
