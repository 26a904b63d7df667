"""credo.Online against the batch posterior, worked out with NumPy."""

import pickle

import credo
import numpy as np
import pytest


def batch_posterior(x, y, alpha, beta, forget):
    weights = beta * forget ** np.arange(len(y))[::-1]
    covariance = np.linalg.inv(alpha * np.eye(x.shape[1]) + (x.T * weights) @ x)
    return covariance @ (x.T * weights) @ y, covariance


@pytest.mark.parametrize("forget", [1, 0.9999, 0.99, 0.7, 1e-9])
@pytest.mark.parametrize("features", [1, 7, 8, 45])
def test_every_step_is_the_batch_posterior(isa, features, forget):
    rng = np.random.default_rng(features)
    x, y = rng.normal(size=(120, features)), 10 * rng.normal(size=120)
    online = credo.Online(features, alpha=2, beta=0.3, forget=forget)
    for n in range(1, 120):
        online.update(x[n - 1], y[n - 1])
        if n % 7 > 1:
            continue
        mean, covariance = batch_posterior(x[:n], y[:n], 2, 0.3, forget)
        spread = x[n] @ covariance @ x[n]
        np.testing.assert_allclose(online.mean, mean, atol=1e-11)
        assert online.predict(x[n]) == pytest.approx((x[n] @ mean, np.sqrt(spread + 1 / 0.3)), 1e-9)
        assert online.predict(x[n], noise=False)[1] == pytest.approx(np.sqrt(spread), rel=1e-11)
    np.testing.assert_allclose(
        online.covariance, batch_posterior(x[:-1], y[:-1], 2, 0.3, forget)[1], atol=1e-12
    )


@pytest.mark.parametrize("forget", [1, 0.999, 0.8])
def test_draws_follow_the_posterior(forget):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(30, 40)), rng.normal(size=30)
    online = credo.Online(40, forget=forget, seed=1)
    for row in zip(x, y, strict=True):
        online.update(*row)
    mean, covariance = batch_posterior(x, y, 1, 1, forget)
    draws = np.array([online.sample() for _ in range(20_000)])
    white = np.linalg.solve(np.linalg.cholesky(covariance), (draws - mean).T)
    assert np.abs(white.mean(axis=1)).max() < 4.5 / np.sqrt(20_000)
    assert abs(np.mean(white**2) - 1) < 4 * np.sqrt(2 / white.size)
    assert np.abs(np.cov(white) - np.eye(40)).max() < 6 / np.sqrt(20_000)


def test_rows_of_any_kind():
    expected = credo.Online(3)
    expected.update(np.array([1.0, 2, 3]), 4)
    for x in ([1, 2, 3], np.arange(1, 4), np.array([3.0, 2, 1])[::-1], np.float32([1, 2, 3])):
        online = credo.Online(3)
        online.update(x=x, y=np.int8(4))
        assert online.predict(x) == expected.predict(x)


def test_seeds_and_pickles():
    assert credo.Online(2).sample()[0] != credo.Online(2).sample()[0]
    online = credo.Online(2, forget=0.9, seed=5)
    assert credo.Online(2, seed=5).sample()[0] == online.sample()[0]
    online.update([1, 2], 3)
    twin = pickle.loads(pickle.dumps(online))
    assert twin.rows == 1
    np.testing.assert_array_equal(twin.sample(), online.sample())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: credo.Online(0), "number of features"),
        (lambda: credo.Online(2, alpha=0), "alpha must be"),
        (lambda: credo.Online(2, forget=1.5), "forget must be"),
        (lambda: credo.Online(2).update(np.ones(3), 1), "2 values, not 3"),
        (lambda: credo.Online(2).update(np.ones((2, 2)), 1), "one row"),
        (lambda: credo.Online(2).update([1, np.nan], 1), r"x\[1\] is nan"),
        (lambda: credo.Online(2).predict([np.inf, 1]), r"x\[0\] is inf"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call()
