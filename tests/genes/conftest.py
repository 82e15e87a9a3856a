import pytest

from daskbio import genes


@pytest.fixture(scope="session")
def study():
    return genes.simulate(genes=600, diseases=400, signal=0.4, seed=1)


@pytest.fixture(scope="session")
def model(study):
    return genes.fit(study, threads=1)


@pytest.fixture
def write(tmp_path):
    def to_file(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return to_file
