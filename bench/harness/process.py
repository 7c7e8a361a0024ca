"""Calls a function in a new process, first making any cached file that it turns out to need."""
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
MEASURING_SECONDS = 180
MAKING_SECONDS = 300


class Failed(Exception):
    """The process raised an error, crashed or ran out of time."""


class Missing(Exception):
    """Carries a path and the function that writes it."""


def cached(path: Path, write: Callable[[Path], None]) -> Path:
    """A missing file restarts the caller, so that making it is no part of a measurement."""
    if not path.exists():
        raise Missing(path, write)
    return path


def write_whole(path: Path, write: Callable[[Path], None]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        write(draft)
        draft.rename(path)


def call(function: Callable[[], T], timeout: float = MEASURING_SECONDS) -> T:
    while True:
        outcome = spawn(function, timeout)
        if not isinstance(outcome, Missing):
            return outcome
        path, write = outcome.args
        print(f"  making {path.parent.name}/{path.name}", file=sys.stderr)
        call(partial(write_whole, path, write), MAKING_SECONDS)


def spawn(function: Callable[[], Any], timeout: float) -> Any:
    command = [sys.executable, "-c", f"import {__name__} as process; process.serve()"]
    try:
        child = subprocess.run(command, input=pickle.dumps(function), capture_output=True,
                               timeout=timeout)
    except subprocess.TimeoutExpired:
        raise Failed(f"no result in {timeout} s") from None
    if child.returncode < 0:
        raise Failed(f"killed by signal {-child.returncode}")
    if child.returncode:
        raise Failed(child.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return pickle.loads(child.stdout)


def serve() -> None:
    function = pickle.load(sys.stdin.buffer)
    try:
        outcome = function()
    except Missing as missing:
        outcome = missing
    pickle.dump(outcome, sys.stdout.buffer)
