"""Writes the keys of a join as text, so that equal values of any two types give equal text."""

import pyarrow as pa
import pyarrow.compute as pc

_DATE = r"\d{4}-\d\d-\d\d"
_TIME = r"\d\d:\d\d:\d\d"


def key_as_text(key: pa.Array) -> pa.Array:
    """Return the keys' text, whatever the precision or the time zone. An empty key is null."""
    if pa.types.is_decimal(key.type):
        return _decimals_as_text(key)
    if pa.types.is_timestamp(key.type) and key.type.tz:
        key = key.cast(pa.timestamp(key.type.unit, "UTC"))
    text = pc.utf8_trim_whitespace(key.cast(pa.string()))
    if pa.types.is_floating(key.type):
        integers = key.cast(pa.int64(), safe=False)
        is_integer = pc.equal(integers.cast(key.type, safe=False), key)
        text = pc.if_else(is_integer, integers.cast(pa.string()), text)
    elif pc.match_substring_regex(text, f"^{_DATE}[T ]{_TIME}").true_count:
        text = _with_plain_times(text)
    return pc.if_else(pc.equal(text, ""), pa.scalar(None, pa.string()), text)


def _decimals_as_text(key: pa.Array) -> pa.Array:
    """Write every digit of each decimal, but no zero at the end of its fraction."""
    if key.type.scale == 0:
        return key.cast(pa.string())
    # Arrow's own cast would write 0E-9 for a zero.
    texts = [None if value is None else f"{value:f}" for value in key.to_pylist()]
    return pc.replace_substring_regex(pa.array(texts, pa.string()), r"\.0*$|(\.\d*[1-9])0+$", r"\1")


def _with_plain_times(text: pa.Array) -> pa.Array:
    """Rewrite ISO times in one form: in UTC if they have a zone, and midnight as its date."""
    has_offset = pc.match_substring_regex(
        text, rf"^{_DATE}[T ]{_TIME}(\.\d{{1,6}}0*)?[+-]\d\d(:?\d\d)?$"
    )
    if has_offset.true_count:
        zoned = pc.if_else(has_offset, text, pa.scalar(None, pa.string()))
        zoned = pc.replace_substring_regex(zoned, r"(\.\d{6})0+", r"\1")
        in_utc = zoned.cast(pa.timestamp("us", "UTC")).cast(pa.string())
        text = pc.coalesce(in_utc, text)
    without_zeros = rf"^({_DATE})[T ]({_TIME})(?:\.0+|(\.\d*[1-9])0*)?(Z?)$"
    text = pc.replace_substring_regex(text, without_zeros, r"\1 \2\3\4")
    return pc.replace_substring_regex(text, f"^({_DATE}) 00:00:00$", r"\1")
