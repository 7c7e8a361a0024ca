import os
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy

import sqlite_diffusion

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("DIFFUSION_BUILD", "build")

# On the path a-b-c at alpha = 1, H halves (1, 0, -1) and quarters (1, -2, 1).
PATH_ANSWER = f"near {(1 / 8 + 6 / 64) ** 0.5:.3f}\nfar {0.5 ** 0.5:.3f}\n"

# A grid that CHOLMOD analyses. Diffusion by D - A keeps the sum of a signal.
MAIN_JOB = """
    CREATE VIRTUAL TABLE grid USING diff_edges;
    INSERT INTO grid SELECT * FROM diff_grid(120, 120);
    CREATE VIRTUAL TABLE spots USING diff_signals(graph=grid, alpha=9, solver=direct);
    INSERT INTO spots(id, signal, label) VALUES
        (1, '{"10": 1}', 'top'), (2, '{"12": 1}', 'top'), (3, '{"14390": 1}', 'bottom');"""
MAIN_QUERY = """SELECT diff_predict('spots', '{"14388": 1}', 1) || ' ' ||
    round(diff_norm('spots', '{"7": 3}', 'norm=1'), 6)"""
MAIN_ANSWER = "bottom 3.0\n"


def run(*command, cwd=None, **variables):
    """Returns the output of a command that must succeed."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}" if variables.pop(
        "with_python", False) else os.environ["PATH"]
    done = subprocess.run(list(map(str, command)), cwd=cwd, text=True, capture_output=True,
                          env={**os.environ, "PATH": path, "MAKEFLAGS": "", **variables})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(*arguments):
    return ["make", "-s", "--no-print-directory", "-C", ROOT, f"BUILD={BUILD}", *arguments]


def code_block(page, heading, number=0):
    section = (ROOT / "docs" / page).read_text().split(f"# {heading}\n")[1]
    return re.findall(r"```\w+\n(.*?)```", section, re.DOTALL)[number]


def dense_filter(weights, alpha=1):
    """(I + alpha (D - A))^-1."""
    return numpy.linalg.inv(
        numpy.eye(len(weights)) + alpha * (numpy.diag(weights.sum(axis=1)) - weights))


def connect(path=":memory:"):
    db = sqlite3.connect(path)
    sqlite_diffusion.load(db)
    return db
