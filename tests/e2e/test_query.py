"""query: parameters, the list of ready-made queries, and the advice on unknown names."""

import re

import pytest
from conftest import ROOT


@pytest.fixture(scope="module")
def query(ptxstat, tmp_path_factory):
    folder = tmp_path_factory.mktemp("query")
    (folder / "a.ptx").write_text(".version 8.5\n.target sm_90\n.entry a() { ret; }\n.entry b() { ret; }\n")
    ptxstat("index", folder / "a.ptx", "--db", folder / "db")

    def run(sql, *parameters, status=0, **options):
        arguments = ["query", "--db", folder / "db", *(f"--param={p}" for p in parameters), sql]
        if status:
            return ptxstat(*arguments, status=status, **options).stderr
        return ptxstat.json(*arguments, **options)

    run.database = folder / "db"
    return run


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("12", 12),
        ("-0.5", -0.5),
        ("007", "007"),
        ("12e4", "12e4"),
        ("'1.10'", "1.10"),
        ("", ""),
        ("a=b", "a=b"),
        ("x'; DROP VIEW functions; --", "x'; DROP VIEW functions; --"),
    ],
)
def test_a_parameter_is_bound(query, text, value):
    assert query("SELECT :x AS a, $x AS b", f"x={text}") == [{"a": value, "b": value}]


def test_declared_parameters_have_defaults_and_types(query):
    sql = "\ufeff-- Title\r\n-- :n=3 A number\r\n-- :t=NULL Text\r\n-- :old The label\r\n"
    sql += "SELECT :n n, :t t, :old o"
    assert query("-", "old=1.10", input=sql) == [{"n": 3, "t": None, "o": "1.10"}]
    assert query("-", "old=", ":n=4", "t=5", input=sql) == [{"n": 4, "t": "5", "o": ""}]
    assert "'old' needs a value: The label" in query("-", input=sql, status=2)
    assert "'n' takes a number, not 'many'" in query("-", "old=a", "n=many", input=sql, status=2)


def test_a_ready_made_query_takes_parameters(query):
    assert len(query("pressure")) == 2
    assert len(query("pressure", "top=1")) == 1
    assert query("pressure", "target=sm_80") == []


@pytest.mark.parametrize(
    ("sql", "parameters", "message"),
    [
        ("SELECT :x", [], "the parameter 'x' needs a value"),
        ("SELECT ?", [], "the parameter '1' needs a value"),
        ("SELECT 1", ["x=1"], "no parameter 'x'; it takes none"),
        ("SELECT :x", ["x"], "--param takes NAME=VALUE"),
        ("pressure", ["traget=1"], "did you mean 'target'?"),
        ("SELECT f.live_peek FROM functions f", [], "f.live_peek; did you mean 'live_peak'"),
        ("SELECT spill FROM functions", [], "'spill_store_bytes'"),
        ("SELECT mnemonic FROM functions", [], "it is a column of module_opcodes and opcodes"),
        ("SELECT zzz FROM blocks", [], "PRAGMA table_info"),
        ("SELECT * FROM fuctions", [], "did you mean 'functions'?"),
        ("SELECT * FROM zzz", [], "the views are accesses, blocks"),
    ],
)
def test_a_mistake_is_explained(query, sql, parameters, message):
    assert message in query(sql, *parameters, status=2)


def test_decimal_points_are_aligned(ptxstat, query):
    sql = "SELECT 12.5 AS x UNION ALL VALUES (0.25), (NULL), (100.0)"
    lines = ptxstat("query", "--db", query.database, sql).stdout.splitlines()
    assert lines == ["     x", " 12.50", "  0.25", "     -", "100.00"]


def test_the_list_gives_parameters_and_show_gives_the_sql(ptxstat):
    listed = {entry["name"]: entry for entry in ptxstat.json("query", "--list")}
    files = {path.stem: path.read_text() for path in (ROOT / "schema/queries").glob("*.sql")}
    assert {name: entry["sql"] for name, entry in listed.items()} == files
    top = {"name": "top", "help": "How many rows to show", "default": "25", "required": False}
    assert top in listed["pressure"]["parameters"]
    assert "[top=25]" in ptxstat("query", "--list").stdout
    assert ptxstat("query", "--show", "pressure").stdout == files["pressure"]


def test_the_help_names_every_view(ptxstat, query):
    words = set(re.findall(r"\w+", ptxstat("help", "query").stdout.split("The views are")[1].split(".")[0]))
    assert words - {"and"} == {
        row["name"] for row in query("SELECT name FROM sqlite_schema WHERE type = 'view'")
    }
