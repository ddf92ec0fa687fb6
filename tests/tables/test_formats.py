import datetime
import json
import os
import signal
import subprocess
import sys
import tempfile
import zipfile

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, ndcg_score

import skigen_stream as ss

pytest.importorskip("duckdb")
openpyxl = pytest.importorskip("openpyxl")
fsspec = pytest.importorskip("fsspec")
pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")
feather = pytest.importorskip("pyarrow.feather")


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    """Work in an empty folder, and return the one that gets the temporary copies."""
    folder = tmp_path / "copies"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.chdir(tmp_path)
    return folder


def error_of(source, **options):
    columns = {"y_true": "y", "y_pred": "p"} | options
    return ss.evaluate(ss.MeanAbsoluteError(), source, **columns).compute()


def by_group(source, groups="g"):
    metric = ss.Grouped(ss.MeanAbsoluteError())
    grouped = ss.evaluate(metric, source, y_true="y", y_pred="p", groups=groups)
    return {key: grouped[key].compute() for key in grouped.keys()}  # noqa: SIM118


def write(name, text):
    with fsspec.open(name, "w") as file:
        file.write(text)
    return name


def workbook(*rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save("book.xlsx")
    return "book.xlsx"


def with_results(name, *results):
    """Give a workbook's formulas these saved results, in order."""
    with zipfile.ZipFile(name) as archive:
        parts = {part: archive.read(part).decode() for part in archive.namelist()}
    sheet = parts["xl/worksheets/sheet1.xml"].replace("<v />", "<v></v>").replace("<v/>", "<v></v>")
    for result in results:
        sheet = sheet.replace("<v></v>", f"<v>{result}</v>", 1)
    parts["xl/worksheets/sheet1.xml"] = sheet
    with zipfile.ZipFile(name, "w") as archive:
        for part, text in parts.items():
            archive.writestr(part, text)
    return name


def test_a_bad_cell_is_located_by_the_sheets_row(copies):
    book = workbook(["Title"], [], ["y", "p", "note"], [1, 1, "two\nlines"], [], [2, "oops"])
    with pytest.raises(ss.InputError, match=r"book.xlsx, row 2 \(line 6\), column 'p'.*'oops'"):
        error_of(book)
    assert not list(copies.iterdir())


def test_a_remote_file_is_looked_into_after_its_copy_is_gone(tmp_path, copies):
    # A join reads both files to their ends before it uses a row.
    truth = write(f"memory://{tmp_path.name}/gold.csv", '"id","y","g"\n1,1,"DE"\n\n2,2,NA\n')
    model = write(f"memory://{tmp_path.name}/model.csv", "id,p,q\n1,1,1\n\n2,4,oops\n")
    with pytest.raises(ss.InputError, match=r"model.csv, row 2 \(line 4\), column 'q'"):
        error_of(model, truth=truth, on="id", y_pred="q")
    metric = ss.Grouped(ss.MaxError())
    grouped = ss.evaluate(metric, model, truth=truth, on="id", y_true="y", y_pred="p", groups="g")
    assert grouped.keys() == ["DE", None]
    assert not list(copies.iterdir())


def test_merged_cells_name_the_group_of_all_their_rows():
    table = pd.DataFrame({"g": [*"aabbb"], "i": range(5), "y": 0, "p": [1, 3, 4, 5, 9]})
    table.set_index(["g", "i"]).to_excel("book.xlsx", engine="openpyxl")
    assert by_group("book.xlsx") == {"a": 2, "b": 6}


def test_a_merged_cell_reaches_no_other_row_or_column():
    rows = ["g", "y", "p"], ["a", 0, 1], [None, 0, 3], [None, 0, 7]
    book = workbook(*rows, change=lambda sheet: sheet.merge_cells("A2:A3"))
    assert by_group(book) == {"a": 2, None: 7}
    with pytest.raises(ss.InputError, match="'p': missing"):
        error_of(workbook(*rows, change=lambda sheet: sheet.merge_cells("B2:C2")))


def test_formulas_need_their_results():
    rows = ["y", "p"], [1, 2], ["=1-1", "=2+3"]
    for results in ([], [0, 0]):  # As openpyxl and XlsxWriter save them.
        with pytest.raises(ss.InputError, match="Cell A3 has a formula.*no result"):
            error_of(with_results(workbook(*rows), *results))
    assert error_of(with_results(workbook(*rows), 0, 5)) == 3
    assert error_of(workbook(["y", "p", "unread"], [1, 2, "=A2-B2"])) == 1


@pytest.mark.parametrize("note", [None, "a note"])
def test_far_cells_cost_nothing(note, copies):
    def reach_far(sheet):
        sheet["XFD1"] = note
        sheet["XFD1"].font = sheet["A1048576"].font = openpyxl.styles.Font(bold=True)

    from skigen_stream.tables.formats.workbook import Workbook
    from skigen_stream.tables.paths import expand
    from skigen_stream.tables.text_options import TextOptions

    book = workbook(["y", "p"], [1, 3], change=reach_far)
    assert error_of(book) == 2
    opened = Workbook(expand(book)[0], ["y"], TextOptions())
    assert opened.path.stat().st_size < 100
    opened.close()


@pytest.mark.parametrize("iso_dates", [False, True])
def test_a_date_has_one_form_however_it_is_stored(iso_dates):
    rows = [datetime.date(2024, 1, 2), 0, 1], [datetime.datetime(2024, 1, 2), 0, 3]
    book = workbook(
        ["g", "y", "p"], *rows, change=lambda sheet: setattr(sheet.parent, "iso_dates", iso_dates)
    )
    assert by_group(book) == {"2024-01-02 00:00:00": 2}


@pytest.mark.parametrize("megabytes", [3, 9])
@pytest.mark.parametrize("after", ["", "\n", "\n3,3,c\n"])
@pytest.mark.parametrize("piece", ["x" * 100, "x" * 99 + "\n"], ids=["one line", "many lines"])
def test_a_long_row_never_vanishes(megabytes, after, piece):
    cell = piece * (megabytes * 10**4)
    cell = f'"{cell}"' if "\n" in piece else cell
    with pytest.raises(ss.InputError, match="more than 2 MB"):
        error_of(write("rows.csv", f"y,p,note\n1,1,a\n2,9,{cell}{after}"))


def test_a_last_row_of_totals_is_warned_of():
    rows = ["id", "y", "p"], ["a", 1, 2], ["b", 1, 2], ["Total:", 2, 4]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    for name in (write("rows.csv", text), workbook(*rows)):
        with pytest.warns(UserWarning, match="last row starts with 'Total:'"):
            error_of(name)


def test_too_many_columns():
    with pytest.raises(ss.InputError, match="50,001 columns.*50,000"):
        error_of(write("rows.csv", "y,p" + ",x" * 49_999 + "\n1,2" + ",0" * 49_999))


def save_records(records, name):
    if name.endswith(".jsonl"):
        write(name, "\n".join(map(json.dumps, records)))
    elif name.endswith(".json"):
        write(name, json.dumps(records, indent=2))
    else:
        save = pq.write_table if name.endswith(".parquet") else feather.write_feather
        save(pa.Table.from_pylist(records), name)
    return name


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json", "rows.parquet", "rows.arrow"])
def test_nested_fields(name):
    records = [
        {"doc": {"g": "a", "p": 9, "in": {"y/~": 1}}, "doc.p": 2, "p": 4, "y": 0},
        {"doc": {"g": "b", "p": 9, "in": {"y/~": 2}}, "doc.p": 5, "p": 8, "y": 0},
    ]
    save_records(records, name)
    assert error_of(name, y_true="doc.in.y/~") == 4.5
    assert error_of(name, y_true="doc.in.y/~", y_pred="doc.p") == 2
    assert by_group(name, "doc.g") == {"a": 4, "b": 8}
    with pytest.raises(ss.InputError, match="no column 'doc.answer'.*'doc.g'"):
        error_of(name, y_true="doc.answer")
    save_records([*records, {"doc": None, "doc.p": 0, "p": 0, "y": 0}], name)
    with pytest.raises(ss.InputError, match="row 3.*missing"):
        error_of(name, y_true="doc.in.y/~")


@pytest.mark.parametrize("start", ["", "\ufeff", "\n "])
def test_a_json_array_on_one_long_line(start):
    records = [{"y": 0, "p": row % 2, "note": "x" * 100} for row in range(30_000)]
    assert error_of(write("rows.json", start + json.dumps(records))) == 0.5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1, 2]", "Item 1 of its array is not a JSON object"),
        ("[]", "no column 'y'"),
        ('[{"y": 1, "p": 1}, {"y": 1, "p": "x"}]', "row 2, column 'p'"),
        ('[{"y": 1, "p": 1}, {"y": 1, "p"', "malformed"),
        ('[{"y": 1, "p": 1}, {"y": 1, "p": 2}', "malformed"),
        ('[{"y": 1, "p": 1},', "malformed"),
        ('[{"y": 1, "p": 1}]\n[{"y": 1, "p": 2}]', "malformed"),
    ],
)
def test_a_faulty_json_array(text, message):
    with pytest.raises(ss.InputError, match=message):
        error_of(write("rows.json", text))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(save, copies):
    rng = np.random.default_rng(0)
    truth, scores = rng.integers(3, size=140_000), rng.dirichlet([1, 1, 1], 140_000)
    others = {"short": truth[1:], "epoch": 3, "objects": np.array([None])}
    save("rows.npz", y=truth, scores=np.asfortranarray(scores), **others)
    accuracy = ss.evaluate(ss.Accuracy(), "rows.npz", y_true="y", y_pred="scores").compute()
    assert accuracy == pytest.approx(accuracy_score(truth, scores.argmax(1)))
    for name, message in {"short": "shapes", "epoch": r"shape \(\)", "objects": "plain"}.items():
        with pytest.raises(ss.InputError, match=message):
            error_of("rows.npz", y_pred=name)
    with pytest.raises(ss.InputError, match="not an .npz"):
        error_of(write("text.npz", "y,p\n1,1\n"))
    assert not list(copies.iterdir())


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.csv"])
def test_ragged_lists(name):
    queries = [([0, 2, 1], [0.9, 0.5, 0.1]), ([], []), ([1, 0], [0.2, 0.7])]

    def ndcg(rows, metric=None):
        table = pd.DataFrame(rows, columns=["y", "s"])
        write(
            name, table.to_csv() if "csv" in name else table.to_json(orient="records", lines=True)
        )
        return ss.evaluate(metric or ss.Ndcg(5), name, y_true="y", y_score="s").compute()

    values = [ndcg_score([truth], [scores]) if truth else 0 for truth, scores in queries]
    assert ndcg(queries) == pytest.approx(np.mean(values))
    assert ndcg([(2, [3, 2, 1]), (0, [2, 1])], ss.MeanReciprocalRank(5)) == pytest.approx(2 / 3)
    for bad in (([1], [0.1, 0.2]), ([1, 0], [0.1, "x"]), ([1], 0.5), ([1], None), ([-1], [0.5])):
        with pytest.raises(ss.InputError, match="row 4"):
            ndcg([*queries, bad])


WAIT_IN_A_JOIN = """
import os, signal, sys, skigen_stream as ss

def predictions():
    yield {"id": [1], "p": [1]}
    print(len(os.listdir(os.environ["TMPDIR"])), flush=True)
    signal.raise_signal(signal.SIGTERM)

ss.evaluate(ss.MaxError(), predictions(), truth="-", on="id", y_true="y", y_pred="p")
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal.")
def test_sigterm_leaves_no_copy(copies):
    ended = subprocess.run(
        [sys.executable, "-c", WAIT_IN_A_JOIN],
        input=b"id,y\n1,1\n",
        env=os.environ | {"TMPDIR": str(copies)},
        capture_output=True,
        check=False,
    )
    assert (ended.returncode, int(ended.stdout)) == (-signal.SIGTERM, 2)
    assert not list(copies.iterdir())


@pytest.mark.parametrize("handler", [signal.SIG_DFL, lambda number, frame: None])
def test_a_programs_own_handling_of_sigterm_stays(handler):
    before = signal.signal(signal.SIGTERM, handler)
    try:
        assert error_of({"y": [1], "p": [2]}) == 1
        assert signal.getsignal(signal.SIGTERM) == handler
    finally:
        signal.signal(signal.SIGTERM, before)
