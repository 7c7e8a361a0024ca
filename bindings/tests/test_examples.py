"""Runs the programs of docs/languages.md, docs/python.md and docs/sharding.md."""
import shlex
import sys

import pytest

from support import PATH_ANSWER, ROOT, code_block, run


def write_example(heading, path):
    path.write_text(code_block("languages.md", heading))
    return path


def test_the_page_shows_the_right_output():
    assert code_block("languages.md", "Using it from other languages") == PATH_ANSWER


def test_python(tmp_path):
    assert run(sys.executable, write_example("Python", tmp_path / "example.py")) == PATH_ANSWER


@pytest.mark.parametrize("heading", ["Data frames", "Storing files", "scikit-learn", "SQLAlchemy"])
def test_the_python_page(heading, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    exec(code_block("python.md", heading), {})
    printed = capsys.readouterr().out.splitlines()
    assert list(map(str.rstrip, printed)) == code_block("python.md", heading, 1).splitlines()


@pytest.mark.parametrize("heading", ["Node", "Beside sqlite-vec"])
def test_node(heading, node_project):
    script = write_example(heading, node_project / "example.mjs")
    assert run("node", script, cwd=node_project) == PATH_ANSWER


@pytest.mark.parametrize("heading, interpreter", [("R", "Rscript"), ("Tcl", "tclsh")])
def test_installed_library(heading, interpreter, prefix, tmp_path):
    script = write_example(heading, tmp_path / "example")
    assert run(interpreter, script, LD_LIBRARY_PATH=str(prefix / "lib")) == PATH_ANSWER


@pytest.mark.parametrize("compiler", ["cc", "c++"])
def test_c(compiler, prefix, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "sqlite-diffusion", "sqlite3",
                PKG_CONFIG_PATH=str(prefix / "lib/pkgconfig"))
    source = write_example("C", tmp_path / "example.c")
    run(compiler, "-Wall", "-Werror", source, *shlex.split(flags), cwd=tmp_path)
    assert run(tmp_path / "a.out") == PATH_ANSWER


def test_datasette(tmp_path):
    script = write_example("Datasette", tmp_path / "example.sh")
    assert run("sh", "-e", script, cwd=tmp_path, with_python=True).split() == PATH_ANSWER.split()


def test_sharding(tmp_path):
    (tmp_path / "example.py").write_text(code_block("sharding.md", "Example"))
    assert run(sys.executable, "example.py", cwd=tmp_path) == code_block(
        "sharding.md", "Example", 1)
