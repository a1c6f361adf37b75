#!/usr/bin/env python3
"""Times each ready-made query on a database of the CUDA libraries, and on ten times its rows.

The larger one holds ten copies under ten labels, made in SQL. They share names and PTX texts, as nightly
builds would, and also the rows of single blocks, accesses and mnemonics, which no ready-made query scans.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from harness import libraries_database, measure, options, parse, query, run, scratch, target

COPIES = 10
RUNS = 3
ID_STEP = 1_000_000
COPIED_TABLES = (
    "file analysis analysed_module module result function mnemonic_total tensor_use traffic_count finding "
    "sass_total sass_tensor_use"
)


def copied_value(column: str) -> str:
    if column in ("id", "analysis_id", "analysed_id", "module_id", "placement_id", "result_id"):
        return f"{column} + :copy * {ID_STEP}"
    return {"label": "CAST(:copy AS TEXT)", "key": "NULL"}.get(column, f'"{column}"')


def multiply(database: Path, larger: Path) -> None:
    unfinished = shutil.copyfile(database, larger.with_suffix(".part"))
    with closing(sqlite3.connect(unfinished)) as connection, connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        connection.execute("ATTACH ? AS one", [str(database)])
        for table in COPIED_TABLES.split():
            columns = connection.execute("SELECT name FROM pragma_table_info(?)", [table]).fetchall()
            values = ", ".join(copied_value(column) for (column,) in columns)
            copies = ({"copy": copy} for copy in range(1, COPIES))
            connection.executemany(f"INSERT INTO main.{table} SELECT {values} FROM one.{table}", copies)
    unfinished.rename(larger)


def time_queries(ptxstat: Path, database: Path, limit: float, has_labels: bool) -> None:
    print(query(ptxstat, database, "SELECT count(*) AS n FROM functions")[0]["n"], "functions")
    for each in query(ptxstat, database, "--list"):
        name = each["name"]
        labels = ["--param=old=", "--param=new=1"] if name == "label-change" else []
        if labels and not has_labels:
            print(f"       {name} needs two labels, which only the larger database has")
            continue
        runs = {name: labels}
        if any(parameter["name"] == "basis" for parameter in each["parameters"]):
            runs[f"{name} of sass"] = ["--param=basis=sass"]
        for title, parameters in runs.items():
            command = [ptxstat, "query", "--db", database, name, *parameters]
            cpu = min(measure(command).cpu for _ in range(RUNS))
            target(f"{title:22} {cpu:5.2f} s of CPU (under {limit})", cpu < limit)


def main() -> None:
    parser = options(__doc__)
    parser.add_argument(
        "--db", type=Path, help="keeps the index, which has no labels; made if it does not exist"
    )
    parser.add_argument("--larger", type=Path, help="the tenfold database; made if it does not exist")
    arguments = parse(parser)
    with libraries_database(arguments.ptxstat, arguments.db) as database, scratch() as folder:
        time_queries(arguments.ptxstat, database, 1, has_labels=False)
        larger = folder / "larger.db" if arguments.quick else arguments.larger
        if larger:
            if not larger.exists():
                multiply(database, larger)
            time_queries(arguments.ptxstat, larger, COPIES, has_labels=True)


if __name__ == "__main__":
    run(main)
