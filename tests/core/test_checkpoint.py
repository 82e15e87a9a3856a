import errno

import numpy as np
import pytest

from daskbio.core import checkpoint
from daskbio.core.checkpoint import Checkpoint
from daskbio.core.execution import job, running
from daskbio.sequences.ragged import Ragged
from tests.core import jobs

WEIGHTS = np.linspace(0, 1, 10)


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    """Leave the checkpoint of a call that stopped at its sixth item; list the items run later."""
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    (tmp_path / "scale").write_text("2")
    options = {"checkpoint": tmp_path / "saved", "source": tmp_path / "scale", "threads": 1}
    noisy_sum, items = jobs.noisy_sum, []

    def stop_once(item, *arguments):
        items.append(item)
        if items == list(range(6)) and not hasattr(stop_once, "stopped"):
            stop_once.stopped = True
            raise KeyboardInterrupt
        return noisy_sum(item, *arguments)

    monkeypatch.setattr(jobs, "noisy_sum", stop_once)
    with pytest.raises(KeyboardInterrupt):
        jobs.total(WEIGHTS, **options)
    items.clear()
    return options, items


def test_a_resumed_call_repeats_no_saved_work_and_cleans_up(interrupted):
    options, items = interrupted
    result = jobs.total(WEIGHTS, **{**options, "threads": 2, "memory_limit": "2GB"})
    assert sorted(items) == [5, 6, 7]
    assert result == jobs.total(WEIGHTS * 2)
    assert not list(options["checkpoint"].iterdir())


@pytest.mark.parametrize("change", ["array", "option", "file"])
def test_a_checkpoint_of_other_inputs_is_not_used(interrupted, change):
    options, items = interrupted
    if change == "file":
        options["source"].write_text("3")
    extra = {"count": 9} if change == "option" else {}
    jobs.total(WEIGHTS + (change == "array"), **options, **extra)
    assert items[0] == 0


def test_a_full_disk_keeps_the_last_checkpoint(interrupted, monkeypatch):
    options, items = interrupted

    def fill_disk(handle, **arrays):
        handle.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", fill_disk)
        with pytest.raises(OSError, match="No space"):
            jobs.total(WEIGHTS, **options)
    assert jobs.total(WEIGHTS, **options) == jobs.total(WEIGHTS * 2)
    assert items[:4] == [5, 5, 6, 7]


def test_a_damaged_checkpoint_is_redone(interrupted):
    options, items = interrupted
    (saved,) = options["checkpoint"].iterdir()
    saved.write_bytes(saved.read_bytes()[:100])
    assert jobs.total(WEIGHTS, **options) == jobs.total(WEIGHTS * 2)
    assert items[0] == 0


def test_states_come_back_with_their_types(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    state = {
        (1, "a"): [np.float32(0.1), 0.1, -np.inf, None, True],
        "record": Ragged(np.ones((2, 3), np.uint8), np.array(["é", "b"], dtype=object)),
    }
    with pytest.raises(KeyboardInterrupt), running(checkpoint=tmp_path), job("a"):
        Checkpoint("step").save(state)
        raise KeyboardInterrupt
    with running(checkpoint=tmp_path), job("a"):
        assert repr(Checkpoint("step").load()) == repr(state)
        with pytest.raises(RuntimeError, match="both called"):
            Checkpoint("step")
