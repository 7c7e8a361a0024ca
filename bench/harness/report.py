"""Results as terminal lines and as Markdown tables."""
import os
import platform
import re
import sqlite3
import subprocess
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from bench.harness import settings
from bench.harness.model import Growth, Measurement, Row
from bench.harness.runner import Result

COLUMNS = {"Row": 27, "Ours": 18, "In the shell": 17, "Fastest peer": 38, "Ratio": 9, "Target": 0}
PACKAGES = ("numpy", "scipy", "faiss", "scikit-learn", "scikit-sparse", "networkx", "pygsp",
            "matplotlib", "scanpy", "pyamg")


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def cost(measurement: Measurement) -> str:
    return f"{duration(measurement.seconds)}, {measurement.peak_mb:.0f} MB"


def cells(result: Result) -> list[str]:
    return [result.row.name,
            cost(result.ours) if result.ours else "",
            cost(result.shell) if result.shell else "",
            "".join(f"{name} {cost(peer)}" for name, peer in result.peers[:1]),
            result.ratio,
            ", ".join(f"{target} {'met' if met else 'MISSED'}" for target, met in result.targets)
            or result.exemption]


def remarks(result: Result) -> list[str]:
    return ([f"FAILED: {fault}" for fault in result.faults]
            + [f"{name} {duration(peer.seconds)}" for name, peer in result.peers[1:]]
            + result.notes)


def aligned(texts: list[str]) -> str:
    return " ".join(text.ljust(width) for text, width in zip(texts, COLUMNS.values())).rstrip()


def terminal_lines(result: Result) -> str:
    notes = "; ".join(remarks(result))
    return aligned(cells(result)) + (f"\n    {notes}" if notes else "")


def summary(results: list[Result]) -> str:
    failed = sum(bool(result.faults) for result in results)
    missed = sum(not all(met for _, met in result.targets) for result in results)
    judged = sum(bool(result.targets) for result in results)
    return (f"{len(results)} rows: {failed} failed or disagreed; "
            f"{missed} of the {judged} with a target missed it")


def machine() -> str:
    models = [line.partition(": ")[2] for line in Path("/proc/cpuinfo").read_text().splitlines()
              if line.startswith("model name")]
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    shell, vec, simd = subprocess.check_output(
        ["sqlite3", ":memory:", f'.load "{settings.sqlite_vec()}"', f'.load "{settings.EXTENSION}"',
         "SELECT sqlite_version(), vec_version(), diff_config('simd')"],
        text=True).strip().split("|")
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (f"{(models or [platform.machine()])[0]} ({simd}), {settings.CORES} cores, "
            f"{memory:.0f} GiB, {platform.freedesktop_os_release()['PRETTY_NAME']}. "
            f"SQLite {shell} in the shell and {sqlite3.sqlite_version} in Python "
            f"{platform.python_version()}; sqlite-vec {vec}, {packages}.")


def page_cells(result: Result) -> dict[str, str]:
    row = result.row
    name, ours, shell, peer, ratio, target = cells(result)
    if result.faults:
        target = f"FAILED: {'; '.join(result.faults)}"
    first = {"Job": row.job, "Ours": ours}
    last = {"Target": target, "Row": f"`{name}`"}
    if isinstance(row, Growth):
        return first | {"Beside": peer, "Growth": ratio} | last
    if row.skip:
        first["Ours"] = row.skip
    if result.peers and is_scaled(row, result.peers[0][0]):
        peer += " †"
    return first | {"In the shell": shell, "Fastest peer": peer, "Ratio": ratio} | last


def is_scaled(row: Row, peer_name: str) -> bool:
    return not row.work.warm and any(peer.part for peer in row.peers if peer.name == peer_name)


def table(results: list[Result]) -> str:
    """Leaves out the columns that no row fills."""
    rows = list(map(page_cells, results))
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    lines = [columns, ["---"] * len(columns), *([row[name] for name in columns] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def slot(name: str) -> re.Pattern[str]:
    """The part of the page that the harness writes: from `<!-- name -->` to `<!-- end -->`."""
    return re.compile(f"<!-- {name} -->.*?<!-- end -->", re.DOTALL)


def missing_slots(page: Path, tables: Iterable[str]) -> list[str]:
    text = page.read_text() if page.exists() else ""
    return [name for name in ("machine", *tables) if not slot(name).search(text)]


def write_markdown(tables: dict[str, list[Result]], page: Path) -> None:
    """Rewrites the tables that have results, and keeps the rest of the page."""
    contents = {name: table(results) for name, results in tables.items() if results}
    text = page.read_text()
    for name, content in (contents | {"machine": machine()}).items():
        before, after = slot(name).split(text, maxsplit=1)
        text = f"{before}<!-- {name} -->\n\n{content}\n\n<!-- end -->{after}"
    page.write_text(text)
