"""What several test files share: ways to compress, and to read and compare results."""

import bz2
import gzip
import lzma
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose

PACKERS = {
    "gzip": lambda text: gzip.compress(text, 1),
    "zstd": lambda text: subprocess.check_output(["zstd", "-1"], input=text),
    "xz": lambda text: lzma.compress(text, preset=0),
    "bzip2": lambda text: bz2.compress(text, 1),
}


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
