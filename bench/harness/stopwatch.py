"""Times one contender, inside its own process."""
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, sleep

from bench.harness.model import Measurement, Trial, Work

MOST_ROUNDS = 5
ENOUGH_SECONDS = 0.3
# A first round may pay for files and memory that the system had put away.
FEWEST_ROUNDS = 3
LONG_ROUND_SECONDS = 5
SETTLING_SECONDS = 0.15  # After an import, BLAS threads spin on the other cores for a while.


def own_peak_mb() -> float:
    # Unlike getrusage, this does not start from the parent's peak.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def measure(start: Callable[[], Trial], work: Work, part: int) -> Measurement:
    """The answer and the peak are the first round's; the time is the best round's."""
    sleep(SETTLING_SECONDS)
    idle_mb = own_peak_mb()

    def timed_run(trial: Trial, round_number: int) -> tuple[float, object]:
        first = round_number * work.count
        began = perf_counter()
        result = trial.run(range(first, first + part))
        return perf_counter() - began, result

    def cold_round() -> tuple[float, Trial, object]:
        began = perf_counter()
        trial = start()
        set_up = 0 if work.prepared else perf_counter() - began
        seconds, result = timed_run(trial, 0)
        return set_up + seconds * work.count / part, trial, result

    began = perf_counter()
    seconds, trial, result = cold_round()
    spent = perf_counter() - began
    peak_mb = (trial.peak_mb or own_peak_mb)()
    file_mb = trial.file.stat().st_size / 1e6 if trial.file else None
    answer = trial.answer(result)

    times = [] if work.warm else [seconds]
    deadline = perf_counter() + ENOUGH_SECONDS - (0 if work.warm else spent)
    fewest = FEWEST_ROUNDS if spent < LONG_ROUND_SECONDS else 1
    while len(times) < (MOST_ROUNDS if perf_counter() < deadline else fewest):
        # Warm rounds take new items, so that no cache of results can answer them.
        times.append(timed_run(trial, len(times) + 1)[0] / part if work.warm else cold_round()[0])
    return Measurement(min(times), peak_mb, idle_mb, file_mb, answer)
