import json

import pytest

import skigen_stream as ss

pytest.importorskip("duckdb")


@pytest.fixture
def read(tmp_path):
    def evaluate(text, metric=None, name="rows.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        columns = {"y_true": "true y", "y_pred": "p"} | options
        return ss.evaluate(metric or ss.MeanAbsoluteError(), tmp_path / name, **columns)

    return evaluate


@pytest.mark.parametrize(
    "text",
    [
        "true y,p\n1,1.5\n2,1002.5",
        "true y;p\n1;1,5\n2;1002,5\n",
        "true y;p\n1;1.5\n2;1002.5\n",
        "true y;p\n1;1,500\n2;1.002,5\n",
        "true y\tp\n1\t1,5\n2\t1002,5\n",
        "true y|p\n1|15e-1\n+2|1.0025E3\n",
        'true y,p\n1,"1,5"\n2,"1002,5"\n',
        'true y,p\n1,1.5\n2,"1,002.5"\n',
        "\ufefftrue y,p\r\n1,1.5\r\n2,1002.5\r\n",
        "true y,p\r1,1.5\r2,1002.5\r",
        "true y,p\r\n1,1.5\n2,1002.5\r\n",
        "\n\ntrue y,p\n\n1,1.5\n,\n   \n2,1002.5\n\n",
        'Results, "final; p\n\nsep=;\ntrue y;p\n1;1,5\n2;1002,5\n',
        " TRUE_Y , P \n 1 , 1.5\n2\u00a0,1002.5 \n",
        ",true y,p\n0,1,1.5\n1,2,1002.5\n",
        '"","true y","p","note"\n"1",TRUE,1.5,NA\n"2",2,1002.5,"two\nlines, ""quoted"""\n',
        "true y,p\n1,1.5,\n2,1002.5,\n",
        "true y,p\n1,1.5\ntrue y,p\n2,1002.5\n",
        "\ufefftrue y,p\n1,1.5\n\ufefftrue y,p\n2,1002.5\n",
        '"A title\nof two lines",\ntrue y,p\n1,1.5\n2,1002.5\n',
        '"A title\nof three\nlines"\n\ntrue y,p\n1,1.5\n2,1002.5\n',
        'true y,p,"a wrapped\nname"\n1,1.5,a\n2,1002.5,b\n',
        '"true\ny",p\n1,1.5\n2,1002.5\n',
    ],
)
def test_the_clean_files_result(read, text):
    metric = read(text)
    assert (metric.compute(), metric.n_samples) == (500.5, 2)


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"true y": 1, "p": 1.5}\r\n\r\n{"p": 1002.5, "true y": 2}',
        '{"True Y": true, "p": "1.5", "more": {"p": 0}}\n{"True Y": 2.0, "p": 1002.5}\n',
    ],
)
def test_json_lines(read, text):
    assert read(text, name="rows.jsonl").compute() == 500.5


@pytest.mark.parametrize(
    "text",
    [
        "true y,p\n1,1.0\n0,1.0\n",
        "true y;p\n1;1,0\n0;1,0\n",
        "true y,p\nTrue,1\nFALSE,true\n",
        'true y,p\ncat, cat\ndog , "cat"\n',
        "true y,p\nNone,None\nmild,None\n",
        "true y,p\ncaf\u00e9,cafe\u0301\ntea,caf\u00e9\n",
        "true y,p\n9007199254740993,9007199254740993\n9007199254740993,9007199254740992\n",
        '"true y","p"\n"a","a"\nNA,"b"\n"b","a"\n,"a"\n',
    ],
)
def test_labels(read, text):
    assert read(text, ss.Accuracy(nan_policy="omit")).compute() == 0.5


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
def test_a_column_whose_type_changes_late(read, name):
    head, row = ("true y,p\n", "1,%s\n") if name == "rows.csv" else ("", '{"true y": 1, "p": %s}\n')
    text = head + (row % 1) * 200_000 + row % 0.4
    assert read(text, ss.MaxError(), name).compute() == 0.6
    with pytest.raises(
        ss.InputError, match=r"row 200001 \(line 20000[12]\), column 'p': fractional"
    ):
        read(text, ss.Accuracy(), name)


