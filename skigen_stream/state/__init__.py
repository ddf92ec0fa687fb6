"""The live part of an accumulator: statistics, and which slot each group, step and fold has."""
