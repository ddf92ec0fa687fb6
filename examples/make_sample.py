"""Writes predictions.csv: a logistic regression's cross-validated predictions of malignancy.

The data are the Breast Cancer Wisconsin (Diagnostic) set, by W. Wolberg, N. Street and
O. Mangasarian, as scikit-learn ships it. The model sees three of its thirty features.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def main(target: Path) -> None:
    tumours = load_breast_cancer()
    malignant, radius = 1 - tumours.target, tumours.data[:, 0]
    model = make_pipeline(StandardScaler(), LogisticRegression())
    score = cross_val_predict(model, tumours.data[:, [0, 1, 4]], malignant, method="predict_proba")
    size = np.where(radius < np.median(radius), "small", "large")
    with open(target, "w", newline="") as file:
        rows = zip(malignant, score[:, 1].round(6), size, strict=True)
        csv.writer(file, lineterminator="\n").writerows([("malignant", "score", "size"), *rows])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_name("predictions.csv"))
