"""An incomplete database is not a pass, and a released one is read as if it were of today's format."""

import os
import shutil
import signal
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import HEADER, ROOT, heed_interrupts
from test_serve import serving
from test_store import BROKEN, kernel, rows


@pytest.fixture
def archive(tmp_path):
    """Packs twelve kernels, and more text."""

    def pack(more=""):
        with tarfile.open(tmp_path / "many.tar", "w") as packed:
            for number in range(12):
                (tmp_path / "member").write_text(
                    HEADER + kernel(f"k{number}") + (more if number == 11 else "")
                )
                packed.add(tmp_path / "member", f"{number}.ptx")
        return tmp_path / "many.tar"

    return pack


def interrupt(ptxstat, source, database, number):
    """Ends an index at its second input, which is then a plain file."""
    pipe = source.with_name("pipe")
    os.mkfifo(pipe)
    writer = subprocess.Popen(
        [ptxstat.path, "index", "-j1", source, pipe, "--db", database],
        preexec_fn=heed_interrupts,
    )
    with open(pipe, "w"):
        writer.send_signal(number)
    assert writer.wait(60) == -number
    pipe.unlink()
    pipe.write_text(HEADER)
    return source, pipe


def missing_shard(ptxstat, archive, database):
    ptxstat("index", archive(), "--db", database, "--shard=0/2")
    return "shards are missing", [archive(), "--shard=0/1"]


def ctrl_c(ptxstat, archive, database):
    return "was interrupted", interrupt(ptxstat, archive(), database, signal.SIGINT)


def kill(ptxstat, archive, database):
    return "was interrupted", interrupt(ptxstat, archive(), database, signal.SIGKILL)


def stored_error(ptxstat, archive, database):
    ptxstat("index", archive(BROKEN), "--db", database, status=2)
    return "not read whole", [archive()]


def stale_rows(ptxstat, archive, database):
    ptxstat("index", archive(kernel("old")), "--db", database)
    ptxstat("index", archive(), "--db", database, "--kernel=k1")
    return "are stale", [archive()]


@pytest.mark.parametrize("spoil", [missing_shard, ctrl_c, kill, stored_error, stale_rows])
def test_a_gap_fails_the_gate_until_it_is_closed(ptxstat, archive, tmp_path, spoil):
    part, database, baseline = tmp_path / "part.db", tmp_path / "merged.db", tmp_path / "baseline"
    ptxstat("baseline", archive(), "-o", baseline)
    cause, remedy = spoil(ptxstat, archive, part)
    assert cause in ptxstat("merge", part, "--db", database).stderr
    for options in (), ("--kernel=k*",), ("--target=sm_90",):
        for command in (
            ("check", part, "--baseline", baseline),
            ("check", database, "--baseline", baseline, "--update"),
            ("baseline", database, "-o", tmp_path / "written"),
            ("diff", baseline, database),
            ("diff", database, baseline),
            ("lint", database),
        ):
            assert cause in ptxstat(*command, *options, status=2).stderr
        assert cause in ptxstat("report", database, *options, status=None).stderr
    assert cause in ptxstat("query", "--db", database, "summary").stderr
    assert not (tmp_path / "written").exists()

    ptxstat("index", archive(), "--db", database, "--label=other")
    ptxstat("check", f"{database}@other", "--baseline", baseline)
    ptxstat("index", *remedy, "--db", part)
    ptxstat("merge", part, "--db", database)
    for whole in part, f"{database}@":
        ptxstat("check", whole, "--baseline", baseline)


def test_an_interrupted_index_is_made_up_for_only_by_one_as_wide(ptxstat, archive, tmp_path):
    database = tmp_path / "test.db"
    source, pipe = interrupt(ptxstat, archive(), database, signal.SIGKILL)
    assert "was interrupted" in ptxstat("index", source, "--db", database).stderr
    assert "was interrupted" in ptxstat("index", source, pipe, "--db", database, "--kernel=k1").stderr
    pipe.unlink()
    assert "was interrupted" not in ptxstat("index", "--db", database, "--prune").stderr


def test_a_released_database_has_todays_views_and_stays_as_it_is(ptxstat, ptx_file, tmp_path):
    released = shutil.copy(ROOT / "tests/fixtures/released/format-1.db", tmp_path / "released.db")
    upgraded = shutil.copy(released, tmp_path / "upgraded.db")
    before = released.read_bytes()
    ptxstat("index", "--db", upgraded, "--label=unused", "--prune")
    assert rows(upgraded, "PRAGMA integrity_check") == [("ok",)]
    for (view,) in rows(upgraded, "SELECT name FROM sqlite_schema WHERE type = 'view'"):
        old, new = (
            ptxstat.json("query", "--db", each, f"SELECT * FROM {view}") for each in (released, upgraded)
        )
        assert old == new and bool(old) == ("sass_" not in view and view != "verdicts"), view
    ptxstat("baseline", f"{released}@new", "-o", tmp_path / "baseline")
    ptxstat("check", f"{released}@new", "--baseline", tmp_path / "baseline")
    ptxstat("diff", f"{released}@old", f"{released}@new")
    assert "not read whole" in ptxstat("diff", f"{released}@old", f"{released}@odd", status=2).stderr
    assert released.read_bytes() == before


def test_a_released_database_is_served_to_many_at_once(ptxstat, page, tmp_path):
    released = shutil.copy(ROOT / "tests/fixtures/released/format-1.db", tmp_path / "released.db")
    with serving(ptxstat, released) as server, ThreadPoolExecutor(8) as pool:
        ids = server.ids()
        assert len(ids) == len(rows(released, "SELECT id FROM functions"))
        sql = "SELECT stale, wasted_sectors FROM functions LIMIT 1"
        assert all(answer["rows"] == [[0, None]] for answer in pool.map(server.query, [sql] * 32))
        assert all(pool.map(lambda each: server.get("kernel", id=each), ids))


def test_a_database_is_assembled_with_the_options_of_its_fatbin(ptxstat, tool, tmp_path):
    fatbin, source = tmp_path / "k.fatbin", ROOT / "tests/fixtures/containers/kernels.cu"
    build = [tool("nvcc"), "-fatbin", "-gencode=arch=compute_80,code=compute_80", "-Xptxas=-O0"]
    subprocess.run([*build, source, "-o", fatbin], check=True)
    ptxstat("index", fatbin, "--db", tmp_path / "part.db")
    ptxstat("merge", tmp_path / "part.db", "--db", tmp_path / "test.db")
    stored = ptxstat.functions(tmp_path / "test.db", "--ptxas")
    assert stored == ptxstat.functions(fatbin, "--ptxas")


@pytest.mark.parametrize(("read_at", "stale"), [(0, 1), (2**62, 0)])
def test_released_rows_are_current_if_their_file_is_older(ptxstat, tmp_path, read_at, stale):
    database = shutil.copy(ROOT / "tests/fixtures/released/format-1.db", tmp_path / "test.db")
    cubin = shutil.copy(ROOT / "tests/fixtures/containers/lineinfo.cubin", tmp_path)
    rows(
        database,
        f"UPDATE file SET path = CAST('{cubin}' AS BLOB), indexed_at = {read_at} WHERE label = 'old'",
    )
    sql = "SELECT name FROM functions WHERE label = 'old' ORDER BY 1"
    before = rows(database, sql)
    ptxstat("index", cubin, "--db", database, "--label=old", "--kernel=spill")
    assert rows(database, sql) == before and len(before) > 1
    assert rows(database, "SELECT max(stale) FROM functions") == [(stale,)]
