"""The ways of cutting a text into tokens. Equal tokenisers share their work within a set."""

import re
import string
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

import attrs

from ...errors import Remedy, warn
from .extra import text_module

# The module and class of each of sacreBLEU's tokenisers that needs no model.
SACREBLEU_TOKENIZERS = {
    "13a": ("tokenizer_13a", "Tokenizer13a"),
    "intl": ("tokenizer_intl", "TokenizerV14International"),
    "zh": ("tokenizer_zh", "TokenizerZh"),
    "char": ("tokenizer_char", "TokenizerChar"),
    "none": ("tokenizer_none", "NoneTokenizer"),
}

_ASCII_PUNCTUATION = frozenset(string.punctuation)
_NO_ASCII_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ONLY_ASCII_WORDS = bytes(code if bytes([code]).isalnum() else ord(" ") for code in range(256))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_ARTICLES = re.compile(r"\b(?:an?|the)\b")
_SEVERAL_SPACES = re.compile(r"\s{2,}")
# How the Unicode names of Han and kana characters begin.
_HAN_AND_KANA = "CJK ", "IDEOGRAPHIC ", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA", "HENTAIGANA"


class _Replacements(dict[int, str]):
    """A table for `str.translate`, which is filled in as characters are met."""

    def __init__(self, replace: Callable[[str], str]) -> None:
        self._replace = replace

    def __missing__(self, code: int) -> str:
        replacement = self[code] = self._replace(chr(code))
        return replacement


def _unless_punctuation(character: str) -> str:
    return "" if unicodedata.category(character).startswith("P") else character


def _spaced_for_any_script(character: str) -> str:
    if unicodedata.category(character)[0] not in "LMN":
        return " "
    stands_alone = unicodedata.name(character, "").startswith(_HAN_AND_KANA)
    return f" {character} " if stands_alone else character


_NO_PUNCTUATION = _Replacements(_unless_punctuation)
_WORDS_OF_ANY_SCRIPT = _Replacements(_spaced_for_any_script)


def without_punctuation(text: str) -> str:
    """Delete the punctuation of every script."""
    return text.translate(_NO_PUNCTUATION)


def transcript_words(text: str) -> list[str]:
    """Split as jiwer does: at a space or a run of white space, but not at a lone tab or newline."""
    if text.isprintable():  # Then its only white space is the space.
        return text.split()
    return [word for word in _SEVERAL_SPACES.sub(" ", text).strip().split(" ") if word]


def squad_words(text: str) -> list[str]:
    """Return the lower-cased words, without ASCII punctuation and English articles."""
    return _ARTICLES.sub(" ", text.lower().translate(_NO_ASCII_PUNCTUATION)).split()


def chrf_words(text: str) -> list[str]:
    """Return the words, with one mark of punctuation cut from the end or else the start of each."""
    tokens: list[str] = []
    for word in text.split():
        if len(word) > 1 and word[-1] in _ASCII_PUNCTUATION:
            tokens += word[:-1], word[-1]
        elif len(word) > 1 and word[0] in _ASCII_PUNCTUATION:
            tokens += word[0], word[1:]
        else:
            tokens.append(word)
    return tokens


@attrs.frozen
class BleuTokenizer:
    """One of sacreBLEU's tokenisers."""

    name: str
    lowercase: bool

    def __call__(self, text: str) -> list[str]:
        spaced = _sacrebleu_tokenizer(self.name)
        text = (text.lower() if self.lowercase else text).rstrip()
        if self.name != "13a" or "\n" in text:
            return spaced(text).split()
        # Within a line, no rule of 13a looks past a space or cuts a run of letters and digits.
        tokens = []
        for word in text.split():
            if word.isalnum():
                tokens.append(word)
            else:
                tokens += spaced(word).split()
        return tokens


@cache
def _sacrebleu_tokenizer(name: str) -> Callable[[str], str]:
    module, class_name = SACREBLEU_TOKENIZERS[name]
    tokenizer_class = getattr(text_module(f"sacrebleu.tokenizers.{module}"), class_name)
    tokenizer: Callable[[str], str] = tokenizer_class()
    return tokenizer


@attrs.frozen
class RougeTokenizer:
    """Lower-cased runs of letters and digits: those of ASCII, or of any script."""

    name: str
    use_stemmer: bool

    def __call__(self, text: str) -> list[str]:
        text = text.lower()
        if self.name == "ascii" or text.isascii():
            if not text.isascii() and any(map(str.isalpha, _NOT_ASCII.findall(text))):
                warn(
                    "ROUGE's default tokeniser has dropped letters other than a to z, as "
                    "rouge-score does.",
                    Remedy.UNICODE_TOKENS,
                )
            words = text.encode("ascii", "replace").translate(_ONLY_ASCII_WORDS).decode().split()
        else:
            words = text.translate(_WORDS_OF_ANY_SCRIPT).split()
        return list(map(_stem, words)) if self.use_stemmer else words


@lru_cache(maxsize=2**16)
def _stem(word: str) -> str:
    return _porter_stemmer()(word) if len(word) > 3 else word


@cache
def _porter_stemmer() -> Callable[[str], str]:
    stem: Callable[[str], str] = text_module("nltk.stem.porter").PorterStemmer().stem
    return stem
