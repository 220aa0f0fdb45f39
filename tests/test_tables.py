import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verify import InputError, LimitError
from verify.files.layout import Layout
from verify.files.tables import Table, TableReader
from verify.kernel.numbers import exact
from verify.offpolicy.columns import Columns
from verify.transport.doubts import refuse_doubts

MATRIX = [[0.5, -1.25], [2, 0.75], [3, 4]]
COLUMN = [[0.5], [-1.25], [2]]


def read_matrix(source, shapes=(), **options):
    table = TableReader(layout := Layout(**options), shapes).read(source)
    if not shapes:
        refuse_doubts(table, Table([]), layout, image=False)
    return table.entries.tolist()


def matrix(source, shapes=(), **options):
    return [[float(exact(cell)) for cell in row] for row in read_matrix(source, shapes, **options)]


def columns(source, names=("a", "b"), **options):
    return np.transpose(Columns(source, names, Layout(**options)).read(names)).tolist()


WITH_HEADER = {
    "plain": "a,b\n0.5,-1.25\n2,0.75\n3,4\n",
    "capitals and spaces": " A , B \n0.5, -1.25\n2 , 0.75\n3, 4",
    "semicolons": "a;b\n0,5;-1,25\n2;0,75\n3;4\n",
    "tabs": "a\tb\n0,5\t-1,25\n2\t0,75\n3\t4\n",
    "quoted decimal commas": 'a,b\n"0,5","-1,25"\n2,"0,75"\n3,4\n',
    "declared": "sep=:\na:b\n0.5:-1.25\n2:0.75\n3:4\n",
    "aligned": "   a      b\n 0.5  -1.25\n   2   0.75\n   3      4\n",
    "aligned decimal commas": "a b\n0,5 -1,25\n2 0,75\n3 4\n",
    "aligned by tabs": "a\t\tb\n0.5\t-1.25\n2\t\t0.75\n3\t\t4\n",
    "markdown": "| a | b |\n|---|--:|\n| 0.5 | -1.25 |\n| 2 | 0.75 |\n| 3 | 4 |\n",
    "fenced": "```csv\na,b\n0.5,-1.25\n2,0.75\n3,4\n```\n",
    "title": "Run 7; March, draft | v2\n\na,b\n0.5,-1.25\n2,0.75\n3,4\n",
    "footer": "a,b\n0.5,-1.25\n2,0.75\n3,4\n\nSource: ward 3; exported 2024-03-01\n",
    "totals": "a,b\n0.5,-1.25\n2,0.75\n3,4\nTotal,3.5\n",
    "blank rows": "\na,b\n0.5,-1.25\n,\n\n2,0.75\n3,4\n,\n",
    "trailing separators": "a,b,\n0.5,-1.25,\n2,0.75,\n3,4,\n",
    "left margin": ",a,b\n,0.5,-1.25\n,2,0.75\n,3,4\n",
    "pandas index": ",a,b\n0,0.5,-1.25\n1,2.0,0.75\n2,3.0,4.0\n",
    "savetxt": "# a b\n5.0e-01 -1.25e+00\n2.0e+00 7.5e-01\n3.0e+00 4.0e+00\n",
    "comment": "a,b\n0.5,-1.25\n# 9,9\n2,0.75\n3,4\n",
    "typeset minus and fractions": "a,b\n1/2,\u22121.25\n2,3/4\n3,4\n",
    "labels with digits": "name\ta\tb\nsite 70\t0.5\t-1.25\nsite 15\t2\t0.75\nsite 32\t3\t4\n",
    "units": "a,b\nmg,days\n0.5,-1.25\n2,0.75\n3,4\n",
}


