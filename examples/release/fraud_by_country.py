"""Where is a fraud model bad, and is the difference noise? The payments are simulated."""

import numpy as np

import skigen_stream as ss

# For each country: its share of the customers, and how well the model separates fraud there.
COUNTRIES = {"DE": (0.5, 2.5), "FR": (0.3, 2.5), "BR": (0.19, 1.2), "IS": (0.01, 2.5)}


def main() -> None:
    rng = np.random.default_rng(0)
    shares, skill = np.array(list(COUNTRIES.values())).T
    home = rng.choice(len(COUNTRIES), 20_000, p=shares)
    metrics = ss.MetricSet([ss.RocAuc(), ss.Recall(threshold=0.5, from_logits=True)])
    by_country = ss.Grouped(ss.ConfidenceInterval(metrics))
    for _ in range(20):
        customer = rng.integers(len(home), size=10_000)
        fraud = rng.random(len(customer)) < 0.02
        logit = rng.normal(size=len(customer)) + fraud * skill[home[customer]] - 2
        country = np.array(list(COUNTRIES))[home[customer]]
        # One customer's payments are not independent, so the customer is the unit.
        by_country.update(fraud, logit, groups=country, units=customer)
    for key, values in {**by_country.compute(), "all": by_country.overall()}.items():
        shown = (
            f"{name} {v.estimate:.3f} [{v.low:.3f}, {v.high:.3f}]" for name, v in values.items()
        )
        print(f"{key:4}", *shown, sep="  ")


if __name__ == "__main__":
    main()
