"""The text metrics by jiwer, sacreBLEU and rouge-score. With weights, their counts are weighted."""

import string
from collections import Counter
from itertools import groupby, zip_longest

import jiwer
import numpy as np
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU, CHRF


def as_lists(references):
    return [[row] if isinstance(row, str) else list(row) for row in references]


def error_rate(process, rate):
    def reference(y, p, s, w, lowercase=False, remove_punctuation=False):
        steps = [jiwer.ToLowerCase()] * lowercase
        if remove_punctuation:
            steps.append(jiwer.RemovePunctuation())
        y, p = (jiwer.Compose(steps)(list(texts)) for texts in (y, p))
        if w is None:
            return float(rate(y, p))
        rows = [process([one], [other]) for one, other in zip(y, p, strict=True)]
        edits = [row.substitutions + row.deletions + row.insertions for row in rows]
        return np.dot(w, edits) / np.dot(w, [len(row.references[0]) for row in rows])

    return reference


def corpus_score(scorer, y, p, w):
    streams = list(zip_longest(*as_lists(y)))
    if w is None:
        return scorer.corpus_score(list(p), streams).score / 100
    totals = np.dot(w, scorer._extract_corpus_statistics(list(p), streams))
    if isinstance(scorer, CHRF):
        return scorer._compute_f_score(totals) / 100
    matches, n_ngrams = (part.tolist() for part in np.split(totals[2:], 2))
    settings = {"smooth_method": scorer.smooth_method, "max_ngram_order": len(matches)}
    lengths = [round(total * 2**60) for total in totals[:2]]  # It wants integers, for a ratio.
    return BLEU.compute_bleu(matches, n_ngrams, *lengths, **settings).score / 100


def bleu(y, p, s, w, smooth="exp", max_order=4, **settings):
    return corpus_score(BLEU(smooth_method=smooth, max_ngram_order=max_order, **settings), y, p, w)


def mean_of_best(score, y, p, w):
    rows = zip(as_lists(y), p, strict=True)
    return np.average([max(score(one, text) for one in row) for row, text in rows], weights=w)


def rouge(y, p, s, w, kind, use_stemmer=False):
    scorer = RougeScorer([f"rouge{kind}"], use_stemmer)
    return mean_of_best(lambda *pair: scorer.score(*pair)[f"rouge{kind}"].fmeasure, y, p, w)


def squad(text):
    kept = "".join(character for character in text.lower() if character not in string.punctuation)
    runs = ("".join(run) for _, run in groupby(kept, str.isalnum))
    return "".join(" " if run in ("a", "an", "the") else run for run in runs).split()


def exact_match(y, p, s, w, normalize=None):
    form = squad if normalize else str
    return mean_of_best(lambda one, other: float(form(one) == form(other)), y, p, w)


def token_f1(y, p, s, w, normalize="squad"):
    def score(*pair):
        wanted, given = map(squad if normalize else str.split, pair)
        n_shared = sum((Counter(wanted) & Counter(given)).values())
        if not n_shared:
            return float(wanted == given)
        return 2 / (len(wanted) / n_shared + len(given) / n_shared)

    return mean_of_best(score, y, p, w)


REFERENCES = {
    "WordErrorRate": error_rate(jiwer.process_words, jiwer.wer),
    "CharacterErrorRate": error_rate(jiwer.process_characters, jiwer.cer),
    "Bleu": bleu,
    "ChrF": lambda y, p, s, w, **settings: corpus_score(CHRF(**settings), y, p, w),
    "Rouge": rouge,
    "ExactMatch": exact_match,
    "TokenF1": token_f1,
}
