"""Train the ranker: sampled softmax over each link's candidates, by Adam."""

import numpy as np

from daskbio.core.seeds import generator
from daskbio.core.tasks import collect_tasks
from daskbio.genes.kernels.network import UNITS_PER_PASS
from daskbio.genes.knowledge import Knowledge
from daskbio.genes.ranker.examples import Examples, make_examples
from daskbio.genes.ranker.profiles import Profiles
from daskbio.genes.ranker.scoring import Describer, Layer, Ranker
from daskbio.genes.ranker.sources import Sources

_NETWORKS, _UNITS = 2, 24
_EPOCHS, _LEAST_STEPS, _BATCH = 12, 300, 32
_RATE = 0.01
_UNIT_PENALTY, _LINEAR_PENALTY = 0.01, 0.001
_USUAL_LINKS = 4000
"""With fewer links than this the penalties grow."""
_FEATURE_SAMPLE = 1000


def fit_ranker(sources: Sources, knowledge: Knowledge, seed: int, step: str) -> Ranker:
    """Fit a few small networks, and merge them into one that gives their mean."""
    describer = Describer(sources.networks, Profiles.fit(sources, knowledge), sources.gene_features)
    examples = make_examples(knowledge, describer, seed, step)
    mean, scale = _standardise(examples.features)
    options = {"step": (step, "networks"), "label": "Training"}
    layers = collect_tasks(_train, range(_NETWORKS), examples, seed, **options)
    weights, biases, outputs = (np.concatenate(part, axis=-1) for part in zip(*layers, strict=True))
    weights = weights * scale[:, None]
    spare = -len(outputs) % UNITS_PER_PASS
    padded = np.pad(weights, ((0, 0), (0, spare)))
    biases, outputs = np.pad([biases - mean @ weights, outputs / _NETWORKS], ((0, 0), (0, spare)))
    return Ranker(describer, Layer(padded, biases, outputs))


def gradients(parameters: list[np.ndarray], batch: Examples) -> list[np.ndarray]:
    """Return the gradient of the mean cross-entropy for weights, biases, outputs and slopes."""
    weights, biases, outputs, slopes = parameters
    features = batch.features.reshape(-1, len(slopes))
    units = weights.T @ features.T
    units += biases[:, None]
    np.maximum(units, 0, out=units)
    scores = (outputs @ units + features @ slopes).reshape(batch.corrections.shape)
    scores += batch.corrections
    chances = np.exp(scores - scores.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    chances[:, 0] -= 1
    errors = chances.ravel() / len(chances)
    passed = (units > 0) * errors
    of_weights = (passed @ features).T * outputs
    return [of_weights, passed.sum(axis=1) * outputs, units @ errors, errors @ features]


def _standardise(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Scale features in place. One that never varies is switched off."""
    sample = features[:: -(-len(features) // _FEATURE_SAMPLE)]
    mean = sample.mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
    spread = np.sqrt(np.square(sample - mean).mean(axis=(0, 1), dtype=np.float64))
    scale = ((spread > 1e-5) / np.maximum(spread, 0.02)).astype(np.float32)
    features -= mean
    features *= scale
    return mean, scale


def _train(number: int, examples: Examples, seed: int) -> Layer:
    random, (count, _, width) = generator(seed, "network", number), examples.features.shape
    parameters = [
        random.standard_normal((width, _UNITS), np.float32) * (0.5 / width**0.5),
        np.zeros(_UNITS, np.float32),
        random.standard_normal(_UNITS, np.float32) * 0.1,
        np.zeros(width, np.float32),
    ]
    caution = max(1, _USUAL_LINKS / count) ** 0.5
    penalties = [caution * p for p in (_UNIT_PENALTY, 0, _UNIT_PENALTY, _LINEAR_PENALTY)]
    moments = [(np.zeros_like(values), np.zeros_like(values)) for values in parameters]
    steps = max(_LEAST_STEPS, _EPOCHS * count // _BATCH)
    order = np.concatenate([random.permutation(count) for _ in range(steps * _BATCH // count + 1)])
    for step in range(1, steps + 1):
        chosen = order[(step - 1) * _BATCH : step * _BATCH]
        batch = Examples(examples.features[chosen], examples.corrections[chosen])
        rate = _RATE * (1 - step / steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for values, gradient, penalty, (mean, square) in zip(
            parameters, gradients(parameters, batch), penalties, moments, strict=True
        ):
            gradient += penalty * values
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            values -= rate * mean / (np.sqrt(square) + 1e-8)
            # A dead unit decays into subnormal numbers, on which processors are very slow.
            values[np.abs(values) < 1e-10] = 0
    weights, biases, outputs, slopes = parameters
    # The linear part as two more units: x = max(x, 0) - max(-x, 0).
    return Layer(
        np.column_stack([weights, slopes, -slopes]),
        np.pad(biases, (0, 2)),
        np.concatenate([outputs, np.array([1, -1], np.float32)]),
    )
