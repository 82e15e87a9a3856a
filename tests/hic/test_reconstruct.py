import numpy as np
import pytest
from scipy.linalg import block_diag

from benchmarks.hic.accuracy import fish_correlation, halves, score
from daskbio import hic
from daskbio.core.errors import InputError
from daskbio.hic.structures import positions
from tests.hic.maps import dense, error, random_map


def test_a_sparse_map_gets_the_count_model(chain, fitted):
    assert fitted.method == "counts"
    assert fitted.exponent == pytest.approx(3, abs=0.15)
    assert error(fitted, chain) < 0.15
    assert fitted.notes == []


def test_the_far_field_fits_as_well(chain, fitted, small_blocks):
    assert error(hic.reconstruct(chain), fitted) < 0.05


def test_a_deep_map_that_follows_the_model_keeps_the_count_model():
    contacts = hic.simulate(bins=200, reads=10**7)
    structure = hic.reconstruct(contacts)
    assert structure.method == "counts"
    assert error(structure, contacts) < 0.05


def test_a_normalised_map_is_recognised_and_its_scale_is_irrelevant(chain):
    small, large = (hic.reconstruct(hic.from_matrix(dense(chain) * k)) for k in (1e-4, 1000.3))
    assert small.balance == "none" and "already normalised" in small.notes[0]
    assert error(small, large) < 0.02


@pytest.mark.parametrize("optimizer", ["lbfgs", "adagrad", "nadam", "xnadam"])
def test_each_optimizer_recovers_exact_distances(optimizer):
    # A helix has equal steps, so that the floor on neighbours changes nothing.
    turn = np.arange(25) * 0.6
    helix = np.column_stack([np.cos(turn), np.sin(turn), turn / 5])
    squared = ((helix[:, None] - helix) ** 2).sum(axis=2) + np.eye(25)
    contacts = hic.from_matrix(1 / squared)
    options = {} if optimizer == "lbfgs" else {"factor": 0.5, "optimizer": optimizer}
    fits = [hic.reconstruct(contacts, seed=seed, **options) for seed in range(3)]
    best = max(fits, key=lambda structure: structure.dscc)
    assert (best.method, best.factor) == ("3dmax", 0.5)
    # Targets average 10, and a fixed learning rate keeps Nadam circling the optimum.
    assert best.drmse < (0.3 if "nadam" in optimizer else 0.1)


def test_the_papers_search_and_step_limit():
    structure = hic.reconstruct(hic.from_matrix(random_map()), optimizer="xnadam", max_steps=5)
    assert structure.sizes["trial"] == 20
    assert structure.factor == structure["tried_factor"][structure["tried_dscc"].argmax("trial")]
    assert any("step limit" in note for note in structure.notes)


def test_noise_and_misuse_are_said_in_words(chain):
    noise = np.triu(np.random.default_rng(0).poisson(0.5, (150, 150)))
    assert any("no signal" in note for note in hic.reconstruct(hic.from_matrix(noise)).notes)
    assert any("fit noise" in note for note in hic.reconstruct(chain, factor=0.5).notes)


def test_scattered_chromosomes_are_said_in_words():
    cis = [random_map(30, seed) for seed in range(3)]
    trans = np.triu(np.random.default_rng(0).poisson(0.02, (90, 90)))
    contacts = hic.from_matrix(np.triu(block_diag(*cis)) + trans)
    names = np.repeat(["a", "b", "c"], 30).astype(object)
    structure = hic.reconstruct(contacts.assign_coords(chrom=("bin", names)))
    assert any("far apart" in note for note in structure.notes)


def test_many_scaffolds(chain):
    names = np.array([f"scaffold_{number}" for number in range(260)], object)
    assert np.isfinite(positions(hic.reconstruct(chain.assign_coords(chrom=("bin", names))))).all()


def test_disconnected_parts():
    with pytest.raises(InputError, match=r"2 disconnected parts \(12 bins from unnamed:0, 9 bins"):
        hic.reconstruct(hic.from_matrix(block_diag(random_map(12), random_map(9))))
    island = np.full((2, 2), 90)
    structure = hic.reconstruct(hic.from_matrix(block_diag(random_map(60), island)))
    assert structure.dropped == {"bins not connected to the rest": 2}


@pytest.mark.parametrize("matrix", [random_map(4), np.zeros((9, 9)), np.eye(9)])
def test_too_few_bins(matrix):
    with pytest.raises(InputError, match="Too few bins"):
        hic.reconstruct(hic.from_matrix(matrix))


@pytest.mark.parametrize(
    "options",
    [
        {"method": "mds"},
        {"method": "counts", "optimizer": "xnadam"},
        {"factor": 0},
        {"learning_rate": 0.1},
        {"balance": "stored"},
        {"replicates": -1},
        {"region": "chr3"},
        {"resolution": 7},
    ],
)
def test_bad_options(chain, options):
    with pytest.raises(InputError):
        hic.reconstruct(chain, **options)


def test_published_values_on_a_dense_map(shared):
    contacts = hic.read(shared / "hic" / "gm12878_chr1_1mb_kr.tsv.gz")
    found = hic.reconstruct(contacts, factor=0.5)
    assert (found.dscc, found.dpcc) == pytest.approx((0.9482, 0.9331), abs=1e-4)
    assert found.drmse == pytest.approx(1.814, abs=1e-3)
    assert hic.reconstruct(contacts).dscc >= 0.955


def test_held_out_reads_and_fish_on_a_sparse_map(shared):
    half, other = halves(hic.read(shared / "hic" / "imr90_chr21_25kb.tsv.gz"))
    structure = hic.reconstruct(half)
    assert score(other, structure, "held_out_scc") >= 0.415
    assert fish_correlation(structure) >= 0.82


def test_one_library_predicts_another(shared):
    first, second = (shared / "hic" / f"gm12878_chr21_50kb_hic00{n}.tsv.gz" for n in (1, 2))
    assert (
        hic.evaluate(first, held_out=second, replicates=0).value.sel(metric="held_out_scc") > 0.62
    )


def test_the_shared_simulation(shared):
    structure = hic.reconstruct(shared / "hic" / "sim_poisson_1000_counts.tsv.gz")
    assert error(structure, shared / "hic" / "sim_poisson_1000_truth.tsv.gz") <= 0.075


def test_a_dense_raw_map_gets_the_model_that_predicts_better(shared):
    structure = hic.reconstruct(shared / "hic" / "yeast_10kb.cool", region="I,II,III")
    assert (structure.method, structure.balance) == ("3dmax", "stored")
    assert "held-out" in structure.reason


@pytest.mark.parametrize("method", ["counts", "3dmax"])
@pytest.mark.parametrize(
    "matrix",
    [
        np.ones((30, 30)),
        np.eye(30, k=1),
        np.triu(10 ** np.random.default_rng(0).uniform(-12, 12, (30, 30))),
        random_map(30) * 1e12,
    ],
)
def test_degenerate_maps_give_finite_results(matrix, method):
    found = hic.evaluate(hic.from_matrix(matrix), method=method, replicates=0)
    assert np.isfinite(found.value).all() and found["x"].count() >= 5
