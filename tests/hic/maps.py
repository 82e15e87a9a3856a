"""Plain arrays to check daskbio's maps against."""

import numpy as np

from daskbio import hic
from daskbio.hic.balance import Bins, balance_map
from daskbio.hic.matrix import load_matrix


def dense(contacts):
    upper = np.zeros((contacts.sizes["bin"],) * 2)
    upper[contacts["bin1"].to_numpy(), contacts["bin2"].to_numpy()] = contacts["count"].to_numpy()
    return upper + np.triu(upper, 1).T


def random_map(size=12, seed=0):
    separation = np.abs(np.subtract.outer(np.arange(size), np.arange(size)))
    upper = np.triu(np.random.default_rng(seed).poisson(60 / (1 + separation) ** 1.5))
    return (upper + np.triu(upper, 1).T).astype(float)


def balanced(contacts, balance="auto"):
    return balance_map(load_matrix(contacts), Bins.of(contacts), balance, 0.2)


def error(structure, truth):
    return float(hic.compare(structure, truth)["value"].sel(metric="error"))
