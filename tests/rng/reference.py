"""The stream format in plain NumPy, written from docs/streams.md. It shares no code with rng/."""

import hashlib
import itertools

import numpy as np
from scipy import stats


def key(seed, epoch, name):
    return int.from_bytes(hashlib.sha256(f"{seed}:{epoch}:{name}".encode()).digest()[:8], "little")


def philox(counter, key_words):
    x = [np.asarray(word, np.uint64) for word in np.broadcast_arrays(*counter)]
    k0, k1 = key_words
    for _ in range(10):
        high0, low0 = np.divmod(x[0] * np.uint64(0xD2511F53), np.uint64(2**32))
        high1, low1 = np.divmod(x[2] * np.uint64(0xCD9E8D57), np.uint64(2**32))
        x = [high1 ^ x[1] ^ np.uint64(k0), low1, high0 ^ x[3] ^ np.uint64(k1), low0]
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return np.stack(x).astype(np.int64)


def normal_pair(a, b, c=None, d=0):
    fraction = ((a >> 1) + 0.5) / 2**31 if c is None else (((a >> 1) << 21 | c >> 11) + 0.5) / 2**52
    radius = np.sqrt(-2 * np.log(fraction))
    angle = np.pi / 2 * (np.where(b >= 2**31, b - 2**32, b) + d / 2**32) / 2**31
    return radius * np.cos(angle) * np.where(a % 2, -1, 1), radius * np.sin(angle)


@np.errstate(all="ignore")
def poisson_hat(lam):
    b = 0.931 + 2.53 * np.sqrt(lam)
    return -0.059 + 0.02483 * b, b, lam + 0.43, np.log(1.005 * (1.1239 + 1.1328 / (b - 3.4)))


@np.errstate(all="ignore")
def binomial_hat(n, p):
    spread = np.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * spread
    height = np.log((2.83 + 5.1 / b) * spread) + stats.binom.logpmf(np.floor((n + 1) * p), n, p)
    return -0.0873 + 0.0248 * b + 0.01 * p, b, n * p + 0.5, height


class Words:
    """The basic draws of some elements, given their next `word`."""

    def uniform(self, wide=False):
        if wide:
            return (self.word() << 21 | self.word() >> 11) / 2**53
        return (self.word() >> 8) / 2**24

    def joined(self, count):
        return sum(self.word().astype(object) << 32 * k for k in reversed(range(count)))

    def integer(self, n, words=2):
        return self.joined(words) * np.asarray(n).astype(object) >> 32 * words

    def true(self, probability):
        return self.word() / 2**32 < probability

    def exponential(self, wide=False):
        return -np.log(self.uniform(True) + 2**-54 if wide else (self.word() + 0.5) / 2**32)


class Draws(Words):
    def __init__(self, key, position, elements):
        self.key, self.position, self.elements = key, position, np.asarray(elements)
        self.number = 0

    def block(self, index, attempt=0):
        counter = index, self.number + 65536 * attempt, *divmod(self.position, 2**32)[::-1]
        self.number += 1
        return philox(counter, divmod(self.key, 2**32)[::-1])

    def word(self):
        return np.choose(self.elements % 4, self.block(self.elements // 4))

    def normal(self, wide=False):
        words = np.concatenate([self.block(self.elements // 4) for _ in range(1 + wide)])
        pairs = words.reshape(-1, 2, 2, len(self.elements)).swapaxes(0, 1)
        normals = [z for pair in pairs for z in normal_pair(*pair.reshape(-1, len(self.elements)))]
        return np.choose(self.elements % 4, normals)

    def rejection(self, attempt, limit=24):
        first, result = self.number, np.full(len(self.elements), np.nan)
        for number in range(1, limit + 1):
            self.number = first
            with np.errstate(all="ignore"):
                accepted, value = attempt(Attempt(self, number))
            result = np.where(np.isnan(result) & accepted, value, result)
        return result

    def gamma_variate(self, alpha, wide=False):
        d = alpha + (alpha < 1) - 1 / 3

        def attempt(words):
            z, u = words.normal(wide), words.uniform(wide)
            v = (1 + z / np.sqrt(9 * d)) ** 3
            return (v > 0) & (np.log(u) < z**2 / 2 + d * (1 - v + np.log(v))), d * v

        return self.rejection(attempt)

    def gammas(self, *alphas, wide=False):
        variates = [self.gamma_variate(alpha, wide) for alpha in alphas]
        return [
            g * np.exp(-self.exponential(wide) / alpha * (alpha < 1))
            for g, alpha in zip(variates, alphas, strict=True)
        ]

    def truncated_normal(self, mean, stddev, low, high):
        bound, sign = (low, 1) if abs(low - mean) <= abs(high - mean) else (high, -1)
        s, w = sign * (bound - mean) / stddev, (high - low) / stddev
        m = min(w / 2, 2 / (np.sqrt(s**2 + 4) + s))
        r = max(s + m, 2**-30 / w)

        def first(words):
            value = mean + stddev * words.normal()
            return (low <= value) & (value <= high), value

        def second(words):
            y = -np.log1p(words.uniform() * np.expm1(-r * w)) / r
            return words.uniform() < np.exp(-((y - m) ** 2) / 2), bound + sign * stddev * y

        values = self.rejection(first), self.rejection(second)
        return values[0] if s < -0.5 and w > 2.5 else values[1]

    def _count(self, law, mean, hat):
        a, b, centre, log_height = hat
        small = law.ppf((self.word() + 0.5) / 2**32)

        def attempt(words):
            u, v = words.uniform(True) - 0.5, 1 - words.uniform(True)
            us = 0.5 - abs(u)
            k = np.floor((2 * a / us + b) * u + centre)
            return np.log(v / (a / us**2 + b)) + log_height < law.logpmf(k), k

        return np.where(mean < 64, small, self.rejection(attempt))

    def poisson(self, lam):
        return self._count(stats.poisson(lam), lam, poisson_hat(lam))

    def binomial(self, n, p):
        if p > 0.5:
            return n - self.binomial(n, 1 - p)
        return self._count(stats.binom(n, p), n * p, binomial_hat(n, p))

    def multinomial(self, n, p, i=0, j=None):
        """The elements are those of category 0."""
        j = len(p) if j is None else j
        if j - i == 1:
            return [np.broadcast_to(n, self.elements.shape)]
        m = (i + j) // 2
        splitter = Draws(self.key, self.position, self.elements + m)
        first = splitter.binomial(n, sum(p[i:m]) / sum(p[i:j]))
        return self.multinomial(first, p, i, m) + self.multinomial(n - first, p, m, j)


class Attempt(Words):
    def __init__(self, draws, number):
        blocks = (draws.block(draws.elements, number) for _ in itertools.count())
        self.word = itertools.chain.from_iterable(blocks).__next__

    def normal(self, wide=False):
        return normal_pair(*(self.word() for _ in range(4 if wide else 2)))[0]


def splitmix(key, index):
    z = (key + (index + 1) * 0x9E3779B97F4A7C15) % 2**64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        z = (z ^ z >> shift) * factor % 2**64
    return z ^ z >> 31


def permutation(n, key):
    places = list(range(n))
    for round_key in (splitmix(key, number) for number in range(64)):
        pairs = [(place, (round_key % n - place) % n) for place in places]
        places = [pair[splitmix(round_key, max(pair)) >> 63] for pair in pairs]
    return places
