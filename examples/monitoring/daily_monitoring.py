"""A nightly job over a DuckDB table of simulated payments, and the questions that it can answer.

Each night saves the state of that day's rows. Everything else is read from those states alone.
"""

import datetime as dt
import tempfile
from pathlib import Path

import duckdb

import skigen_stream as ss

PAYMENTS = Path(__file__).parents[1] / "payments.csv"
DAYS = [dt.date(2026, 3, 16) + dt.timedelta(days=n) for n in range(14)]

LOSS = ss.Windowed(ss.ConfidenceInterval(ss.LogLoss()), "7d", every="1d")
SCORES = ss.Histogram()


def save_day(database: duckdb.DuckDBPyConnection, day: dt.date, folder: Path) -> None:
    rows = database.sql("FROM payments WHERE time::DATE = ?", params=[day])
    # The scores need no labels, so their state can be saved days before the other.
    ss.evaluate(SCORES, rows, y_true="new").save(folder / f"scores-{day}.state")
    loss = ss.evaluate(LOSS, rows, y_true="fraud", y_score="new", step="time")
    loss.save(folder / f"loss-{day}.state")


def merged(name: str, days: list[dt.date], folder: Path) -> ss.Accumulator:
    return ss.merge(ss.load(folder / f"{name}-{day}.state") for day in days)


def main(folder: Path) -> None:
    database = duckdb.connect()
    database.read_csv(PAYMENTS).create("payments")
    for day in DAYS:
        save_day(database, day, folder)

    this_week = merged("loss", DAYS, folder)  # The window keeps the last seven of the days.
    print(this_week, f"\nThe last seven days: {this_week.compute():.3f}")

    week_before = merged("loss", DAYS[:7], folder)
    change = ss.compare(week_before.pooled(), this_week.pooled(), paired=False)
    print(f"Against the week before: {change:+.3f}")
    if change.low > 0:
        print("The error has clearly risen.")

    moved = ss.drift(merged("scores", DAYS[:7], folder), merged("scores", DAYS[7:], folder))
    print(f"Drift of the scores: PSI {moved.psi:.3f}, KS {moved.ks:.3f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
