"""Fails the allocations of some calls in turn. test_faults.py runs it, with failing_malloc.c."""

import ctypes
import sys

import credo
import numpy as np

fail_allocation = ctypes.CDLL(None).fail_allocation
rng = np.random.default_rng(0)
x, y = rng.normal(size=(2, 200))
data = {"x": x, "y": y, "g": rng.choice(list("abc"), 200), "h": ["no", "yes"] * 100}
model = credo.fit("y ~ x + g", data)
saved = model.to_bytes()
wide = {f"x{j}": column for j, column in enumerate(rng.normal(size=(40, 200)))} | {"y": y > 0}


def online():
    learner = credo.Online(40, seed=1)
    learner.update(x[:40], 1)
    return learner.predict(y[:40]), learner.covariance.tolist(), learner.sample().tolist()


CALLS = {
    "fit": lambda: credo.fit("y ~ poly(x, 2) + g", data, by="h").to_json(),
    "file": lambda: credo.fit("y ~ x + g", "members.zstd").to_bytes(),
    "load": lambda: credo.Model.from_bytes(saved).to_text(),
    "update": lambda: credo.merge([model.copy().update(data), model]).to_json(),
    "predict": lambda: model.predict(data, keep=["g"])["mean"].tolist(),
    "classify": lambda: credo.fit("h ~ x", data, family="lda").predict(data)["class"].tolist(),
    "logistic": lambda: credo.fit("y ~ .", wide, family="logistic", threads=1).to_json(),
    "ridge": lambda: credo.fit("y ~ .", {k: v[:30] for k, v in wide.items()}).to_json(),
    "sample": lambda: model.sample(200).to_numpy().tolist(),
    "select": lambda: credo.select("y ~ x + g + h", data).to_dict(),
    "rate": lambda: credo.rate(A=(1, 10), B=(3, 10)).to_json(),
    "online": online,
}

for name, call in CALLS.items():
    right = call()
    fail_allocation(0)
    call()
    count, refused = fail_allocation(-1), 0
    for allocation in (1 + rng.permutation(count)[: int(sys.argv[1])]).tolist():
        fail_allocation(allocation)
        try:
            answer = call()
        except MemoryError:
            refused += 1
            continue
        except RuntimeError as error:
            if str(error) != "can't allocate lock":  # Python's own way to say it.
                raise
            continue
        finally:
            fail_allocation(-1)
        assert answer == right, (name, allocation)
    assert refused, name
