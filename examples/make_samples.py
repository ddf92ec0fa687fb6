"""Writes the two tables that the manual reads: predictions.csv and payments.csv."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

FRAUD_RATE = 0.08


def tumour_predictions() -> pd.DataFrame:
    """Return a logistic regression's cross-validated predictions of malignancy.

    The data are the Breast Cancer Wisconsin (Diagnostic) set, by W. Wolberg, N. Street and
    O. Mangasarian, as scikit-learn ships it. The model sees three of its thirty features.
    """
    tumours = load_breast_cancer()
    malignant, radius = 1 - tumours.target, tumours.data[:, 0]
    model = make_pipeline(StandardScaler(), LogisticRegression())
    score = cross_val_predict(model, tumours.data[:, [0, 1, 4]], malignant, method="predict_proba")
    size = np.where(radius < np.median(radius), "small", "large")
    return pd.DataFrame({"malignant": malignant, "score": score[:, 1].round(6), "size": size})


def simulated_payments(n_rows: int = 6000, n_customers: int = 2000) -> pd.DataFrame:
    """Return four weeks of made-up payments, with the scores of two fraud models.

    The new model is better, except in Brazil. In the last week amounts rise, a new kind of device
    appears, and both models get worse.
    """
    rng = np.random.RandomState(0)  # Unlike default_rng, it draws the same in every NumPy.
    minutes = np.sort(rng.randint(28 * 24 * 60, size=n_rows))
    time = pd.Timestamp("2026-03-02") + pd.to_timedelta(minutes, "min")
    is_last_week = time >= "2026-03-23"
    customer = rng.randint(n_customers, size=n_rows)
    country = rng.choice(["BR", "DE", "FR", "US"], n_customers, p=[0.2, 0.25, 0.2, 0.35])[customer]
    device = rng.choice(["laptop", "phone"], n_rows, p=[0.35, 0.65])
    device = np.where(is_last_week & (rng.rand(n_rows) < 0.06), "watch", device)
    amount = rng.lognormal(3.4 + 0.3 * is_last_week, 0.9).round(2)
    fraud = (rng.rand(n_rows) < FRAUD_RATE).astype(int)

    # A customer's payments look alike, and both models are misled by the same payments.
    shared_noise = 0.5 * rng.randn(n_customers)[customer] + 0.75 * rng.randn(n_rows)

    def scores(skill: np.ndarray) -> np.ndarray:
        signal = np.where(is_last_week, 0.4 + 0.6 * skill * fraud, skill * fraud)
        evidence = signal + shared_noise + 0.43 * rng.randn(n_rows)
        logit = np.log(FRAUD_RATE / (1 - FRAUD_RATE)) + 2 * (evidence - 1)
        return (1 / (1 + np.exp(-logit))).round(4)

    return pd.DataFrame(
        {
            "time": time.strftime("%Y-%m-%d %H:%M"),
            "customer": customer,
            "country": country,
            "device": device,
            "amount": amount,
            "fraud": fraud,
            "old": scores(np.full(n_rows, 1.8)),
            "new": scores(np.where(country == "BR", 1.45, 2.2)),
        }
    )


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    tumour_predictions().to_csv(folder / "predictions.csv", index=False, lineterminator="\n")
    simulated_payments().to_csv(folder / "payments.csv", index=False, lineterminator="\n")
