"""The estimators keep scikit-learn's contract, and give the textbook answers."""

import numpy as np
import pandas as pd
import pytest
from credo.sklearn import BayesianClassifier, BayesianRegressor
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))
Y = 5 + X @ [1, -2, 0] + 10 * RNG.normal(size=60)
FAMILIES = ["lda", "qda", "naive", "logistic"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [BayesianRegressor(), BayesianRegressor("ridge"), *map(BayesianClassifier, FAMILIES)],
    ids=repr,
)
def test_check_estimator(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 50
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


@pytest.mark.parametrize("intercept", [True, False])
def test_intervals_are_those_of_least_squares(intercept):
    design = np.column_stack([np.ones(60), X]) if intercept else X
    mean, (rss,), rank, _ = np.linalg.lstsq(design, Y)
    df, inverse = 60 - rank, np.linalg.inv(design.T @ design)
    fitted = BayesianRegressor(fit_intercept=intercept, level=0.9).fit(X, Y)
    slopes = stats.t(df, mean[-3:], np.sqrt(rss / df * inverse.diagonal()[-3:]))
    np.testing.assert_allclose(fitted.coef_, slopes.mean())
    np.testing.assert_allclose(fitted.coef_sd_, slopes.std())
    np.testing.assert_allclose(fitted.coef_interval_.T, slopes.interval(0.9))
    np.testing.assert_allclose(fitted.sigma_, rss / (df - 2) * inverse[-3:, -3:])
    assert fitted.intercept_ == pytest.approx(mean[0] if intercept else 0)
    assert fitted.noise_sd_ == pytest.approx(np.sqrt(rss / df), rel=0.02)
    leverage = np.einsum("ij,jk,ik->i", design, inverse, design)
    new = stats.t(df, design @ mean, np.sqrt(rss / df * (1 + leverage)))
    np.testing.assert_allclose(fitted.predict(X, return_std=True), (new.mean(), new.std()))
    np.testing.assert_allclose(fitted.predict_interval(X), new.interval(0.9))


@pytest.mark.parametrize("weights", [None, RNG.integers(0, 4, 60), RNG.random(60)])
@pytest.mark.parametrize("prior", [None, "ridge"])
def test_partial_fit_equals_fit_from_the_first_row(prior, weights):
    model = BayesianRegressor(prior)
    for rows in np.split(np.arange(60), [1, 2, 30]):
        model.partial_fit(X[rows], Y[rows], None if weights is None else weights[rows])
    whole = BayesianRegressor(prior).fit(X, Y, weights)
    np.testing.assert_allclose(model.coef_interval_, whole.coef_interval_, rtol=1e-9)


def test_weights_may_start_in_a_later_batch():
    model = BayesianRegressor().fit(X[:30], Y[:30]).partial_fit(X[30:], Y[30:], np.full(30, 2))
    whole = BayesianRegressor().fit(X, Y, np.repeat([1, 2], 30))
    np.testing.assert_allclose(model.coef_interval_, whole.coef_interval_, rtol=1e-9)
    with pytest.raises(ValueError, match="weight_kind"):
        model.partial_fit(X, Y, np.full(60, 0.5))


def test_what_weights_mean():
    def intervals(x, y, weights=None, **params):
        return BayesianRegressor(**params).fit(x, y, weights).coef_interval_

    plain, twice = intervals(X, Y), intervals(np.tile(X, (2, 1)), np.tile(Y, 2))
    np.testing.assert_allclose(intervals(X, Y, np.full(60, 1 / 60)), plain)
    np.testing.assert_allclose(intervals(X, Y, np.full(60, 2.0)), twice)
    np.testing.assert_allclose(intervals(X, Y, np.full(60, 2), weight_kind="precisions"), plain)


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
def test_sparse_matrices_equal_dense_ones(kind):
    dense = RNG.normal(size=(70_000, 6)) * (RNG.random((70_000, 6)) < 0.2)
    y = dense.sum(axis=1) + RNG.normal(size=70_000)
    model, expected = BayesianRegressor().fit(kind(dense), y), BayesianRegressor().fit(dense, y)
    np.testing.assert_allclose(model.coef_, expected.coef_, rtol=1e-14)
    np.testing.assert_array_equal(model.predict(kind(dense)), model.predict(dense))


@pytest.mark.parametrize("hold", [sparse.csr_array, np.ascontiguousarray, np.asfortranarray])
def test_one_hot_columns_give_the_means_of_their_levels(hold):
    rng, levels = np.random.default_rng(5), 150
    codes, y = rng.integers(levels, size=30_000), rng.normal(size=30_000)
    one_hot = np.eye(levels)[codes]
    means = np.bincount(codes, y) / np.bincount(codes)
    model = BayesianRegressor().fit(hold(one_hot), y)
    assert model.model_.to_dict()["aliased"] == [f"x{levels - 1}"]
    np.testing.assert_allclose(model.predict(hold(one_hot)), means[codes], atol=1e-12)
    for bad, word in ((np.nan, "NaN"), (np.inf, "infinity"), (1e200, "too large")):
        one_hot[20_000, 7] = bad
        with pytest.raises(ValueError, match=word):
            model.fit(hold(one_hot), y)


@pytest.mark.parametrize("family", ["lda", "qda", "naive", "logistic"])
def test_the_class_is_the_most_probable_even_if_some_had_no_rows(family):
    rng, classes = np.random.default_rng(6), np.arange(2 if family == "logistic" else 13) * 3
    y = rng.choice(classes if family == "logistic" else np.delete(classes, [0, 4]), 3000)
    x = rng.normal(size=(3000, 5)) + np.sin(y[:, None] * np.arange(5))
    model = BayesianClassifier(family).partial_fit(x, y, classes)
    np.testing.assert_array_equal(model.predict(x), classes[model.predict_proba(x).argmax(axis=1)])
    x[2000, 1] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        model.predict(x)


def test_truth_values_are_ones_and_zeros():
    flags, truth = X > 0, Y.mean() < Y
    for model, y in ((BayesianRegressor(), Y), (BayesianClassifier("logistic"), truth)):
        expected = model.fit(1.0 * flags, y if y is Y else 1.0 * y).predict(1.0 * flags)
        np.testing.assert_array_equal(model.fit(flags, y).predict(flags), expected)
        assert model.predict(flags).dtype == y.dtype


def test_several_targets_are_fitted_apart():
    both = BayesianRegressor().fit(X, np.column_stack([Y, Y**2]))
    second = BayesianRegressor().fit(X, Y**2)
    np.testing.assert_array_equal(both.coef_interval_[1], second.coef_interval_)
    np.testing.assert_array_equal(both.predict_interval(X)[0][:, 1], second.predict_interval(X)[0])


def test_features_keep_their_names_even_awkward_ones():
    names = ["y", "a `b` + c", "pi"]
    model = BayesianRegressor().fit(pd.DataFrame(X, columns=names), Y)
    assert model.model_.coefficients()["name"].tolist() == ["(Intercept)", *names]
    np.testing.assert_allclose(model.coef_, BayesianRegressor().fit(X, Y).coef_)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("rows", [slice(59, 60), slice(None)])
def test_a_bad_batch_is_refused_and_changes_nothing(bad, rows):
    model = BayesianRegressor().fit(X, Y)
    spoiled = X.copy()
    spoiled[rows, 1] = bad
    for call in (clone(model).fit, model.partial_fit, lambda x, _: model.predict(x)):
        with pytest.raises(ValueError, match=r"X contains (NaN|infinity)"):
            call(spoiled, Y)
    assert model.model_.rows == 60


def test_a_duplicate_column_keeps_coef_consistent_with_predict():
    doubled = np.column_stack([X[:, 0], X])
    model = BayesianRegressor().fit(doubled, Y)
    np.testing.assert_allclose(doubled @ model.coef_ + model.intercept_, model.predict(doubled))


def test_grid_search_in_other_processes():
    pipeline = make_pipeline(PolynomialFeatures(include_bias=False), BayesianRegressor())
    grid = {"polynomialfeatures__degree": [1, 2], "bayesianregressor__prior": ["flat", "ridge"]}
    search = GridSearchCV(pipeline, grid, n_jobs=2, cv=3).fit(X, X[:, 0] ** 2 + Y / 100)
    assert search.best_params_["polynomialfeatures__degree"] == 2
    assert search.best_score_ > 0.95


@pytest.mark.parametrize("family", FAMILIES[:3])
def test_classes_may_arrive_late(family):
    x, y = load_iris(return_X_y=True)
    y = np.array(["c", "a", "b"])[y]
    model = BayesianClassifier(family).partial_fit(x[:50], y[:50], classes=["a", "b", "c"])
    model.partial_fit(x[50:100], y[50:100])
    assert (model.predict_proba(x)[:, 1] == 0).all()
    model.partial_fit(x[100:], y[100:])
    whole = BayesianClassifier(family).fit(x, y)
    np.testing.assert_allclose(model.predict_proba(x), whole.predict_proba(x), rtol=1e-8)
    assert whole.score(x, y) > 0.95


def test_flat_logistic_is_maximum_likelihood():
    labels = np.where(Y > 5, "up", "down")
    ours = BayesianClassifier("logistic", prior="flat").fit(X, labels)
    theirs = LogisticRegression(C=np.inf, tol=1e-12, solver="newton-cholesky").fit(X, labels)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-6)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-6)


def test_logistic_batches_come_close_to_one_fit():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(4000, 2))
    y = x[:, 0] + rng.logistic(size=4000) > 0
    model = BayesianClassifier("logistic")
    for rows in np.split(np.arange(4000), 4):
        model.partial_fit(x[rows], y[rows], classes=[False, True])
    whole = BayesianClassifier("logistic").fit(x, y)
    np.testing.assert_allclose(model.coef_interval_, whole.coef_interval_, atol=0.005)
