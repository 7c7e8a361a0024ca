"""Runs a row's contenders and judges the outcome."""
import math
import pickle
import shutil
from dataclasses import dataclass, field
from functools import cache, partial

from bench.harness import agreement, process, settings, stopwatch
from bench.harness.model import Contender, Growth, Measurement, Row, Target, Work

# Sorting, B-trees and leaving the processor's caches each add a little to an exponent.
EXPONENT_ALLOWANCE = 0.15
# A shorter job mostly measures fixed costs, such as opening the file.
SHORTEST_JUDGED_SECONDS = 0.005


@dataclass
class Result:
    row: Row | Growth
    ours: Measurement | None = None
    shell: Measurement | None = None
    peers: list[tuple[str, Measurement]] = field(default_factory=list)  # Fastest first.
    ratio: str = ""
    targets: list[tuple[str, bool]] = field(default_factory=list)  # Each with whether it is met.
    exemption: str = ""  # Why the row has no target.
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


@cache
def measure(contender: Contender, work: Work) -> Measurement:
    shutil.rmtree(settings.SCRATCH, ignore_errors=True)
    settings.SCRATCH.mkdir(parents=True)
    return process.call(
        partial(stopwatch.measure, contender.start, work, contender.part or work.count))


def attempt(contender: Contender, result: Result) -> Measurement | None:
    try:
        return measure(contender, result.row.work)
    except process.Failed as failure:
        result.faults.append(f"{contender.name}: {failure}")
        return None


def measure_peer(peer: Contender, result: Result, reuse: bool) -> Measurement | None:
    saved = settings.FOLDER / "results" / f"{result.row.name} {peer.name}.pickle"
    if reuse and saved.exists():
        result.notes.append(f"{peer.name} from an earlier run")
        return pickle.loads(saved.read_bytes())
    measurement = attempt(peer, result)
    if measurement:
        saved.parent.mkdir(exist_ok=True)
        saved.write_bytes(pickle.dumps(measurement))
    return measurement


def exemption(row: Row, ours: Measurement) -> str:
    if row.sqlite_bound:
        return "bound by SQLite"
    # A warm row's time is that of one query among many, not that of its whole job.
    if not row.work.warm and ours.seconds < SHORTEST_JUDGED_SECONDS:
        return f"under {SHORTEST_JUDGED_SECONDS * 1000:g} ms"
    return ""


def judge(target: Target, ours: Measurement, peer: Measurement) -> list[tuple[str, bool]]:
    verdicts = [(f"{target.speedup:g}×", peer.seconds >= target.speedup * ours.seconds)]
    if target.peak_mb:
        verdicts.append((f"{target.peak_mb:g} MB", ours.peak_mb < target.peak_mb))
    for what, limit, mine, theirs in (("memory", target.memory_share, ours.peak_mb, peer.peak_mb),
                                      ("file", target.file_share, ours.file_mb, peer.file_mb)):
        if limit and mine and theirs:
            verdicts.append((f"{what} {limit:.0%} (is {mine / theirs:.0%})",
                             mine <= limit * theirs))
    return verdicts


def scaling_notes(row: Row) -> list[str]:
    parts: dict[int, list[str]] = {}
    for peer in row.peers:
        if peer.part and not row.work.warm:
            parts.setdefault(peer.part, []).append(peer.name)
    return [f"{', '.join(names)} scaled from {part:,} of {row.work.count:,} {row.work.unit}"
            for part, names in parts.items()]


def run_row(row: Row, reuse_peers: bool) -> Result:
    result = Result(row)
    if row.skip:
        result.notes.append(f"skipped: {row.skip}")
        return result
    result.ours = attempt(row.ours, result)
    result.shell = attempt(row.shell, result) if row.shell else None
    for peer in row.peers:
        theirs = measure_peer(peer, result, reuse_peers)
        if not theirs:
            continue
        for who, mine in (("ours", result.ours), ("the shell", result.shell)):
            difference = mine and agreement.compare(
                row.agree, mine.answer, theirs.answer, peer.part is not None)
            if difference:
                result.faults.append(f"{who} disagrees with {peer.name}: {difference}")
        result.peers.append((peer.name, theirs))
    result.notes += scaling_notes(row)
    result.peers.sort(key=lambda named: named[1].seconds)
    if result.ours and result.peers:
        fastest = result.peers[0][1]
        ratio = fastest.seconds / result.ours.seconds
        result.ratio = f"{ratio:.2f}×" if ratio < 10 else f"{ratio:.1f}×"
        result.exemption = exemption(row, result.ours)
        if not result.exemption:
            result.targets = judge(row.target, result.ours, fastest)
    return result


def run_growth(row: Growth) -> Result:
    result = Result(row)
    small = attempt(row.small, result)
    result.ours = large = small and attempt(row.large, result)
    if small and large:
        result.peers = [("a tenth", small)]
        time = math.log10(large.seconds / small.seconds)
        memory = math.log10((large.peak_mb - large.idle_mb) / (small.peak_mb - small.idle_mb))
        result.ratio = f"time n^{time:.2f}, memory n^{memory:.2f}"
        for what, exponent, needed in (("time", time, row.time_exponent), ("memory", memory, 1)):
            limit = needed + EXPONENT_ALLOWANCE
            result.targets.append((f"{what} n^{limit:g}", exponent <= limit))
    if row.yardstick:
        step, tenfold = (measure(size, Work(warm=True)).seconds for size in row.yardstick)
        result.notes.append(f"{row.yardstick[0].name} grows as n^{math.log10(tenfold / step):.2f}")
    return result