def test_line_endings_that_change_late(read):
    assert read("true y,p\r\n" + "1,1\r\n" * 2_000_000 + "1,2\n1,3\n").n_samples == 2_000_002


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("title\ntrue y,q,r\n1,2,3\n", "no column 'p'. The columns are 'true y', 'q', 'r'"),
        ("Title\ntrue y,p\n1,1\n\n2,oops\n", r"rows.csv, row 2 \(line 5\), column 'p'.*'oops'"),
        ("true y,p\n1,45%\n", "'45%'"),
        ("true y,p\n1,1\nNA,1\n", r"row 2 .*'true y': missing values \('NA'\).*omit"),
        ("true y,p,note\n,,kept\n", "row 1 .*missing"),
        ("true y,p\n1,1\n2,0,5\n", r"row 2 \(line 3\) does not have the header's 2 cells"),
        ("true y,p,note\n1,1,a\n2,2\n", "row 2 .*3 cells"),
        ('true y,p\n1,1\n"2,2\n3,3\n', "unterminated quote.*Line: 3"),
        ("true y,p,note\n" + '1,1,"a\nb"\n' * 3 + '"2,2,c\n3,3,d\n', "quote"),
        ("true y,p\n1,1\n2,2,2,2,2\n", "(?i)line.? 3"),
        ('"true y","p"\n"1",1,1\n', "row.names=FALSE"),
        ("true y\tp\n1\t1,234\n", "'1,234'.*decimal="),
        ("true y;p\n1;1.234\n", "'1.234'.*decimal="),
        ("true y;p\n0,5;1,5\n1;1.234\n", "'1.234'.*decimal="),
        ("true y,p,é\n1,1,a\n".encode("cp1252"), "encoding="),
        (("true y,p\n" + "1,1\n" * 9000 + "1,é\n").encode("cp1252"), "encoding="),
        ("true y,p\n1,1\n".encode("utf-16-le"), "encoding="),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, text, message):
    with pytest.raises(ss.InputError, match=message):
        read(text)


def test_options_settle_what_is_ambiguous(read):
    assert read("true y;p\n0;1.234\n", decimal=",").compute() == 1234
    assert read("true y;p\n0;1.234\n", decimal=".").compute() == 1.234
    assert read("true y:p\n0:2\n", delimiter=":").compute() == 2
    for encoding in ("cp1252", "utf-16"):
        assert read("true y,p,€\n0,2,é\n".encode(encoding), encoding=encoding).compute() == 2


def test_a_stray_label_is_not_silently_a_class(read):
    text = "true y,p\n1,1\n0,0\n1,?\n"
    with pytest.raises(ss.InputError, match=r"row 3 .*'p'.*'\?'.*text_labels=True"):
        read(text, ss.Accuracy())
    assert read(text, ss.ConfusionMatrix(), text_labels=True).classes == ["0", "1", "?"]
    with pytest.raises(ss.InputError, match=r"row 3 .*'true y' has '2'.*two classes"):
        read("true y,p\n1,1\n0,0\n2,0\n1,1\n", ss.F1Score())
    with pytest.warns(UserWarning, match="'cat' and 'Cat'"):
        read("true y,p\ncat,Cat\n", ss.Accuracy())


def test_group_keys_lose_nothing(read):
    keys = ["7", "7.0", "007", "1.1", "1.10", "NA", "", "True"]
    grouped = read(
        "true y,p,g\n" + "".join(f"0,1,{key}\n" for key in keys),
        ss.Grouped(ss.MaxError()),
        groups="g",
    )
    assert grouped.keys() == [True, 1.1, 7, "007", "1.10", "NA", None]


def test_column_names_stay_text(read):
    name = "p'\"); DROP TABLE x; --/~$"
    assert read("true y\t" + name + "\n1\t3\n", y_pred=name).compute() == 2
    assert read(json.dumps({"true y": 1, name: 3}), name="rows.jsonl", y_pred=name).compute() == 2


def test_other_kinds_of_quoting(read):
    from_spark = 'true y,note,p\n0,"a \\"b\\", c",1\n0,d,3\n'
    with pytest.raises(ss.InputError, match='quoting="backslash"'):
        read(from_spark)
    assert read(from_spark, quoting="backslash").compute() == 2
    unquoted = 'true y\tnote\tp\n0\t"a\t1\n0\tb"\t3\n'
    with pytest.warns(UserWarning, match='quoting="none"'):
        read(unquoted)
    assert read(unquoted, quoting="none").compute() == 2


@pytest.mark.parametrize(("cell", "key"), [("NA", None), ('"NA"', "NA")])
def test_r_quotes_the_na_that_is_a_place(read, cell, key):
    text = f'"true y","p","g"\n0,1,"DE"\n0,1,{cell}\n'
    assert read(text, ss.Grouped(ss.MaxError()), groups="g").keys() == ["DE", key]


def test_missing_labels_stay_missing_among_text_labels(read):
    metric = ss.ConfusionMatrix(nan_policy="omit")
    assert read("true y,p\n1,?\nNA,1\n", metric, text_labels=True).classes == ["1", "?"]


@pytest.mark.parametrize(("suffix", "codec"), [("gz", "gzip"), ("zst", "zstd")])
@pytest.mark.parametrize("file_format", ["csv", "jsonl"])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.8, 0.999])
def test_a_compressed_file_that_was_cut_short(read, file_format, suffix, codec, share):
    head, row = (
        ("true y,p\n", "1,%d\n") if file_format == "csv" else ("", '{"true y": 1, "p": %d}\n')
    )
    text = head + "".join(row % (n * n) for n in range(100_000))
    whole = pytest.importorskip("pyarrow").compress(text.encode(), codec, asbytes=True)
    with pytest.raises(ss.InputError, match="cannot be read|malformed"):
        read(whole[: int(len(whole) * share)], name=f"rows.{file_format}.{suffix}")
