"""Settings as data, and state as files. docs/saved-state.md describes the format."""
