"""Kalman's filter and smoother for several columns at once, with any pattern of gaps.

Each of `width` columns has a few states, of which the first is what is observed. State `s` of
column `j` has place `s * width + j`. All columns move alike; only their noises are correlated.
The backward pass is that of Durbin and Koopman, whose `r` and `N` are `score` and `information`.
"""

import numpy as np

from imputers.mosaic.compiled import kernel
from imputers.table.codecs import Codes, Floats


@kernel
def _move(move: Floats, square: Floats, spare: Floats) -> None:
    """Replace a symmetric matrix S by M S Mᵀ, where M applies `move` to every column's states."""
    size, flat = len(square), (len(move), square.size // len(move))
    np.dot(move, square.reshape(flat), spare[0].reshape(flat))
    for a in range(size):
        for b in range(size):
            spare[1, a, b] = spare[0, b, a]
    np.dot(move, spare[1].reshape(flat), square.reshape(flat))


@kernel
def _symmetrise(square: Floats) -> None:
    for a in range(len(square)):
        for b in range(a):
            square[a, b] = square[b, a] = 0.5 * (square[a, b] + square[b, a])


@kernel
def _add(total: Floats, more: Floats, sign: float) -> None:
    flat, other = total.reshape(total.size), more.reshape(total.size)
    for a in range(len(flat)):
        flat[a] += sign * other[a]


@kernel
def forward(
    values: Floats,
    known: np.ndarray,
    kinds: Codes,
    moves: Floats,
    noises: Floats,
    strips: Floats,
) -> float:
    """Filter `values` (rows × columns × series), and return the first series' log likelihood.

    Row `t` is reached by the move and the noise of `kinds[t]`. Its strip has a line for each
    column. That of a known cell holds the gain, the inverse covariance of the surprises, and that
    times the surprises; that of a gap its covariance with the states, and minus its mean.
    """
    n_rows, width, n_series = values.shape
    size, n_states = noises.shape[1], moves.shape[1]
    mean, moved = np.zeros((size, n_series)), np.zeros((size, n_series))
    covariance, spare = np.zeros((size, size)), np.zeros((2, size, size))
    seen, gain, pull = np.zeros((size, width)), np.zeros((width, size)), np.zeros((width, n_series))
    flat, last, likelihood = (n_states, width * n_series), size + width, 0.0
    for t in range(n_rows):
        move, strip = moves[kinds[t]], strips[t]
        np.dot(move, mean.reshape(flat), moved.reshape(flat))
        _move(move, covariance, spare)
        if t % 4 == 0:  # rounding errors would grow
            _symmetrise(covariance)
        _add(covariance, noises[kinds[t]], 1.0)
        for j in range(width):
            for a in range(size):
                strip[j, a] = covariance[j, a]
                seen[a, j] = covariance[j, a] if known[t, j] else 0.0
            for k in range(width):
                strip[j, size + k] = 1.0 if j == k else 0.0
            for k in range(n_series):
                strip[j, last + k] = (values[t, j, k] if known[t, j] else 0.0) - moved[j, k]
        for j in range(width):
            if known[t, j]:
                line, inverse = strip[j], 1.0 / strip[j, j]
                likelihood += 0.5 * (np.log(inverse) - line[last] ** 2 * inverse)
                for a in range(len(line)):
                    line[a] *= inverse
                for k in range(width):
                    if k != j:
                        other, factor = strip[k], strip[k, j]
                        for a in range(len(line)):
                            other[a] -= factor * line[a]
        for j in range(width):
            for a in range(size):
                gain[j, a] = strip[j, a]
            for k in range(n_series):
                pull[j, k] = strip[j, last + k]
        np.dot(seen, gain, spare[0])
        _add(covariance, spare[0], -1.0)
        np.dot(seen, pull, mean)
        _add(mean, moved, 1.0)
    return likelihood


@kernel
def backward(
    known: np.ndarray,
    kinds: Codes,
    moves: Floats,
    strips: Floats,
    means: Floats,
    variances: Floats,
    scores: Floats,
    informations: Floats,
) -> None:
    """Give each cell its mean and variance given all other known cells.

    A known cell gets its distance from that mean in place of the mean. If they have room,
    `scores` and `informations` add up, by kind of step, the two halves of the likelihood's slope
    in the noise.
    """
    n_rows, width, n_series = means.shape
    size, n_states = strips.shape[2] - width - n_series, moves.shape[1]
    score, moved = np.zeros((size, n_series)), np.zeros((size, n_series))
    information, spare = np.zeros((size, size)), np.zeros((2, size, size))
    gain, product, back = (
        np.zeros((width, size)),
        np.zeros((width, size)),
        np.zeros(moves.shape[1:]),
    )
    pull, inner = np.zeros((width, n_series)), np.zeros((width, width))
    flat, last, first = (n_states, width * n_series), size + width, np.zeros(size)
    for t in range(n_rows - 1, -1, -1):
        strip, kind = strips[t], kinds[t]
        for j in range(width):
            for a in range(size):
                gain[j, a] = strip[j, a]
        np.dot(gain, information, product)
        np.dot(gain, score, pull)
        np.dot(product, gain.T, inner)
        for j in range(width):
            if not known[t, j]:
                variances[t, j] = strip[j, j] - inner[j, j]
                for k in range(n_series):
                    means[t, j, k] = pull[j, k] - strip[j, last + k]
                continue
            variances[t, j] = 1.0 / (inner[j, j] + strip[j, size + j])
            for k in range(n_series):
                score[j, k] += strip[j, last + k] - pull[j, k]
                means[t, j, k] = (strip[j, last + k] - pull[j, k]) * variances[t, j]
            for a in range(size):
                information[j, a] -= product[j, a]
                information[a, j] -= product[j, a]
            for k in range(width):
                if known[t, k]:
                    information[j, k] += inner[j, k] + strip[j, size + k]
        if len(scores):
            _add(informations[kind], information, 1.0)
            for a in range(size):
                first[a] = score[a, 0]
            for a in range(size):
                line, factor = scores[kind, a], first[a]
                for b in range(size):
                    line[b] += factor * first[b]
        for a in range(n_states):
            for b in range(n_states):
                back[a, b] = moves[kind, b, a]
        np.dot(back, score.reshape(flat), moved.reshape(flat))
        score, moved = moved, score
        _move(back, information, spare)
        if t % 4 == 0:
            _symmetrise(information)


@kernel
def wander(jolts: Floats, kinds: Codes, moves: Floats, roots: Floats) -> None:
    """Replace standard normal `jolts` by the states that they drive. `roots` are the noises'."""
    size, n_states = jolts.shape[1], moves.shape[1]
    width, state = size // n_states, np.zeros(size)
    for t in range(len(jolts)):
        kind = kinds[t]
        for a in range(size):
            state[a] = 0.0
            for b in range(size):
                state[a] += roots[kind, a, b] * jolts[t, b]
            for s in range(n_states if t else 0):
                state[a] += moves[kind, a // width, s] * jolts[t - 1, s * width + a % width]
        for a in range(size):
            jolts[t, a] = state[a]
