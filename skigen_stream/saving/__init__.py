"""Settings as data, and state as files. docs/reference/saved-state.md describes the format."""
