"""Fits with one large factor, against the dense normal equations solved to 100 digits."""

import decimal
import re
from decimal import Decimal

import credo
import numpy as np
import pytest
from helpers import assert_same
from numpy.testing import assert_allclose

LEVELS, ROWS = 70, 420


def labels(codes):
    return np.array([f"l{code:05}" for code in codes])


def make_data(seed=0):
    rng = np.random.default_rng(seed)
    g = rng.permutation(np.r_[np.tile(np.arange(LEVELS), 3), rng.integers(LEVELS, size=ROWS // 2)])
    x, z = np.round(rng.normal(size=(2, ROWS)) * 256) / 256
    effects = rng.normal(size=LEVELS)
    lonely = np.where(np.isin(g, [0, 5, 33, LEVELS - 1]), 1, g)
    lonely[:4] = [0, 5, 33, LEVELS - 1]
    year = rng.integers(1990, 2020, ROWS).astype(float)
    return {
        "y": 2 * x - z + effects[g] + rng.normal(size=ROWS),
        "exact": 3 + 2 * x + g,
        "x": x,
        "z": z,
        "w": rng.uniform(0.01, 5, ROWS),
        "g": labels(g),
        "lonely": labels(lonely),  # Some levels have one row.
        "h": labels(rng.integers(3, size=ROWS)),
        "a": labels(rng.integers(11, size=ROWS)),
        "b": labels(rng.integers(12, size=ROWS)),
        "region": labels(g % 7),
        "area": effects[g] ** 2,
        "early": (g == 3) + 2.0 * (g == 11) + x,
        "near": effects[g] + 1e-9 * z,
        "both": x + z,
        "rounded": x / 3 + z / 7,
        "far": 1e12 + x,
        "shifted": 1e6 + x,
        "constant": np.full(ROWS, 0.1),
        **{f"year{k}": year**k for k in (1, 2, 3, 4)},
    }


def column(name, data):
    values = np.ones(len(data["y"]))
    for part in name.split(":") if name != "(Intercept)" else []:
        level = re.fullmatch(r"(?:factor\()?(\w+)\)?\[(\w+)\]", part)
        values = values * (data[level[1]] == level[2] if level else data[part])
    return values


def decimals(values):
    return np.vectorize(Decimal, otypes=[object])(np.asarray(values, dtype=float))


class Oracle:
    """Sweeps the columns in turn, and leaves out those that earlier ones explain."""

    def __init__(self, names, data, response="y", weights=None, penalty=0):
        self.names = names
        rows = decimals(np.column_stack([self.design(data), data[response]]))
        weights = decimals(data[weights] if weights else np.ones(len(rows)))
        weights *= len(rows) / weights.sum()
        table = np.zeros((len(names) + 1,) * 2, dtype=object)
        for row, weight in zip(rows, weights, strict=True):
            at = np.flatnonzero(row)
            table[np.ix_(at, at)] += np.outer(row[at] * weight, row[at])
        self.kept, self.log_determinant = np.zeros(len(names), dtype=bool), 0
        for j, squares in enumerate(table.diagonal()[:-1].copy()):
            pivot = table[j, j] + (penalty if names[j] != "(Intercept)" else 0)
            if pivot <= squares * Decimal("1e-29"):
                continue
            self.kept[j], own = True, table[j] / pivot
            self.log_determinant += float(pivot.ln())
            at = np.flatnonzero(own)
            table[np.ix_(at, at)] -= np.outer(own[at] * pivot, own[at])
            table[j], table[:, j], table[j, j] = own, own, -1 / pivot
        self.slopes = table[-1, :-1] * self.kept
        self.inverse = -table[:-1, :-1] * np.outer(self.kept, self.kept)
        self.residual, self.df = float(table[-1, -1]), len(rows) - self.kept.sum()

    def design(self, data):
        return np.column_stack([column(name, data) for name in self.names])

    def leverages(self, data):
        pairs = [(row, np.flatnonzero(row)) for row in decimals(self.design(data))]
        return np.array([r[at] @ self.inverse[np.ix_(at, at)] @ r[at] for r, at in pairs], float)

    def means(self, data):
        return (decimals(self.design(data)) @ self.slopes).astype(float)


@pytest.fixture(autouse=True)
def many_digits():
    with decimal.localcontext(prec=100):
        yield


@pytest.fixture(scope="module")
def data():
    return make_data()


def fitted(formula, data, **options):
    model = credo.fit(formula, data, **{"prior": "flat", **options})
    names = list(model.coefficients()["name"])
    return model, Oracle(names, data, formula.split()[0], options.get("weights"))


def covariance_of(model, names):
    table = model.covariance()
    return np.column_stack([table[name] for name in names])


def assert_covariance(actual, expected, tolerance):
    sds = np.sqrt(expected.diagonal())
    assert np.all(np.abs(actual - expected) <= tolerance * np.outer(sds, sds))


# The right side, how many columns it leaves out, and the relative error allowed.
DESIGNS = [
    ("g", 0, 1e-13),
    ("0 + g", 0, 1e-13),
    ("x + g + z + h", 0, 1e-13),
    ("0 + x + h + g", 0, 1e-13),
    ("0 + g + far", 0, 1e-7),  # Products about zero lose 24 of the 32 digits.
    ("far + g", 0, 1e-13),
    ("g + area + x", 1, 1e-13),
    ("area + x + g", 1, 1e-13),
    ("0 + area + g", 1, 1e-13),
    ("x + early + g", 1, 1e-13),
    ("region + area + g + x", 7, 1e-13),
    ("g + region", 6, 1e-13),
    ("x + z + both + constant + g", 2, 1e-13),
    ("x + z + rounded + g", 1, 1e-13),
    ("near + g", 0, 1e-11),
    ("year1 + year2 + year3 + year4 + g", 0, 1e-11),
    ("x * g + z", 0, 1e-13),
    ("g + g:x + h", 0, 1e-13),
    ("z + g:x", 0, 1e-13),
    ("shifted * g", 0, 1e-13),
    ("x * lonely", 4, 1e-13),
    ("a * b + x", None, 1e-13),
    ("x + a:b", None, 1e-13),
]


@pytest.mark.parametrize(
    ("terms", "aliases", "tolerance", "weights"),
    [(*design, None) for design in DESIGNS] + [(*design, "w") for design in DESIGNS[::3]],
)
def test_the_fit_is_the_dense_one(data, terms, aliases, tolerance, weights):
    model, oracle = fitted(f"y ~ {terms}", data, weights=weights)
    record, kept = model.summary().to_dict(), oracle.kept
    assert record["aliased"] == list(np.array(oracle.names)[~kept])
    assert len(record["aliased"]) == aliases or (aliases is None and record["aliased"])
    assert record["df"] == oracle.df
    variance = oracle.residual / (oracle.df - 2)
    covariance = variance * oracle.inverse.astype(float)
    table = model.coefficients()
    assert_allclose(table["mean"], oracle.slopes.astype(float), rtol=tolerance)
    assert_allclose(table["sd"][kept], np.sqrt(covariance.diagonal()[kept]), rtol=tolerance)
    # These go through a root in doubles, and lose what its conditioning does.
    rough = 1e-5 if re.search("near|far|year|shifted", terms) else 1e-11
    assert_covariance(covariance_of(model, oracle.names), covariance, rough)
    predicted = model.predict(data)
    assert_allclose(predicted["mean"], oracle.means(data), atol=100 * rough)
    assert_allclose(predicted["sd_model"] ** 2, variance * oracle.leverages(data), rtol=100 * rough)


@pytest.mark.parametrize(
    ("terms", "changed"), [("area + g", "area"), ("g + area", "area"), ("x * lonely", "x")]
)
def test_a_row_that_breaks_an_alias_is_as_wide_as_the_response(data, terms, changed):
    model = credo.fit(f"y ~ {terms}", data, prior="flat")
    rows = {name: values[:4] for name, values in data.items()}
    moved = {**rows, changed: rows[changed] + 0.01}
    gained = model.predict(moved)["sd_model"] ** 2 - model.predict(rows)["sd_model"] ** 2
    assert np.all(gained > 0.9 * data["y"].var())


def test_a_combination_of_levels_that_had_no_rows_is_as_wide_as_the_response(data):
    model = credo.fit("y ~ a * b", data, prior="flat")
    a, b = (labels(codes.ravel()) for codes in np.indices((11, 12)))
    seen = np.isin(np.char.add(a, b), np.char.add(data["a"], data["b"]))
    wide = model.predict({"a": a, "b": b})["sd_model"] ** 2 > data["y"].var()
    assert wide.any()
    assert np.array_equal(wide, ~seen)


def test_an_exact_fit_has_no_noise(data):
    model, oracle = fitted("exact ~ x + z + g", data)
    assert np.array_equal(model.coefficients()["mean"], oracle.slopes.astype(float).round(20))
    assert model.summary().to_dict()["noise_sd"]["mean"] == 0


def test_fractional_counts_keep_their_aliases(data):
    model = credo.fit("y ~ area + x + g", data, prior="flat", counts="w")
    expected = Oracle(list(model.coefficients()["name"]), data, weights="w")
    assert model.summary().to_dict()["aliased"] == [f"g[l{LEVELS - 1:05}]"]
    assert_allclose(model.coefficients()["mean"], expected.slopes.astype(float), rtol=1e-13)


@pytest.mark.parametrize("terms", ["x + g + h", "x * g"])
@pytest.mark.parametrize("prior", ["flat", "jzs"])
def test_draws_have_the_covariance(data, terms, prior):
    model = credo.fit(f"y ~ {terms}", data, prior=prior)
    table, count = model.coefficients(), 20_000
    names, draws = list(table["name"]), model.sample(count, seed=1)
    draws = np.column_stack([draws[name] for name in names]) - table["mean"]
    white = np.linalg.solve(np.linalg.cholesky(covariance_of(model, names)), draws.T)
    assert np.abs(white @ white.T / count - np.eye(len(names))).max() < 6 / np.sqrt(count)


def test_a_normal_prior_is_a_penalty(data):
    model = credo.fit("y ~ area + x * g", data, prior="normal(alpha=8,beta=4)")
    oracle = Oracle(list(model.coefficients()["name"]), data, penalty=2)
    assert_allclose(model.coefficients()["mean"], oracle.slopes.astype(float), rtol=1e-13)
    assert_covariance(covariance_of(model, oracle.names), oracle.inverse.astype(float) / 4, 1e-12)
    log_determinant = oracle.log_determinant - (len(oracle.names) - 1) * np.log(2)
    expected = ((ROWS - 1) * np.log(4 / (2 * np.pi)) - 4 * oracle.residual - log_determinant) / 2
    assert model.summary().to_dict()["log_evidence"] == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("terms", ["area + x * g", "shifted + g + h"])
@pytest.mark.parametrize("penalty", [1e-9, 0.1, 1e5])
def test_a_shrunk_intercept_is_one_more_penalised_column(data, terms, penalty):
    prior = f"normal(alpha={penalty},beta=1)"
    table = credo.fit(f"y ~ {terms}", data, prior=prior, shrink_intercept=True).coefficients()
    oracle = Oracle(["ones", *table["name"][1:]], {**data, "ones": 1}, penalty=Decimal(penalty))
    sds = np.sqrt(oracle.inverse.diagonal().astype(float))
    assert_allclose(table["sd"], sds, rtol=1e-10)
    assert_allclose(table["mean"] / sds, oracle.slopes.astype(float) / sds, atol=1e-10)


def assert_same_as_indicators(formula, data, **options):
    """With its columns spelt out, a model has no factor and is solved as a dense one."""
    model = credo.fit(formula, data, **options)
    names = [name for name in model.coefficients()["name"] if name != "(Intercept)"]
    spelt = {re.sub(r"\W", "_", name): column(name, data) for name in names}
    terms = " + ".join(["0"] * ("0 +" in formula) + list(spelt))
    spelt.update(y=data["y"], w=data["w"])
    dense = credo.fit(f"y ~ {terms}", spelt, **options)
    small = 1e-10 * data["y"].std()
    for key in ("mean", "sd", "lower", "upper", "p_positive"):
        assert_allclose(model.coefficients()[key], dense.coefficients()[key], 1e-8, small)
    # The most probable scale is found only as well as a flat peak allows.
    assert_allclose(model.coefficients()["map"], dense.coefficients()["map"], 1e-4, 1e-5)
    for key in ("mean", "sd_model"):
        assert_allclose(model.predict(data)[key], dense.predict(spelt)[key], 1e-8, small)
    covariances = [covariance_of(m, m.coefficients()["name"]) for m in (model, dense)]
    assert_covariance(*covariances, 1e-8)
    ours, theirs = model.summary().to_dict(), dense.summary().to_dict()
    for key in ("log_bayes_factor", "log_evidence", "noise_sd", "df"):
        assert_same(ours[key], theirs[key])
    assert len(ours["aliased"]) == len(theirs["aliased"])
    assert model.check(data)["elpd"] == pytest.approx(dense.check(spelt)["elpd"], rel=1e-5)
    return model


@pytest.mark.parametrize(
    "options",
    [{"prior": prior} for prior in ("g", "jzs", "ridge", "normal", "nig", "ard")]
    + [{"prior": "nig", "shrink_intercept": True}, {"coef": {"x": "normal(1, 0.1)"}}],
    ids=str,
)
def test_each_prior_treats_a_factor_as_its_indicators(data, options):
    assert_same_as_indicators("y ~ x + g + z", data, **options)


@pytest.mark.parametrize(
    ("terms", "levels", "rows", "signal", "options"),
    [
        ("x + factor(g)", 600, 660, 3, {}),
        ("area + factor(g) + constant + x", 600, 1100, 0, {"weights": "w"}),
        ("0 + factor(g) + x", 600, 1100, 1, {"noise_sd": 1.0}),
        ("x * g", 330, 1100, 1e4, {}),
        ("g + g:some", 400, 1100, 1, {}),
        ("x + factor(g)", 600, 600, 1, {}),
    ],
)
def test_the_default_for_few_rows_a_level_is_the_dense_ridge(terms, levels, rows, signal, options):
    rng = np.random.default_rng(3)
    g, x = np.r_[np.arange(levels), rng.integers(levels, size=rows - levels)], rng.normal(size=rows)
    data = {
        "y": signal * (x + rng.normal(size=levels)[g]) + rng.normal(size=rows),
        "x": x,
        "some": x * (g % 4 > 0),
        "g": labels(g),
        "w": rng.uniform(0.1, 3, rows),
        "area": np.sin(g),
        "constant": np.full(rows, 0.1),
    }
    model = assert_same_as_indicators(f"y ~ {terms}", data, **options)
    assert model.summary()["prior"]["name"] == "ridge"
    table, count = model.coefficients(), 2000
    draws, varies = model.sample(count, seed=1), table["sd"] > 0
    draws = np.column_stack([draws[name] for name in table["name"]])
    scores = (draws - table["mean"])[:, varies] / table["sd"][varies]
    assert np.abs(scores.mean(axis=0)).max() < 5 / np.sqrt(count)
    assert scores.var(axis=0).mean() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("terms", "options"),
    [
        ("x + g + h", {}),
        ("area + shifted * g + constant", {"weights": "w"}),
        ("region + lonely + x", {"prior": "gaussian(0.001)"}),
        ("lonely + x", {"prior": "gaussian(100)"}),
        ("0 + area + g + x", {"counts": "w"}),
        ("x + a:b", {}),
        ("x + g", {"prior": "flat"}),
    ],
)
def test_logistic_regression_treats_a_factor_as_its_indicators(data, terms, options):
    data = {name: np.tile(values, 5) for name, values in data.items()}
    data["y"] = np.random.default_rng(4).logistic(size=5 * ROWS) < data["y"] / 8
    model = credo.fit(f"y ~ {terms}", data, family="logistic", **options)
    names = [name for name in model.coefficients()["name"] if name != "(Intercept)"]
    spelt = {f"c{j}": column(name, data) for j, name in enumerate(names)}
    formula = "y ~ " + " + ".join(["0"] * terms.startswith("0") + list(spelt))
    spelt.update(y=data["y"], w=data["w"])
    dense = credo.fit(formula, spelt, family="logistic", **options)
    ours, theirs = model.coefficients(), dense.coefficients()
    assert_allclose(ours["sd"], theirs["sd"], 1e-7)
    assert np.all(np.abs(ours["mean"] - theirs["mean"]) <= 1e-7 * theirs["sd"])
    for key in ("p_TRUE", "lower"):
        assert_allclose(model.predict(data)[key], dense.predict(spelt)[key], 1e-6, equal_nan=False)
    for key in ("log_evidence", "deviance"):
        assert_same(model.to_dict()[key], dense.to_dict()[key])
    assert model.check(data)["elpd"] == pytest.approx(dense.check(spelt)["elpd"], rel=1e-6)
    assert "<svg" in model.report(data).to_html()
    assert_allclose(
        model.update(data).predict(data)["lower"], dense.update(spelt).predict(spelt)["lower"], 1e-6
    )


def test_a_level_of_one_class_has_no_flat_posterior(data):
    with pytest.raises(credo.SingularError, match="separated"):
        credo.fit("c ~ x + lonely", {**data, "c": data["z"] > 0}, family="logistic", prior="flat")


def test_threads_and_files_change_no_bit():
    rng, rows = np.random.default_rng(1), 200_000
    g, x = rng.integers(3000, size=rows), rng.normal(size=rows)
    data = {"y": rng.normal(size=rows), "x": x, "area": np.sin(g), "g": labels(g)}
    one, two = (credo.fit("y ~ area + x * g", data, threads=threads) for threads in (1, 2))
    loaded = credo.Model.from_bytes(two.to_bytes())
    assert one.summary().to_dict() == two.summary().to_dict() == loaded.summary().to_dict()


@pytest.mark.parametrize("terms", ["x + g", "x + g:h"])
def test_groups_with_few_of_many_levels_equal_separate_fits(terms):
    rng, groups = np.random.default_rng(2), 300
    by = np.repeat(np.arange(groups), 40)
    g = rng.permutation(4 * groups).reshape(groups, 4)[by, np.tile(np.arange(4), 10 * groups)]
    y, x = rng.normal(size=(2, len(by)))
    data = {"y": y, "x": x, "g": labels(g), "h": labels(np.arange(len(by)) // 4 % 2), "by": by}
    model = credo.fit(f"y ~ {terms}", data, by="by")
    predicted = model.predict(data)
    for group in (0, 150, groups - 1):
        own = {name: values[by == group] for name, values in data.items()}
        expected = credo.fit(f"y ~ {terms}", own).predict(own)
        for key in ("mean", "sd"):
            assert_allclose(predicted[key][by == group], expected[key], rtol=1e-10, equal_nan=False)
    strangers = {**data, "by": np.roll(by, 40)}
    assert np.isnan(model.predict(strangers, unseen="missing")["mean"]).all()
