"""Exact Bayesian learning on tables.

>>> import credo
>>> model = credo.fit("y ~ x", {"x": [1, 2, 3, 4], "y": [1.1, 1.9, 3.2, 3.8]})
>>> model.predict({"x": [5]})["mean"].round(2)
array([4.85])

An option left as None takes the library's default, which is also the command's.
The scikit-learn estimators are in `credo.sklearn`.
"""

from ._choice import compare, path, select
from ._columns import Columns, Draws
from ._core import SingularError
from ._core import version as __version__
from ._model import Model, fit, load, merge
from ._online import Online
from ._rate import rate
from ._result import PenaltyPath, Result
from ._tables import Csv

__all__ = [
    "Columns",
    "Csv",
    "Draws",
    "Model",
    "Online",
    "PenaltyPath",
    "Result",
    "SingularError",
    "__version__",
    "compare",
    "fit",
    "load",
    "merge",
    "path",
    "rate",
    "select",
]
