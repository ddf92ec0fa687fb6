"""The last six hours of a simulated forecast, which starts to drift at hour 30."""

import numpy as np

import skigen_stream as ss

ALERT_ABOVE = 0.9


def main() -> None:
    rng = np.random.default_rng(0)
    recent = ss.Windowed(ss.ConfidenceInterval(ss.MeanAbsoluteError()), size=6)
    for hour in range(48):
        forecast = rng.normal(100, 10, 500)
        demand = forecast + rng.normal(0.1 * max(hour - 30, 0), 1, 500)
        error = recent.update(demand, forecast, step=hour).compute()
        if hour % 6 == 5:
            alert = "  alert" * (error.low > ALERT_ABOVE)
            print(f"hour {hour:2}  MAE", "{:.2f} [{:.2f}, {:.2f}]".format(*error) + alert)


if __name__ == "__main__":
    main()
