import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

from daskbio import hic
from daskbio.core.errors import InputError
from daskbio.hic.held_out import Reference
from daskbio.hic.output import to_output
from daskbio.hic.structures import placed_table, positions
from tests.hic.maps import balanced, dense, error


def moved(structure, matrix):
    return structure.assign({a: ("bin", v) for a, v in zip("xyz", matrix.T, strict=True)})


def test_all_pairs_scores_match_scipy(chain, fitted):
    found = hic.evaluate(chain, fitted, replicates=0)
    reference = balanced(chain)
    contact = reference.matrix.dense() / np.outer(reference.bias, reference.bias)
    distance = squareform(pdist(positions(fitted)[reference.kept]))
    i, j = np.triu_indices(len(contact), 1)
    separation = reference.kept[j] - reference.kept[i]
    row = found.sel(metric="all_pairs_scc")
    assert row.value == pytest.approx(stats.spearmanr(distance[i, j], -contact[i, j])[0], abs=1e-4)
    assert row.straight_line == pytest.approx(
        stats.spearmanr(separation, -contact[i, j])[0], abs=1e-4
    )
    is_cis, total = reference.chromosome[i] == reference.chromosome[j], 0
    for gap in np.unique(separation[is_cis]):
        at = i[is_cis & (separation == gap)], j[is_cis & (separation == gap)]
        if np.ptp(contact[at]) > 0:
            total += len(at[0]) * stats.spearmanr(distance[at], -contact[at])[0]
    stratified = found.value.sel(metric="all_pairs_stratified_scc")
    assert stratified == pytest.approx(total / is_cis.sum(), abs=1e-4)
    assert found.value.sel(metric="dscc") == fitted.dscc


def test_held_out_reads_expose_a_fit_to_noise():
    noise = hic.from_matrix(np.triu(np.random.default_rng(0).poisson(0.4, (120, 120))))
    found = hic.evaluate(noise, method="3dmax", factor=0.5, replicates=0).value.to_series()
    assert found["dscc"] > 0.2
    assert abs(found["held_out_scc"]) < 0.05


def test_a_refit_vouches_only_for_the_maps_own_structure(chain, fitted):
    other = hic.simulate(bins=260, reads=60_000, chromosomes=2, seed=4)
    found = hic.evaluate(other, fitted)
    assert "held_out_scc" not in found["metric"] and "uncertainty" not in found
    assert "No contacts were held out" in to_output(found).verdict
    assert "no clear folding" in to_output(hic.evaluate(other, fitted, held_out=other)).verdict
    with pytest.raises(InputError, match="not fitted by the method 3dmax"):
        hic.evaluate(chain, fitted, method="3dmax")
    with pytest.raises(InputError, match="the one that the structure was fitted to"):
        hic.evaluate(chain, fitted, held_out=chain)


def test_reconstruct_gives_the_held_out_scores_of_evaluate(chain, fitted):
    found = hic.evaluate(chain, fitted, replicates=0).value.to_series()
    assert fitted.held_out_scc == found["held_out_scc"]
    assert fitted.held_out_stratified_scc == found["held_out_stratified_scc"]
    assert "predicts unseen contacts better" in to_output(fitted).verdict
    quick = hic.reconstruct(chain, validate=False)
    assert "held_out_scc" not in quick.attrs
    np.testing.assert_array_equal(positions(quick), positions(fitted))


@pytest.mark.parametrize(("size", "depth"), [(20, 30), (40, 30), (150, 500), (400, 3000)])
def test_decay_alone_is_not_called_folding(size, depth):
    random = np.random.default_rng(1)
    bias, separation = random.lognormal(0, 0.3, size), np.arange(size) - np.arange(size)[:, None]
    mean = np.triu(depth * np.outer(bias, bias) / np.maximum(separation, 1), 1)
    structure = hic.reconstruct(hic.from_matrix(random.poisson(mean)))
    assert "no clear folding" in to_output(structure).verdict


def test_a_sample_of_pairs_gives_the_stratified_score_of_all():
    contacts = hic.simulate(bins=700, reads=30_000)
    found = balanced(contacts)
    truth = positions(contacts)[found.kept]
    whole, sample = (Reference.of(found, found.kept, most) for most in (10**6, 8000))
    assert sample.stratified(truth)[0] == pytest.approx(whole.stratified(truth)[0], rel=0.1)


def test_uncertainty_falls_with_depth():
    shallow, deep = (
        hic.reconstruct(hic.simulate(bins=120, reads=reads), method="counts", replicates=4)
        for reads in (5000, 500_000)
    )
    assert 0 < deep["uncertainty"].median() < shallow["uncertainty"].median() / 2


def test_a_normalised_map_has_nothing_to_resample(chain):
    contacts = hic.from_matrix(dense(chain) * 0.37)
    found = hic.evaluate(contacts)
    assert "held_out_scc" not in found["metric"]
    assert any("no reads to hold out" in note for note in found.notes)
    with pytest.raises(InputError, match="raw counts"):
        hic.reconstruct(contacts, replicates=3)


def test_compare_undoes_any_similarity_and_mirror(fitted):
    turned = Rotation.from_rotvec([1, 2, 3]).apply(positions(fitted)) * [-2.5, 2.5, 2.5] + 7
    found = hic.compare(moved(fitted, turned), fitted).value.to_series()
    assert found[["error", "mirrored", "scale"]].tolist() == pytest.approx([0, 1, 0.4], abs=1e-9)
    assert hic.compare(moved(fitted, turned), fitted, mirror=False).value[0] > 0.2


def test_compare_joins_by_name_not_order(fitted, tmp_path):
    table = placed_table(fitted).sample(frac=0.8, random_state=0)
    table.assign(chrom=table["chrom"].str[3:]).to_csv(tmp_path / "s.csv", index=False)
    found = hic.compare(tmp_path / "s.csv", fitted)
    assert found.value.sel(metric="error") < 1e-9
    assert found.dropped == {"bins that only one structure has": 52}
    with pytest.raises(InputError, match="differ in size"):
        hic.compare(fitted, hic.simulate(bins=20, resolution=5000))


def test_coordinates_without_names_match_by_order(fitted, tmp_path):
    np.savetxt(tmp_path / "all.txt", positions(fitted))
    np.savetxt(tmp_path / "some.txt", positions(fitted)[:50])
    assert error(tmp_path / "all.txt", fitted) < 1e-9
    with pytest.raises(InputError, match="50 and 260"):
        hic.compare(tmp_path / "some.txt", fitted)


def test_a_region_is_scored_on_that_region_of_a_larger_map(chain):
    structure = hic.reconstruct(chain, region="chr2:200k-1.2M")
    expected = hic.evaluate(chain, structure, region="chr2:200k-1.2M", replicates=0)
    np.testing.assert_array_equal(
        hic.evaluate(chain, structure, replicates=0).value, expected.value
    )
