"""An accumulator's live statistics, to which batches are added and other states merged."""
