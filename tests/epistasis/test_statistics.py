import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from daskbio.epistasis.logistic import fit_logistic, gather
from daskbio.epistasis.statistics import (
    association_tests,
    count_tables,
    interaction_tests,
    least_expected,
    log_chi2_tail,
    member_tables,
    trend_statistics,
    tried_scores,
)
from daskbio.epistasis.study import pack, unpack
from tests.epistasis import reference


@pytest.mark.parametrize("df", [1, 2, 3, 4, 7, 8, 32, 241, 242])
def test_tails_match_scipy(df):
    statistics = np.array([1e-6, 0.5, 3, 30, 300, 999, 1001, 1300])
    expected = stats.chi2.logsf(statistics, df)
    assert log_chi2_tail(statistics, df) == pytest.approx(expected, rel=1e-9, abs=1e-12)


def test_tails_neither_underflow_nor_overflow():
    assert log_chi2_tail(1e6, 1) == pytest.approx(np.log(2) + stats.norm.logcdf(-1e3))
    assert -5e5 < log_chi2_tail(1e6, 242) < -4.9e5
    assert log_chi2_tail([5.0, 0.0], [0, 3]).tolist() == [0, 0]


@pytest.mark.parametrize("samples", [1, 63, 64, 65, 700])
@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_packed_calls_count_as_plain_ones(samples, order):
    rng = np.random.default_rng(samples)
    calls, is_case = reference.random_calls(rng, 8, samples, 0.1), rng.integers(2, size=samples)
    sets = rng.integers(8, size=(5, order))
    assert (unpack(pack(calls), samples) == calls).all()
    expected = [reference.table_of(calls[members], is_case) for members in sets]
    assert (count_tables(pack(calls), is_case, sets) == expected).all()


def test_association_tests_match_scipy():
    table = np.random.default_rng(0).integers(1, 60, (2, 9))
    table[:, 4] = 0
    tests, occupied = association_tests(table[None]), np.delete(table, 4, axis=1)
    assert tests.df[0] == 7
    assert tests.x2[0] == pytest.approx(stats.chi2_contingency(occupied).statistic)
    g_test = stats.chi2_contingency(occupied, lambda_="log-likelihood")
    assert tests.g[0] == pytest.approx(g_test.statistic)
    assert least_expected(table[None])[0] == pytest.approx(g_test.expected_freq.min())


def test_trend_is_n_times_the_squared_correlation():
    rng = np.random.default_rng(1)
    calls, is_case = reference.random_calls(rng, 2, 500), rng.integers(2, size=500)
    single = member_tables(reference.table_of(calls, is_case)[None])[1]
    expected = 500 * np.corrcoef(calls[1], is_case)[0, 1] ** 2
    assert trend_statistics(single, np.arange(3.0)[None])[0, 0] == pytest.approx(expected)


def test_only_balanced_snps_count_either_allele():
    kinds = np.array([[False, False], [True, False], [False, True], [True, True]])
    assert tried_scores(kinds).sum(axis=1).tolist() == [3, 6, 6, 10]


@pytest.mark.parametrize(("order", "samples"), [(2, 40), (2, 2000), (3, 300), (4, 1000), (5, 4000)])
def test_interaction_matches_a_logistic_fit(order, samples):
    rng = np.random.default_rng(order)
    for _ in range(40 // order**2):
        calls = reference.random_calls(rng, order, samples, least_maf=0.25)
        table = reference.table_of(calls, rng.random(samples) < 0.2 + 0.2 * calls[0])
        deviance, df, score = reference.interaction(table)
        tests = interaction_tests(table[None])
        assert tests.df[0] == df
        found = tests.statistic[0], tests.trend[0]
        assert found == pytest.approx((deviance, min(score, deviance)), abs=2e-3)


def test_calibration_adds_half_a_sample_to_each_occupied_cell():
    table = np.array([[40, 20, 3, 20, 10, 0, 0, 2, 0], [30, 20, 0, 10, 20, 4, 2, 0, 0]])
    shares = table.sum(axis=1, keepdims=True) / table.sum()
    deviance, df, _ = reference.interaction(table + 0.5 * shares * table.any(axis=0))
    tests = interaction_tests(table[None])
    assert tests.calibrated_log_p[0] == pytest.approx(stats.chi2.logsf(deviance, df))
    assert tests.calibrated_log_p[0] > tests.log_p[0]


@given(arrays(np.int32, (2, 9), elements=st.sampled_from([0, 0, 1, 2, 30, 5000])))
def test_interaction_of_extreme_tables(table):
    table[:, 0] += 1
    deviance, df, *_ = reference.interaction(table)
    tests = interaction_tests(table[None])
    assert (tests.statistic[0], tests.df[0]) == (pytest.approx(deviance, abs=2e-3), df)
    assert tests.statistic[0] <= association_tests(table[None]).g[0] + 1e-6


@pytest.mark.parametrize("covariates", [0, 3])
def test_regression_by_cell_matches_a_full_design(covariates):
    rng = np.random.default_rng(2)
    cells, terms = rng.choice([-1, 0, 1, 2, 4], 600), rng.normal(size=(5, 3))
    columns = rng.normal(size=(600, covariates))
    columns[:, 2:] = columns[:, :1] - columns[:, 1:2]
    columns[:9, :1] = np.nan
    is_case = (rng.random(600) < 0.3 + 0.1 * cells).astype(np.uint8)
    terms[:, 0], kept = 1, (cells >= 0) & ~np.isnan(columns).any(axis=1)
    design = np.column_stack([terms[cells], columns[:, :2]])[kept]
    fit = fit_logistic(terms, gather(cells, is_case, columns))
    assert fit.rank == design.shape[1]
    assert fit.deviance == pytest.approx(
        reference.fit(design, is_case[kept], np.ones(kept.sum()))[0]
    )
