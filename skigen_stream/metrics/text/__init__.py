"""Metrics of generated text: transcripts, translations, summaries and answers."""
