"""Each pair of metrics in the manual's table for torchmetrics' users gives the same value."""

import importlib
import re
from pathlib import Path

import numpy as np
import pytest

import skigen_stream as ss

torch = pytest.importorskip("torch")
torchmetrics = pytest.importorskip("torchmetrics")

PAGE = Path(__file__).parents[2] / "docs" / "coming-from.md"
TABLE = PAGE.read_text().partition("| torchmetrics | here | `preds` |\n")[2].partition("\n\n")[0]
ROWS = re.findall(r"^\| `(.+?)`.*? \| `(.+?)` \| (.+?) \|$", TABLE, re.MULTILINE)

FIELDS = "aggregation", "classification", "image", "regression", "segmentation", "text"
THEIRS = {
    name: value
    for field in FIELDS
    for name, value in vars(importlib.import_module(f"torchmetrics.{field}")).items()
}
OURS = {name: getattr(ss, name) for name in ss.__all__}


def draw(kind, rng):
    """Return a batch as (preds, target), or as (values,)."""

    def classes(*shape):
        target = rng.choice(10, shape, p=np.arange(3, 13) / 75)
        return rng.normal(size=(*shape, 10)) + 2 * np.eye(10)[target], target

    if kind == "text":
        words = rng.choice(list("abcdefg"), (20, 12))
        changed = np.where(rng.random(words.shape) < 0.2, "x", words)
        return [" ".join(row[:11]) for row in changed], [" ".join(row) for row in words]
    is_true, has_label = (rng.random(shape) < 0.3 for shape in (200, (200, 10)))
    values, images = rng.normal(size=200), rng.random((4, 3, 8, 8))
    pixel_logits, pixel_labels = classes(4, 16, 16)
    token_logits, tokens = classes(4, 20)
    arrays = {
        "binary probabilities": (0.7 * rng.random(200) + 0.3 * is_true, is_true.astype(int)),
        "class logits": classes(200),
        "label logits": (rng.normal(size=(200, 10)) + has_label, has_label.astype(int)),
        "logits of pixels": (np.moveaxis(pixel_logits, -1, 1), pixel_labels),
        "labels of pixels": (pixel_logits.argmax(-1), pixel_labels),
        "logits of tokens": (token_logits, np.where(rng.random((4, 20)) < 0.2, -100, tokens)),
        "values": (values + rng.normal(size=200), values),
        "losses": (rng.random(200),),
        "images": (images + rng.normal(0, 0.1, images.shape), images),
    }
    return tuple(map(torch.tensor, arrays[kind]))


def test_every_row_of_the_table_is_read():
    assert len(ROWS) == len(TABLE.splitlines()) - 1 >= 20


@pytest.mark.filterwarnings("ignore:::torchmetrics.*")
@pytest.mark.parametrize(("their_code", "our_code", "kind"), ROWS)
def test_both_give_the_same_value(their_code, our_code, kind):
    theirs, ours = eval(their_code, THEIRS), eval(our_code, OURS)
    rng = np.random.default_rng(0)
    for _ in range(3):
        batch = draw(kind, rng)
        ours.update(*reversed(batch))
        if "BLEU" in their_code:  # It takes a list of references for each row.
            batch = batch[0], [[reference] for reference in batch[1]]
        theirs.update(*batch)
    np.testing.assert_allclose(ours.compute(), theirs.compute(), rtol=1e-5)
