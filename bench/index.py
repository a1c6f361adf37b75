#!/usr/bin/env python3
"""Indexes the CUDA libraries as they are installed, with every core: memory, size, a second run, shards."""

import sqlite3
from contextlib import closing
from pathlib import Path

from harness import Cost, check, linked_libraries, measure, options, parse, run, scratch, target

MOST_MEMORY = 1e9
MOST_BYTES = 1e9
LARGEST_DATABASE = 0.35  # of the PTX, without the tables of machine code
LONGEST_SECOND_RUN = 0.1  # of the first
TOTALS = """
    SELECT count(*), sum(registers), sum(live_peak), (SELECT sum(line) FROM blocks),
           (SELECT sum(sectors) FROM accesses), (SELECT sum(length(message)) FROM findings),
           sum(sass_instructions), (SELECT sum(count * length(opcode)) FROM sass_opcodes),
           (SELECT sum(flops) FROM sass_tensor_ops), (SELECT sum(count * bytes) FROM sass_traffic),
           (SELECT sum(address) FROM findings)
    FROM functions
"""
MACHINE_CODE = """
    SELECT total(sass_instructions),
           (SELECT sum(pgsize) FROM dbstat WHERE name GLOB 'sass_*' OR name = 'machine_code')
    FROM functions
"""


def answer(database: Path, sql: str) -> tuple[int, ...]:
    with closing(sqlite3.connect(database)) as connection:
        return tuple(connection.execute(sql).fetchone())


def check_shards(ptxstat: Path, inputs: Path, whole: Path, first: Cost, count: int) -> None:
    parts = [whole.with_name(f"part-{i}.db") for i in range(count)]
    for i, part in enumerate(parts):
        cost = measure([ptxstat, "index", inputs, "--db", part, "--shard", f"{i}/{count}"])
        print(f"shard {i}/{count}: {cost.cpu / first.cpu:.0%} of the whole's CPU time")
    merged = whole.with_name("merged.db")
    cost = measure([ptxstat, "merge", *parts, "--db", merged])
    print(f"merge: {cost.wall:.1f} s, {cost.peak_bytes / 1e6:.0f} MB")
    check("the merged shards have the whole's totals", answer(merged, TOTALS) == answer(whole, TOTALS))


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--shards", type=int, default=4, help="0 to leave them out")
    parser.add_argument("--keep", type=Path, help="where to leave the database, for the other benchmarks")
    arguments = parse(parser, shards=2)
    with scratch(arguments.keep and arguments.keep.parent) as folder:
        inputs = linked_libraries(folder / "libraries")
        database = folder / "libraries.db"
        command = [arguments.ptxstat, "index", inputs, "--db", database]
        first, second = measure(command), measure(command)
        ptx, functions = answer(
            database, "SELECT sum(ptx_bytes), (SELECT count(*) FROM functions) FROM modules"
        )
        size = database.stat().st_size
        print(
            f"{functions} functions, {ptx / 1e6:.0f} MB of PTX: {first.wall:.1f} s, {first.cpu:.1f} s of CPU"
        )
        instructions, machine_bytes = answer(database, MACHINE_CODE)
        print(
            f"{instructions / 1e6:.0f} million machine instructions: {machine_bytes / 1e6:.0f} MB of tables"
        )
        share = (size - machine_bytes) / ptx
        target(f"memory peaks at {first.peak_bytes / 1e6:.0f} MB", first.peak_bytes < MOST_MEMORY)
        target(f"the database is {size / 1e6:.0f} MB", size < MOST_BYTES)
        target(f"without those tables, it is {share:.1%} of the PTX", share <= LARGEST_DATABASE)
        again = second.wall / first.wall
        target(f"a second run takes {again:.2%} of the first's time", again < LONGEST_SECOND_RUN)
        if arguments.shards:
            check_shards(arguments.ptxstat, inputs, database, first, arguments.shards)
        if arguments.keep:
            database.rename(arguments.keep)
        else:
            labelled = measure([*command, "--label", "again"])
            growth = database.stat().st_size / size - 1
            print(f"under a second label: {labelled.wall:.1f} s, {growth:.1%} larger")


if __name__ == "__main__":
    run(main)
