"""scikit-learn's gradient boosting, with its defaults, from a raw table to a score.

usage: sklearn_peer TABLE TARGET METRIC SEED [TEST]

A TARGET that is a number is a column of a table with no header. Without TEST, the score is the mean
of five folds.
"""

import json
import sys
from typing import Any

import pandas  # type: ignore[import-untyped]
import sklearn
from sklearn import ensemble, metrics, model_selection

SCORERS = {"accuracy": "accuracy", "auc": "roc_auc", "rmse": "neg_root_mean_squared_error"}
MAX_CATEGORIES = 100  # A column of text with more holds names or numbers of tickets.


def read(path: str, target: str) -> tuple[Any, Any]:
    header = None if target.isdigit() else 0
    table = pandas.read_csv(path, header=header, skipinitialspace=True, na_values="?")
    table.columns = table.columns.astype(str)
    y = table.pop(target)
    return table, y.str.rstrip(".") if y.dtype == object else y


def usable(x: Any) -> Any:
    """Without ids and names, and with the other texts as categories."""
    texts = [name for name in x if x[name].dtype == object]
    names = [name for name in texts if x[name].nunique() > MAX_CATEGORIES]
    ids = [name for name in x if x[name].dtype.kind == "i" and x[name].is_unique]
    return x.astype(dict.fromkeys(texts, "category")).drop(columns=names + ids)


def score(table: str, target: str, metric: str, seed: str, test: str | None = None) -> float:
    x, y = read(table, target)
    x = usable(x)
    kind = ensemble.HistGradientBoostingClassifier
    if metric == "rmse":
        kind = ensemble.HistGradientBoostingRegressor
    model, scorer = kind(random_state=int(seed)), metrics.get_scorer(SCORERS[metric])
    if test is None:
        folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=int(seed))
        return float(model_selection.cross_val_score(model, x, y, cv=folds, scoring=scorer).mean())
    test_x, test_y = read(test, target)
    return abs(float(scorer(model.fit(x, y), test_x[x.columns].astype(x.dtypes), test_y)))


if __name__ == "__main__":
    version = f"scikit-learn {sklearn.__version__}"
    print(json.dumps({"version": version, "score": score(*sys.argv[1:])}))
