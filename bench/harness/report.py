"""Results as terminal lines and as a Markdown table."""
import os
import platform
import sqlite3
import subprocess
from importlib.metadata import version
from pathlib import Path

from bench.harness import settings
from bench.harness.model import Measurement
from bench.harness.runner import Result

COLUMNS = {"Row": 27, "Ours": 18, "In the shell": 17, "Fastest peer": 38, "Ratio": 9, "Target": 0}
PACKAGES = ("numpy", "scipy", "faiss", "scikit-learn", "scikit-sparse", "networkx", "pygsp",
            "matplotlib")
TABLE_HEADING = "## Results\n"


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


def write_markdown(results: list[Result], page: Path) -> None:
    """Replaces the page from its results heading on, keeping the text above."""
    name, *measured = COLUMNS
    table = [[name, "Job", *measured, "Notes"], ["---"] * (len(COLUMNS) + 2)]
    for result in results:
        name, *measured = cells(result)
        table.append([f"`{name}`", result.row.job, *measured, "; ".join(remarks(result))])
    lines = "".join(f"| {' | '.join(row)} |\n" for row in table)
    above = page.read_text().partition(TABLE_HEADING)[0] if page.exists() else ""
    page.write_text(f"{above}{TABLE_HEADING}\n{machine()}\n\n{lines}")