@pytest.mark.parametrize("name", WITH_HEADER)
def test_both_readers_see_the_same_numbers_in_any_layout(name):
    assert matrix(WITH_HEADER[name]) == MATRIX
    assert columns(WITH_HEADER[name]) == MATRIX


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (",0,1\n0,0.5,-1.25\n1,2.0,0.75\n2,3.0,4.0\n", MATRIX),
        ("Plan for March, run, 7\n0.5,-1.25\n2,0.75\n3,4\nrows: 3\n", MATRIX),
        (",0\n0,0.5\n1,-1.25\n2,2.0\n", COLUMN),
        ("0,5\n-1,25\n2\n", COLUMN),
        ("value\n0,5\n-1,25\n2\n", COLUMN),
        ('"0,5"\n"-1,25"\n2\n', COLUMN),
        ("Values of run 7\n0.5\n-1.25\n2\n", COLUMN),
        ("Run 7\nvalue\n0,5\n-1,25\n2\n", COLUMN),
        ("0,05\n1,5\n", [[0.05], [1.5]]),
        ("sep=;\n0,5\n1,5\n", [[0.5], [1.5]]),
        ("x,y\n0,5\n1,5\n", [[0, 5], [1, 5]]),
        ("100 200 300\n", [[100, 200, 300]]),
        ("1,234,567\n", [[1, 234, 567]]),
        ("7", [[7]]),
        ("1.234,2.5\n", [[1.234, 2.5]]),
        ('"1,234",0.5\n', [[1234, 0.5]]),
        ("1,234;0,5\n", [[1.234, 0.5]]),
        ("1.234;0.5\n", [[1.234, 0.5]]),
        ("1.234;1.234,5;1,234\n", [[1234, 1234.5, 1.234]]),
        ("1,234;1,234,567.5;1.234\n", [[1234, 1234567.5, 1.234]]),
        ("1\u00a0234,5;1'000;12 345\n", [[1234.5, 1000, 12345]]),
        ("1,5e-3;2\n", [[0.0015, 2]]),
    ],
)
def test_matrix(source, expected):
    assert matrix(source) == expected


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no rows"),
        ("a,b\n", "no rows"),
        ("1,234;5\n", "line 1, column 1.*ambiguous"),
        ("5;1.234\n", "line 1, column 2.*ambiguous"),
        ("0,5;1.234\n", "ambiguous"),
        ("value\n1,5\n2,5\n", "--decimal"),
        ("0,1,2\n0.5,0.25,0.25\n", "header"),
        ("x y\n0 1.5 2\n1 2.5 3\n", "index"),
        (",1\n2,3\n", "--header"),
        ('x\n1.5\n""\n2.5\n', "line 3.*empty"),
        ("NA\n1\n2\n", "line 1"),
        ("#N/A\n1\n2\n", "line 1"),
        ("#DIV/0!,1\n1,2\n", "line 1"),
        ("1.5%\n1\n2\n", "line 1"),
        ("O.2,1\n1,2.5\n", "line 1"),
        ("name,a,b\np,,\nq,1,2\nr,3,4\n", "line 2"),
        ("name,a,b\np,1,2\nq,3,4\nr,,\n", "line 4"),
        ("p,1,2\n3,4\n5,6\n", "line 1"),
        ("a,b,kind\n7,2,red\n3,4,blue\n", "line 2, column 3.*--columns"),
        ("a,b\n7,2 cm\n3,4 cm\n", "line 2"),
        ("red,1,2\n#ff0000,3,4\n", "line 2 is ambiguous"),
        ("oops,1\n1,2.5\n3,4\n", "line 1"),
        ("1\n2\noops\n", "line 3"),
        ("1\n2\n-\n", "line 3"),
        ("1,2,3\n4,,6\n", "line 2, column 2.*empty"),
        ("1\t2\t3\n4\t\t6\n", "line 2, column 2.*empty"),
        ("1,2,3\n4,5\n", "line 2 has 2"),
        ("1,2,3\n4,5,6\nPart two\n7,8,9\n", "line 3"),
        ('1,2\n"3,4\n5,6\n', "line 2.*quotation"),
    ],
)
def test_a_doubtful_matrix_is_refused_with_its_place(source, message):
    with pytest.raises(InputError, match=message):
        read_matrix(source)


