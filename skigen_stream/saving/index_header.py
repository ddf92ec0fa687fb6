"""A channel's slot index as part of the JSON header of saved state, and back."""

from typing import NotRequired, TypedDict

from ..errors import require_intact
from ..inputs.keys import MAX_STEP, JsonKey, key_from_json, key_to_json
from ..inputs.times import EARLIEST, LATEST
from ..kernels.arrays import Ints
from ..kernels.key_table import distinct_rows
from ..slots.fold_assigner import FoldAssigner
from ..slots.folds import Folds, FoldsHeader
from ..slots.index import SlotIndex
from ..slots.late_rows import Jump, LateRows
from ..slots.usage import UNNAMED, StreamUsage
from ..statistics.undo import NO_UNDO

_MALFORMED = "its groups or steps are malformed"


class _EncoderHeader(TypedDict):
    keys: list[JsonKey]
    has_integers: bool


class _CutItemsHeader(TypedDict):
    columns: list[str]
    latest_step: int | None


class _JumpHeader(TypedDict):
    is_first_step: bool
    n_late: int
    n_on_time: int


class IndexHeader(TypedDict):
    group_names: list[str] | None
    steps_given: bool | None
    units_given: bool | None
    latest_step: int | None
    per_given: bool | None
    default_step: int
    salt: int
    n_dealt: int
    folds: FoldsHeader
    key_books: list[_EncoderHeader]
    cut_items: NotRequired[_CutItemsHeader]
    times_have_zone: NotRequired[bool]
    n_late: NotRequired[int]
    jump: NotRequired[_JumpHeader]


def export_index(index: SlotIndex) -> IndexHeader:
    """Describe all of the index but the keys of its sites, which are saved as an array."""
    usage = index.usage
    header: IndexHeader = {
        "group_names": None if usage.group_names is None else list(usage.group_names),
        "steps_given": usage.steps_given,
        "units_given": usage.units_given,
        "latest_step": usage.latest_step,
        "per_given": usage.per_given,
        "default_step": index.default_step,
        "salt": index.fold_assigner.salt,
        "n_dealt": index.fold_assigner.n_assigned,
        "folds": index.folds.to_header(),
        "key_books": [
            {"keys": list(map(key_to_json, encoder.named)), "has_integers": encoder.has_integers}
            for encoder in index.encoders
        ],
    }
    if usage.cutting_columns or usage.latest_cut_step is not None:
        columns = sorted(usage.cutting_columns)
        header["cut_items"] = {"columns": columns, "latest_step": usage.latest_cut_step}
    if usage.times_have_zone is not None:
        header["times_have_zone"] = usage.times_have_zone
    if index.late_rows.count:
        header["n_late"] = index.late_rows.count
    if (jump := index.late_rows.jump) is not None:
        header["jump"] = _JumpHeader(
            is_first_step=jump.is_first_step, n_late=jump.n_late, n_on_time=jump.n_on_time
        )
    return header


def restore_index(index: SlotIndex, header: IndexHeader, keys: Ints) -> None:
    """Fill an empty index from an untrusted header and the keys of its sites."""
    index.note_usage(_restore_usage(index, header), NO_UNDO)
    for saved, encoder in zip(header["key_books"], index.encoders, strict=True):
        encoder.tokens_of([key_from_json(key) for key in saved["keys"]])
        require_intact(encoder.size == len(saved["keys"]), "a group key is repeated")
        encoder.has_integers = saved["has_integers"] is True

    counters = header["default_step"], header["salt"], header["n_dealt"]
    require_intact(all(type(n) is int and 0 <= n < MAX_STEP for n in counters), _MALFORMED)
    index.default_step = header["default_step"]
    index.fold_assigner = FoldAssigner(index.fold_assigner.seed, header["salt"], header["n_dealt"])

    index.late_rows = _restore_late_rows(header)

    index.folds = folds = Folds.from_header(header["folds"])
    if not index.axes.has_folds:
        folds_fit = not folds.is_dense and not len(folds.lowest_hashes)
    else:
        folds_fit = folds.is_dense or index.axes.window is None
    require_intact(folds_fit, "its folds are malformed")

    if index.is_keyed and len(keys):
        _restore_sites(index, keys)


def _restore_usage(index: SlotIndex, header: IndexHeader) -> StreamUsage:
    names, cut_items = header["group_names"], header.get("cut_items")
    usage = StreamUsage(
        group_names=None if names is None else tuple(names),
        steps_given=header["steps_given"],
        units_given=header["units_given"],
        latest_step=header["latest_step"],
        times_have_zone=header.get("times_have_zone"),
        per_given=header["per_given"],
        cutting_columns=frozenset(() if cut_items is None else cut_items["columns"]),
        latest_cut_step=None if cut_items is None else cut_items["latest_step"],
    )
    for flag in (usage.steps_given, usage.units_given, usage.per_given, usage.times_have_zone):
        require_intact(flag is None or type(flag) is bool, _MALFORMED)
    for step in (usage.latest_step, usage.latest_cut_step):
        require_intact(step is None or (type(step) is int and abs(step) <= MAX_STEP), _MALFORMED)
    if (every := index.axes.every) is not None and usage.latest_step is not None:
        is_in_range = EARLIEST // every <= usage.latest_step <= LATEST // every
        require_intact(is_in_range and usage.times_have_zone is not None, _MALFORMED)
    if names is not None:
        require_intact(index.axes.max_groups is not None, _MALFORMED)
        require_intact(all(type(name) is str for name in names), _MALFORMED)
        require_intact(len(set(names)) == len(names), _MALFORMED)
    require_intact(usage.cutting_columns.issubset(names or [UNNAMED]), _MALFORMED)
    return usage


def _restore_late_rows(header: IndexHeader) -> LateRows:
    n_late, jump = header.get("n_late", 0), header.get("jump")
    counts = [n_late] if jump is None else [n_late, jump["n_late"], jump["n_on_time"]]
    require_intact(all(type(count) is int and count >= 0 for count in counts), _MALFORMED)
    return LateRows(n_late, None if jump is None else Jump(**jump))


def _restore_sites(index: SlotIndex, keys: Ints) -> None:
    require_intact(keys.shape[1] == index.keys.shape[1], _MALFORMED)
    require_intact(index.axes.max_groups is None or index.encoders, _MALFORMED)
    for column, encoder in enumerate(index.encoders):
        require_intact(encoder.holds(keys[:, column]), _MALFORMED)
    if index.axes.window is not None:
        latest = index.usage.latest_step
        require_intact(latest is not None and keys[:, -1].max() <= latest, _MALFORMED)
    require_intact(len(distinct_rows(keys)) == len(keys), _MALFORMED)
    index.load_sites(keys)
    require_intact(not index.has_too_many_groups(), "it has more than max_groups groups")
