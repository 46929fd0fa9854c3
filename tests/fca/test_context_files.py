import concepts
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pellucid.errors import InputError
from pellucid.fca import Context, Lattice, read_context, write_context

CONTEXT = Context.of([[1, 0, 1], [0, 0, 0]], ["case 1", "007"], ["größe ≥ 2", "a, b", "=SUM(1)"])
PLAIN = Context.of([[1, 0], [0, 1]], ["p", "q"], ["a", "b"])
seeded = settings(derandomize=True, deadline=None, max_examples=120, database=None)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contexts")

    def read(name, content):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_context(folder / name)

    return read


@pytest.mark.parametrize("name", ["c.cxt", "c.csv", "c.tsv"])
@pytest.mark.parametrize(
    "context",
    [
        CONTEXT,
        Context.of([[1, 0], [1, 1]], ["0", "1"], ["0", "1"]),
        Context.of([[1]], [""], ["x"]),
        Context.of([[1], [0]], ["a;b;c;d;e", "f;g;h;i;j"], ["k"]),
        Context.of(np.zeros((2, 0))),
        Context.of(np.zeros((0, 2))),
    ],
)
def test_what_is_written_is_read(tmp_path, name, context):
    write_context(context, tmp_path / name)
    assert read_context(tmp_path / name) == context


@pytest.mark.parametrize("form", ["cxt", "csv"])
def test_files_of_the_concepts_package_are_read(tmp_path, form):
    CONTEXT.to_concepts().tofile(tmp_path / f"c.{form}", frmat=form, encoding="utf-8")
    assert read_context(tmp_path / f"c.{form}") == CONTEXT


def test_the_concepts_package_reads_our_cxt(tmp_path):
    write_context(CONTEXT, tmp_path / "c.cxt")
    assert Context.of(concepts.Context.fromfile(tmp_path / "c.cxt", encoding="utf-8")) == CONTEXT


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.cxt", "B\r\nA title\r\n2\r\n2\r\n\r\np\r\nq\r\na\r\nb\r\nx.\r\n.X  \r\n\r\n"),
        ("c.cxt", "B\n2\n2\np\nq\na\nb\nX.\n.X"),
        ("c.CXT", "\ufeffB\n2024\n2\n2\n\np\nq\n\na\nb\n\nX.\n.X\n"),
        ("c.csv", "\ufeff;a;b\r\np;X;\r\nq;;X\r\n;;\r\n"),
        ("c.csv", "sample, a, b,\n\np, TRUE, FALSE,\nq, no, yes,\n"),
        ("c.csv", "a,b,case\n1,0,p\n0,1,q\n"),
        ("c.csv", "sep=;\ncase;a;b\np;1;0\nq;0;1\n"),
        ("c.tsv", "id\ta\tb\rp\t1.0\t0.0\rq\t0\t1\r".encode("utf-16")),
    ],
)
def test_files_as_people_save_them(read, name, content):
    assert read(name, content) == PLAIN


def test_a_table_of_marks_alone_keeps_its_first_column_and_its_blank_rows(read):
    assert read("c.csv", "a,b\nX,\n,\n") == Context.of([[1, 0], [0, 0]], attributes=["a", "b"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.cxt", "p,q\n", "does not begin as a .cxt"),
        ("c.cxt", "B\n\n2\n2\n\np\nq\na\nb\nX.\n", "take 6 lines .* has 5"),
        ("c.cxt", "B\n\n1\n2\n\np\na\nb\nX?\n", r"Line 9 of c.cxt is 'X\?'"),
        ("c.csv", "", "is empty"),
        ("c.csv", "case,a\np,2\n", "Line 2 of c.csv has '2' under 'a'"),
        ("c.csv", "a,b\n1,0\n0,1\n?,1\n", r"Line 4 of c.csv has '\?' under 'a'"),
        ("c.csv", "case,a,b\np,1\n", "Line 2 of c.csv has 2 cells"),
        ("c.csv", "p,1,0,1\nq,0,0,1\n", "names no attributes"),
        ("c.xlsx", "", "Use a .cxt, .csv or .tsv"),
    ],
)
def test_a_refusal_names_the_cause(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="cannot be read"):
        read_context(tmp_path / "none.cxt")


@pytest.mark.parametrize(
    ("name", "sample"),
    [("c.cxt", b"B\n\n2\n2\n\np\nq\na\nb\nX.\n.X\n"), ("c.csv", b'case,a,b\np,1,0\n"q",0,1\n')],
)
@seeded
@given(data=st.data())
def test_any_content_gives_a_lattice_or_our_error(read, name, sample, data):
    pieces = st.sampled_from([b"\n", b",", b";", b'"', b"X", b"0", b"9", b" ", b""]) | st.binary(max_size=30)
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(sample)))
        sample = sample[:start] + data.draw(pieces) + sample[start + data.draw(st.integers(0, 40)) // 8 :]
    try:
        context = read(name, sample)
    except InputError as error:
        assert name in str(error)
    else:
        assert Lattice.from_context(context).supports[0] == len(context.objects)
