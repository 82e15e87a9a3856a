import json
import os
import signal
import socket

import dask
import numpy as np
import pytest
from distributed import Client

import daskbio
from daskbio.core import cluster as cluster_module
from daskbio.core.files import WorkerFile
from daskbio.core.tasks import collect_tasks, keep_tasks, map_tasks
from tests.core import jobs
from tests.support import local_cluster

WEIGHTS = np.linspace(0, 1, 50_000)


@pytest.fixture
def hidden_file(tmp_path):
    """A file that only this process can reach: /proc/self differs for each worker."""
    if not os.path.exists("/proc/self/cwd"):  # noqa: PTH110
        pytest.skip("needs /proc")
    (tmp_path / "input.txt").write_text(f"content of {tmp_path}")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        real = WorkerFile.of("input.txt")
        yield WorkerFile("/proc/self/cwd/input.txt", real.fingerprint, real.sample)


def test_losing_and_gaining_workers_changes_nothing():
    with daskbio.running(threads=1):
        expected = collect_tasks(jobs.noisy_sum, range(40), WEIGHTS)
    with local_cluster(1) as cluster, Client(cluster) as client:
        (first_worker,) = client.run(os.getpid).values()
        (kept,) = keep_tasks(np.copy, [WEIGHTS])
        results = []
        for result in map_tasks(jobs.noisy_sum, range(40), kept, 0.02):
            results.append(result)
            if len(results) == 5:
                cluster.scale(2)
                client.wait_for_workers(2)
            if len(results) == 10:
                os.kill(first_worker, signal.SIGKILL)
    assert results == pytest.approx(expected)


def test_a_small_file_that_workers_cannot_see_is_shipped(cluster, hidden_file):
    with daskbio.running(scheduler=cluster):
        results = collect_tasks(jobs.read_file, range(9), hidden_file)
        (kept,) = keep_tasks(jobs.read_file, [0], hidden_file)
        results += collect_tasks(tuple, [kept])
    for text, path in results:
        assert text == hidden_file.path().read_text()
        assert not path.startswith("/proc")


def test_a_file_behind_a_kept_result_is_shipped(cluster, hidden_file):
    with daskbio.running(scheduler=cluster):
        kept = keep_tasks(jobs.read_file, range(3), hidden_file)
        assert {text for text, _ in collect_tasks(tuple, kept)} == {hidden_file.path().read_text()}


def test_a_large_file_that_workers_cannot_see_is_explained(cluster, hidden_file, monkeypatch):
    monkeypatch.setattr(cluster_module, "MOST_BYTES_SHIPPED", 4)
    with (
        daskbio.running(scheduler=cluster),
        pytest.raises(daskbio.ClusterError, match=r"cannot see .*input\.txt.*shared disk"),
    ):
        collect_tasks(jobs.read_file, range(2), hidden_file)


def test_a_worker_with_another_version_is_named(cluster, monkeypatch):
    monkeypatch.setattr(cluster_module, "__version__", "9.9")
    with pytest.raises(daskbio.ClusterError, match=r"needs daskbio 9\.9, but tcp://127.* has 0\."):
        jobs.total(WEIGHTS, scheduler=cluster)


def test_a_scheduler_file_is_an_address(cluster, tmp_path):
    (tmp_path / "scheduler.json").write_text(json.dumps({"type": "Scheduler", "address": cluster}))
    assert jobs.total(WEIGHTS, scheduler=tmp_path / "scheduler.json") == jobs.total(WEIGHTS)


def test_a_scheduler_that_does_not_answer_is_named():
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(daskbio.ClusterError, match="Cannot connect to the scheduler"):
            jobs.total(WEIGHTS, scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_tasks_on_one_large_value_reach_every_worker(cluster):
    with daskbio.running(scheduler=cluster):
        (kept,) = keep_tasks(np.zeros, [10**7])
        assert len(set(collect_tasks(jobs.slow_process_id, range(100), kept))) == 2
