"""Uniform shuffles that keep the counts of all words up to a given length."""

import numpy as np

from daskbio.core.compiler import kernel


@kernel(internal=True)
def _shuffle_run(
    run: np.ndarray, order: int, random: np.random.Generator, exits: np.ndarray, state: np.ndarray
) -> None:
    """Redraw a run as a random Euler path through the graph of its contexts."""
    degree, last_exit, reaches_end = state[0], state[1], state[2]
    contexts = 1 << 2 * order
    for context in range(contexts):
        degree[context] = reaches_end[context] = 0
    first = 0
    for i in range(order):
        first = first << 2 | run[i]
    context = first
    for i in range(order, len(run)):
        exits[context, degree[context]] = run[i]
        degree[context] += 1
        context = (context << 2 | run[i]) & (contexts - 1)
    end = context
    # Wilson's algorithm: the exits taken last must form a uniform tree towards the end.
    reaches_end[end] = 1
    for origin in range(contexts):
        context = origin
        while degree[context] and not reaches_end[context]:
            last_exit[context] = int(random.random() * degree[context])
            context = (context << 2 | exits[context, last_exit[context]]) & (contexts - 1)
        context = origin
        while degree[context] and not reaches_end[context]:
            reaches_end[context], letter = 1, exits[context, last_exit[context]]
            exits[context, last_exit[context]] = exits[context, 0]
            exits[context, 0] = letter
            context = (context << 2 | letter) & (contexts - 1)
    context = first
    for i in range(order, len(run)):
        left, reserved = degree[context], int(context != end and degree[context] > 1)
        chosen = reserved + int(random.random() * (left - reserved))
        run[i] = exits[context, chosen]
        exits[context, chosen], degree[context] = exits[context, left - 1], left - 1
        context = (context << 2 | run[i]) & (contexts - 1)


@kernel
def shuffle_ranges(
    codes: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    unknown: int,
    order: int,
    random: np.random.Generator,
    exits: np.ndarray,
) -> None:
    """Shuffle each run of known letters in each range, keeping its words of `order` + 1.

    An order above zero is for bases only. `exits` is room for 4**order by the longest range.
    """
    state = np.empty((3, len(exits)), np.int64)
    for i in range(len(starts)):
        start = starts[i]
        for end in range(starts[i], ends[i] + 1):
            if end == ends[i] or codes[end] == unknown:
                if end - start > order + 1:
                    _shuffle_run(codes[start:end], order, random, exits, state)
                start = end + 1
