"""Is a forest or a linear model better? These rows cannot tell in accuracy, but can in log loss."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import skigen_stream as ss

if __name__ == "__main__":
    images, digits = load_digits(return_X_y=True)
    models = {
        "linear": LogisticRegression(max_iter=999),
        "forest": RandomForestClassifier(random_state=0),
    }
    for model in models.values():
        model.fit(images[::3] / 16, digits[::3])

    comparison = ss.Comparison(ss.MetricSet([ss.Accuracy(), ss.LogLoss()]), list(models))
    for batch in np.array_split(np.flatnonzero(np.arange(len(digits)) % 3), 10):
        scores = {name: model.predict_proba(images[batch] / 16) for name, model in models.items()}
        comparison.update(digits[batch], scores)
    for name, change in comparison.compute()["forest"].items():
        print(f"{name}: {change.baseline:.3f}, then {change:+.3f}, p = {change.p_value:.2g}")
