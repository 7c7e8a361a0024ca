"""The command line; `make bench` sets up its environment."""
import argparse
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from bench.harness import report, runner
from bench.harness.model import Row
from bench.inputs import databases
from bench.rows import ROWS, TABLES


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench")
    parser.add_argument("patterns", nargs="*", default=["*"], help="row names or globs")
    parser.add_argument("--list", action="store_true", help="list the rows and run nothing")
    parser.add_argument("--ours", action="store_true", help="reuse the peers' last results")
    parser.add_argument("--rebuild", action="store_true", help="remake our largest databases too")
    parser.add_argument("--markdown", type=Path, metavar="PAGE", help="fill in PAGE's tables")
    arguments = parser.parse_args()
    for pattern in arguments.patterns:
        if not any(fnmatchcase(row.name, pattern) for row in ROWS):
            parser.error(f"no row matches '{pattern}'; --list shows their names")
    rows = [row for row in ROWS if any(fnmatchcase(row.name, p) for p in arguments.patterns)]
    if arguments.list:
        print("\n".join(report.aligned([row.name, row.job]) for row in rows))
        return 0
    if arguments.markdown and (missing := report.missing_slots(arguments.markdown, TABLES)):
        parser.error(f"{arguments.markdown} has no '<!-- {missing[0]} -->' with an "
                     "'<!-- end -->' after it; start from a copy of docs/benchmarks.md")

    databases.discard_stale(arguments.rebuild)
    print(report.aligned(list(report.COLUMNS)), flush=True)
    results = []
    for row in rows:
        results.append(runner.run_row(row, arguments.ours) if isinstance(row, Row)
                       else runner.run_growth(row))
        print(report.terminal_lines(results[-1]), flush=True)
    print(report.summary(results))
    if arguments.markdown:
        report.write_markdown({name: [result for result in results if result.row in table]
                               for name, table in TABLES.items()}, arguments.markdown)
    return int(any(result.faults for result in results))


sys.exit(main())
