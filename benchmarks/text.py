"""Text metrics on 20,000 distinct sentence pairs, beside the libraries that people use for them."""

from collections.abc import Callable
from typing import Any

import bleuscore
import jiwer
import numpy as np
from rapidfuzz.distance import Levenshtein
from rouge_score import rouge_scorer
from rouge_score_rs import rouge_scorer as rust_scorer
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

import skigen_stream as ss

from .measuring import best_times, on_backend, streaming, table

N_PAIRS, N_WORDS, BATCH = 20_000, 20_000, 256

Run = Callable[[], Any]


def sentence_pairs(n_pairs: int) -> tuple[list[str], list[str]]:
    """About 20 words each, by Zipf's law, with punctuation. A fifth of the words are changed."""
    rng = np.random.default_rng(0)
    letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
    words = np.array(["".join(rng.choice(letters, rng.integers(2, 9))) for _ in range(N_WORDS)])
    chances = 1 / np.arange(1, N_WORDS + 1)
    right, wrong = rng.choice(words, (2, n_pairs, 25), p=chances / chances.sum())
    commas = np.where(rng.random(right.shape) < 0.05, ",", "")
    lengths = rng.integers(15, 26, n_pairs)

    def sentences(chosen: Any) -> list[str]:
        rows = zip(np.char.add(chosen, commas).tolist(), lengths, strict=True)
        return [" ".join(row[:length]).capitalize() + "." for row, length in rows]

    return sentences(right), sentences(np.where(rng.random(right.shape) < 0.2, wrong, right))


def as_new_text(run: Run) -> Run:
    """sacreBLEU's tokenisers remember what they have seen, which would flatter later rounds."""

    def forget_and_run() -> Any:
        Tokenizer13a.__call__.cache_clear()
        TokenizerRegexp.__call__.cache_clear()
        return run()

    return forget_and_run


def contests(wanted: list[str], given: list[str]) -> dict[str, tuple[Any, dict[str, Run]]]:
    """For each work: our metric, the usual library, and a compiled one if there is any."""
    pairs = list(zip(wanted, given, strict=True))

    def edit_rate(split: Callable[[str], Any]) -> float:
        n_edits = length = 0
        for reference, hypothesis in pairs:
            tokens = split(reference)
            n_edits += Levenshtein.distance(tokens, split(hypothesis))
            length += len(tokens)
        return n_edits / length

    def rouge(module: Any) -> Any:
        scorer = module.RougeScorer(["rouge1", "rouge2", "rougeL"])
        scores = [[score.fmeasure for score in scorer.score(*pair).values()] for pair in pairs]
        return np.mean(scores, axis=0)

    return {
        "word error rate": (
            ss.WordErrorRate(),
            {"jiwer": lambda: jiwer.wer(wanted, given), "RapidFuzz": lambda: edit_rate(str.split)},
        ),
        "character error rate": (
            ss.CharacterErrorRate(),
            {"jiwer": lambda: jiwer.cer(wanted, given), "RapidFuzz": lambda: edit_rate(str.strip)},
        ),
        "chrF": (
            ss.ChrF(),
            {"sacreBLEU": lambda: CHRF().corpus_score(given, [wanted]).score / 100},
        ),
        "BLEU": (
            ss.Bleu(),
            {
                "sacreBLEU": lambda: BLEU().corpus_score(given, [wanted]).score / 100,
                "bleuscore": lambda: bleuscore.compute([[one] for one in wanted], given, 4, False),
            },
        ),
        "ROUGE 1, 2 and L": (
            ss.MetricSet([ss.Rouge("1"), ss.Rouge("2"), ss.Rouge("L")]),
            {
                "rouge-score": lambda: rouge(rouge_scorer),
                "rouge-score-rs": lambda: rouge(rust_scorer),
            },
        ),
    }


def measure(n_pairs: int = N_PAIRS, rounds: int = 3) -> str:
    wanted, given = sentence_pairs(n_pairs)
    rows = []
    for work, (metric, peers) in contests(wanted, given).items():
        run = streaming(metric, {"y_true": wanted, "y_pred": given}, BATCH)
        usual, *compiled = peers
        value = list(run().values()) if isinstance(metric, ss.MetricSet) else run()
        np.testing.assert_allclose(value, peers[usual](), rtol=1e-12)
        runs = {name: on_backend(name, run) for name in ("numpy", "numba")} | peers
        times = best_times({name: as_new_text(one) for name, one in runs.items()}, rounds)
        shown = {name: f"{t:.3f} ({times[usual] / t:.1f}x)" for name, t in times.items()}
        fastest = f"{compiled[0]}: {shown[compiled[0]]}" if compiled else ""
        rows.append([work, f"{usual}: {times[usual]:.2f}", shown["numpy"], shown["numba"], fastest])
    head = [
        "work",
        "the usual library, s",
        "ours with NumPy, s",
        "with Numba, s",
        "compiled peer, s",
    ]
    return table(head, rows)