# A table, and the numbers that it holds under each of two settings of the option that its refusal names.
@pytest.mark.parametrize(
    ("source", "option", "readings"),
    [
        ("0\n3\n5\n", "header", {True: [[3], [5]], False: [[0], [3], [5]]}),
        ("Run 7\n\n0,1\n3,4\n", "header", {True: [[3, 4]], False: [[0, 1], [3, 4]]}),
        ("# mine\n0\n3\n", "header", {True: [[3]], False: [[0], [3]]}),
        ("2020\n0.5\n1.0\n", "header", {True: [[0.5], [1]], False: [[2020], [0.5], [1]]}),
        ("a,0\nb,4\n", "header", {True: [[4]], False: [[0], [4]]}),
        ("point,a\n0,7\n1,5\n", "index", {True: [[7], [5]], False: [[0, 7], [1, 5]]}),
        ('"a" "b"\n"4" 7 8\n"9" 5 6\n', "index", {True: [[7, 8], [5, 6]], False: [[4, 7, 8], [9, 5, 6]]}),
        ("1,7\n2,5\n", "index", {True: [[7], [5]], False: [[1, 7], [2, 5]]}),
        (",a\n0.5,7\n1.5,5\n", "index", {True: [[7], [5]], False: [[0.5, 7], [1.5, 5]]}),
        ("3.5meters,7\n4.5meters,5\n", "index", {True: [[7], [5]]}),
        ("p,1,2\nq,3,6\nmean,2,4\n", "totals", {True: [[1, 2], [3, 6]], False: [[1, 2], [3, 6], [2, 4]]}),
        ("p,1\nq,3\ntotal,9\n", "totals", {True: [[1], [3]], False: [[1], [3], [9]]}),
        ("value\n3,0\n2,5\n", "decimal", {",": [[3], [2.5]], ".": [[3, 0], [2, 5]]}),
        ("-2\n3,5\n4,5\n", "decimal", {",": [[-2], [3.5], [4.5]]}),
        ("site 1,4\nlot 2,5\n", "separator", {"comma": [[4], [5]], "space": [[1.4], [2.5]]}),
        ("7;1.234\n", "decimal", {",": [[7, 1234]], ".": [[7, 1.234]]}),
        ("7\t1,234\n", "decimal", {",": [[7, 1.234]], ".": [[7, 1234]]}),
    ],
)
def test_two_readings_are_refused_until_an_option_decides(source, option, readings):
    with pytest.raises(InputError, match=f"ambiguous; give --{option} "):
        matrix(source)
    assert {value: matrix(source, **{option: value}) for value in readings} == readings


def test_the_shape_of_the_question_decides_where_only_one_reading_fits():
    source = "0,1\n0,5\n1,7\n"
    assert matrix(source, {(3, 2)}) == [[0, 1], [0, 5], [1, 7]]
    assert matrix(source, {(2, 2)}) == [[0, 5], [1, 7]]
    assert matrix(source, {(2, 1)}) == [[5], [7]]
    with pytest.raises(InputError, match="--header"):
        matrix(source, {(3, 2), (2, 2)})
    assert matrix("4,1\n0,5\n1,7\n", {(2, 2)}) == [[4, 1], [0, 5], [1, 7]]  # no row is dropped just to fit


def test_columns_are_chosen_by_name_or_number():
    source = "kind,B,note,a\n1,-1.25,x,0.5\n1,0.75,,2\n2,4,y,3\n"
    assert matrix(source, columns=["a", "b"]) == matrix(source, columns=["4", "2"]) == MATRIX
    for chosen in (["c"], ["a", "4"], ["5"]):
        with pytest.raises(InputError, match="--columns"):
            matrix(source, columns=chosen)


def test_a_table_that_is_said_to_have_a_header_loses_no_row_if_it_shows_one():
    assert (
        matrix("a,b\n7,4\n5,9\n", header=True) == matrix("a,b\n\n7,4\n5,9\n", header=True) == [[7, 4], [5, 9]]
    )


def test_a_last_column_is_data_whatever_its_name():
    assert matrix(",a,Total\np,1,1\nq,3,3\n") == [[1, 1], [3, 3]]


def test_a_row_of_a_log_is_a_total_only_if_it_adds_up_or_the_user_says_so():
    source = "arm,a,b\nlow,1,2\nhigh,3,4\naverage,5,6\n"
    with pytest.raises(InputError, match=r"line 4.*--totals"):
        columns(source)
    assert (len(columns(source, totals=True)), len(columns(source, totals=False))) == (2, 3)


def test_exact_spellings_survive():
    assert read_matrix("0,10000000000000000001;1e-400\n") == [["0.10000000000000000001", "1e-400"]]


