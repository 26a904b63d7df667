"""What several test files read from results, and how they compare it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose


def field(records, key):
    """One number of each record, or of each of a result's coefficients; None becomes NaN."""
    records = records["coefficients"] if isinstance(records, dict) else records
    return np.array([record[key] for record in records], dtype=float)


def assert_close(actual, expected, rtol=1e-9):
    """Unlike NumPy's, it fails on NaN."""
    assert_allclose(actual, expected, rtol=rtol, equal_nan=False)


def assert_same(actual, expected, place=""):
    """Two JSON values agree to rounding."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), place
        for key in expected:
            assert_same(actual[key], expected[key], f"{place}/{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), place
        for i, item in enumerate(expected):
            assert_same(actual[i], item, f"{place}/{i}")
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=1e-8, abs=1e-10), place
    else:
        assert actual == expected, place
