import pytest

from rbfstudio.sklearn import RBFRegressor


def test_reordered_polars_columns_are_refused_and_never_swapped(plant):
    estimator = RBFRegressor("quick", units=8).fit(plant.select("flow", "heat"), plant["amount"])
    assert list(estimator.feature_names_in_) == ["flow", "heat"]
    with pytest.raises(ValueError, match="same order"):
        estimator.predict(plant.select("heat", "flow"))
