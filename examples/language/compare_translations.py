"""Compare two systems' translations: is the new one better, and by how much?"""

import skigen_stream as ss

# The references of a sentence, the old system's translation, and the new one's.
ROWS = [
    (
        ["The ferry leaves at seven in the morning.", "The ferry departs at seven in the morning."],
        "The ferry goes at seven of the morning.",
        "The ferry departs at seven in the morning.",
    ),
    (
        ["She left her keys on the kitchen table."],
        "She let her keys on the table of kitchen.",
        "She left her keys on the table in the kitchen.",
    ),
    (
        ["The bridge will be closed until Friday.", "The bridge stays closed until Friday."],
        "The bridge remains shut up to Friday.",
        "The bridge will stay closed until Friday.",
    ),
    (
        ["We have run out of flour again."],
        "We have run out of flour again.",
        "We are out of flour again.",
    ),
    (
        ["Nobody told me that the meeting had moved."],
        "Nobody said me the meeting was moved.",
        "No one told me that the meeting had moved.",
    ),
    (
        ["Please send the invoice by the end of the month."],
        "Send please the bill until end of month.",
        "Please send the invoice before the end of the month.",
    ),
    (
        ["It rained all night, and the cellar flooded."],
        "It rained the whole night and the cave is flooded.",
        "It rained all night and the cellar was flooded.",
    ),
    (
        ["My brother is learning to play the cello."],
        "My brother learns playing the cello.",
        "My brother is learning the cello.",
    ),
    (
        ["The museum is free on Sundays.", "Entry to the museum is free on Sundays."],
        "The museum is free of charge the Sunday.",
        "The museum is free on Sundays.",
    ),
    (
        ["Turn left after the second set of lights."],
        "Turn left after the second fire.",
        "Turn left after the second traffic lights.",
    ),
]

comparison = ss.Comparison(ss.MetricSet([ss.Bleu(), ss.ChrF()]), ["old", "new"])
for start in range(0, len(ROWS), 5):
    references, old, new = zip(*ROWS[start : start + 5], strict=True)
    comparison.update(references, {"old": old, "new": new})

for name, result in comparison.compute()["new"].items():
    print(
        f"{name}: {result.difference:+.3f} "
        f"({result.low:+.3f} to {result.high:+.3f}), p = {result.p_value:.3f}"
    )
