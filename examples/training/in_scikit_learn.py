"""Several metrics in one search."""

from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import skigen_stream as ss
from skigen_stream.integrations.sklearn import as_scorer

if __name__ == "__main__":
    search = GridSearchCV(
        LogisticRegression(max_iter=1000),
        {"C": [0.1, 1, 10]},
        scoring=as_scorer(ss.multiclass_metrics()),
        refit="neg_log_loss",
    ).fit(*load_iris(return_X_y=True))
    print(search.best_params_, f"log loss {-search.best_score_:.3f}")
