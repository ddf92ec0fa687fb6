"""The settings that say how to read text files and workbooks."""

import codecs

import attrs

from ..errors import InputError


def _unescape_tab(delimiter: str | None) -> str | None:
    """Accept two spellings of a tab, since a real one is hard to type in a shell."""
    return "\t" if delimiter in ("\\t", "tab") else delimiter


@attrs.frozen
class TextOptions:
    """The checked file settings of `evaluate`, whose docstring describes each of them."""

    encoding: str = "utf-8"
    delimiter: str | None = attrs.field(default=None, converter=_unescape_tab)
    decimal: str | None = None
    text_labels: bool = False
    quoting: str = "double"
    header: bool | None = None
    sheet: str | None = None
    # When two sources are paired by position, a skipped row would shift all the rows below it.
    is_paired_by_position: bool = False
    # The normalized names of the columns whose cells are text, whatever they look like.
    free_text_columns: frozenset[str] = frozenset()
    # The normalized names of the columns of categories whose numbers are codes, and stay text.
    text_categories: frozenset[str] = frozenset()
    # Whether a text metric reads its references and its hypotheses from separate sources.
    pairs_texts: bool = False
    # Whether missing values are counted, so that it matters if an empty line was meant as one.
    counts_missing: bool = False

    @property
    def reads_txt_by_line(self) -> bool:
        """Return whether a .txt file has a row a line, as no option says that it is a table."""
        return self.pairs_texts and self.delimiter is None and not self.header

    def __attrs_post_init__(self) -> None:
        if self.quoting not in ("double", "backslash", "none"):
            raise InputError(f"quoting is {self.quoting!r}. It must be double, backslash or none.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f'decimal is {self.decimal!r}. It must be "." or ",".')
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise InputError(f"delimiter is {self.delimiter!r}. It must be one character.")
        try:
            # The lookup alone would accept codecs that are not for text, such as base64.
            "".encode(codecs.lookup(self.encoding).name)
        except LookupError:
            raise InputError(
                f"encoding is {self.encoding!r}. Use a name such as cp1252 or utf-16."
            ) from None
