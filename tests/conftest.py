import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from daskbio.cli import program
from daskbio.core import checkpoint

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real inputs. Its absence skips a test, except in CI."""
    if not SHARED_DATA.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def cluster():
    """The address of two worker processes on loopback, for `scheduler=` or `--scheduler`."""
    from tests.support import local_cluster

    with local_cluster(2) as running_cluster:
        yield running_cluster.scheduler_address


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `daskbio ARGUMENTS` in a scratch folder, check its exit status, return what it said."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def resumed(tmp_path, monkeypatch):
    """Interrupt `call(checkpoint=folder)` after some saves, then return what calling again does.

    It also checks that the second call took up saved state.
    """

    def run(call, saves=2):
        folder = tmp_path / "checkpoints"
        write, load = checkpoint.Checkpoint._write, checkpoint.Checkpoint.load
        written, loaded = [], []

        def write_then_stop(self, state):
            write(self, state)
            written.append(self)
            if len(written) == saves:
                raise KeyboardInterrupt

        def note_load(self):
            loaded.append(load(self))
            return loaded[-1]

        with monkeypatch.context() as patch:
            patch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
            patch.setattr(checkpoint.Checkpoint, "_write", write_then_stop)
            with pytest.raises(KeyboardInterrupt):
                call(checkpoint=folder)
            patch.setattr(checkpoint.Checkpoint, "load", note_load)
            result = call(checkpoint=folder)
        assert any(state is not None for state in loaded)
        return result

    return run