@pytest.mark.parametrize(
    "source",
    [
        'b,note,a\n-1.25,"x, ""y""\nz",0.5\n0.75,,2\n4,1;2;3,3\n',
        '"a" "b"\n"1" 0.5 -1.25\n"2" 2 0.75\n"3" 3 4\n',
        "a,b\n0.5,-1.25\na,b\n2,0.75\n3,4\n",
        "a,b\n-,mg\n0.5,-1.25\n2,0.75\n3,4\n",
        "a,b,note\n0.5,-1.25\n2,0.75,late\n3,4\n",
        "a,b\n0.5,-1.25,\n2,0.75,\n3,4,\n",
        "date;a;b\n01.02.2024;0,5;-1,25\n02.02.2024;2;0,75\n03.02.2024;3;4\n",
        "id,a,b\np,0.5,-1.25\nq,2,0.75\nr,3,4\nTotal,5.5,3.5\n",
        "id,a,b\n#1,0.5,-1.25\n#2,2,0.75\n#3,3,4\n",
    ],
)
def test_columns(source):
    assert columns(source) == MATRIX


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a,c\n1,2\n", "'b'; found 'a', 'c'"),
        ("id,a,b\n#1f,1,2\n#ff,3,4\n", "line 3 is ambiguous"),
        ("a,b,b\n1,2,3\n", "2 columns"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,\n", "line 3, column 'b'.*empty"),
        ("a,b\n1,2\nNA,NA\n", "line 3, column 'a'"),
        ("a,b\n1,2\n3,nan\n", "line 3, column 'b'"),
        ("a,b\n1,2\n3,1_0\n", "line 3, column 'b'"),
        ("a,b\n1,2\n3,1e999\n", "limit"),
        ("a,b\n0,5,1,5\n", "line 2 has 4 cells"),
        ("a,b,note\n1,2,\n1,500,2,\n", "line 3 has 4 cells"),
        ("a,b,age\n1,2,30\n1,40\n", "line 3 has 2 cells"),
        ("a b c\n1 2 x\n1 3\n", "line 3 has 2 cells"),
        ("a;b\n1;2\n1,234;2\n", "line 3, column 'a'.*ambiguous"),
        ("id,a,b\np,1,2\nSubtotal,1,2\nq,3,4\n", "line 3.*totals"),
        ('a,b,note\n1,2,"late\n3,4,\n5,6,"early"\n', "quotation"),
    ],
)
def test_doubtful_columns_are_refused_with_their_place(source, message):
    with pytest.raises(InputError, match=message):
        columns(source)


def test_skipped_rows_are_reported():
    layout = Layout()
    table = Columns("Trial\na,b\n1,2\nSecond site\n3,4\nTotal,6\n", ["a", "b"], layout)
    assert table.read(["b"])[0].tolist() == [2, 4]
    assert (list(table.lines), layout.notes) == ([3, 5], ["Not taken as data: lines 1, 4, 6."])
    layout = Layout("t.csv")
    TableReader(layout).read("Trial\n,a,b\n0,1,2\n# 9,9,9\n1,3,4\n")
    assert layout.notes == [
        "Not taken as data in t.csv: lines 1, 2, 4.",
        "Not taken as data in t.csv: column 1.",
    ]


def test_an_error_far_down_a_long_file_names_its_line():
    with pytest.raises(InputError, match="line 60002, column 'b'"):
        columns("a;b\n" + "0,25;1,5\n" * 60_000 + "1;x\n")


def test_a_huge_cell_is_past_a_limit():
    with pytest.raises(LimitError, match="limit"):
        read_matrix("1" * 300_000)


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9) | st.integers(-9999, 9999)] * 2), min_size=1, max_size=6),
    st.sampled_from(",;\t| "),
    st.sampled_from(".,"),
    st.sampled_from(["", "Study 3, March\n\n"]),
)
def test_what_the_csv_module_writes_is_read_back_or_called_ambiguous(rows, separator, mark, title):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator="\n")
    writer.writerows([["a", "b"], *([repr(x).replace(".", mark) for x in row] for row in rows)])
    for read in (matrix, columns):
        try:
            assert read(title + out.getvalue()) == [list(row) for row in rows]
        except InputError as error:
            assert "ambiguous" in str(error)


@given(st.text('01259,.;\t |"\n-#abe', max_size=30))
def test_any_text_is_read_or_refused_cleanly(source):
    try:
        rows = read_matrix(source)
    except InputError:
        return
    assert len({len(row) for row in rows}) == 1
    assert rows[0]


@pytest.mark.parametrize(("asked", "present"), [("dose+1", "dose-1"), ("dose_0.5", "dose_05")])
def test_a_number_in_a_name_keeps_its_sign_and_its_point(asked, present):
    table = Columns(f"a,{present}\n1,2\n", ["a"], Layout())
    assert (table.find(asked), table.find(present.upper())) == (None, present)
