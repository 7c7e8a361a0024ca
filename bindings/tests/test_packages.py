"""Each way of installing, tried outside the checkout."""
import json
import math
import os
import re
import sys
import zipfile
from pathlib import Path

import pytest
import sqlite_diffusion

from support import BUILD, MAIN_ANSWER, MAIN_JOB, MAIN_QUERY, ROOT, connect, make, run

PYTHON_JOB = f"""
import sqlite3, sqlite_diffusion
db = sqlite3.connect(":memory:")
sqlite_diffusion.load(db)
db.executescript({MAIN_JOB!r})
print(db.execute({MAIN_QUERY!r}).fetchone()[0])
"""
SANDBOX = ["bwrap", "--dev-bind", "/", "/"]


@pytest.fixture(scope="module")
def bare_system():
    """A command prefix that hides the checkout's sources and the libraries that we contain."""
    command = [*SANDBOX, "--tmpfs", ROOT / "bindings"]
    for name in ("cholmod", "amd", "scotch", "openblas", "gfortran", "csv"):
        for library in {path.resolve() for path in Path("/usr/lib").glob(f"*/lib{name}*.so*")}:
            command += ["--ro-bind", "/dev/null", library]
    return command


def new_environment(folder, *flags):
    run("/usr/bin/python3", "-m", "venv", *flags, folder)
    return folder / "bin/python"


def test_wheel_needs_only_glibc_2_28():
    assert list(BUILD.glob("dist/*-manylinux_2_28_*.whl"))
    headers = run("objdump", "-p", Path(sqlite_diffusion.loadable_path()))
    assert {*re.findall(r"NEEDED +(\w+)", headers)} <= {"libc", "libm", "libpthread", "ld"}
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28


def test_wheel_runs_on_glibc_2_28():
    libraries = Path(os.environ["DIFFUSION_SYSROOT"], "lib64")
    job = PYTHON_JOB + """
print(round(db.execute("SELECT max(eigenvalue) FROM diff_eigen('grid', 2)").fetchone()[0], 8))
import os; print(os.confstr("CS_GNU_LIBC_VERSION"))"""
    output = run(libraries / "ld-2.28.so", "--library-path", libraries, sys.executable, "-c", job)
    assert output == f"{MAIN_ANSWER}{2 - 2 * math.cos(math.pi / 120):.8f}\nglibc 2.28\n"


def test_wheel_runs_on_the_bare_system(bare_system, tmp_path):
    python = new_environment(tmp_path)
    run(python, "-m", "pip", "install", "--no-index", *BUILD.glob("dist/*.whl"))
    assert run(*bare_system, python, "-c", PYTHON_JOB, cwd=tmp_path) == MAIN_ANSWER


def test_wheel_has_a_licence_for_each_library():
    wheel = zipfile.ZipFile(*BUILD.glob("dist/*.whl"))
    native = zipfile.Path(wheel, "sqlite_diffusion/native/")
    notice = (native / "licenses/NOTICE").read_text()
    assert {path.name for path in native.iterdir()} == {"diffusion.so", "licenses"}
    compiled_in = re.findall(r"(?m)^compiled in: ([^,]+),", notice)
    assert {"libsuitesparse-dev", "libscotch-dev", "libopenblas-serial-dev"} <= set(compiled_in)
    assert all((native / "licenses" / text).exists() for text in ("GPL-2", "LGPL-2.1", "CeCILL-C"))
    for package in compiled_in:
        assert "Copyright" in (native / f"licenses/{package}.copyright").read_text()


def test_bundled_libraries_stay_out_of_the_hosts_way():
    probe = "import ctypes; print(*(hasattr(ctypes.CDLL(None), name) for name in %r))" % (
        ["dgemm_", "cholmod_start", "SCOTCH_graphOrder", "_gfortran_concat_string"],)
    assert run(sys.executable, "-c", PYTHON_JOB + probe).split() == [
        *MAIN_ANSWER.split(), *["False"] * 4]


def test_pip_installs_the_last_commit_from_git(tmp_path):
    python = new_environment(tmp_path, "--system-site-packages")
    run(python, "-m", "pip", "install", "--no-index", "--no-build-isolation", f"git+file://{ROOT}")
    assert run(python, "-c", PYTHON_JOB, cwd=tmp_path) == MAIN_ANSWER


@pytest.mark.parametrize("database", [
    "new (require('node:sqlite').DatabaseSync)(':memory:', { allowExtension: true })",
    "require('better-sqlite3')(':memory:')"], ids=["node:sqlite", "better-sqlite3"])
def test_npm_tarball_runs_on_the_bare_system(bare_system, node_project, database):
    script = f"""
        const db = {database};
        require('sqlite-diffusion').load(db);
        db.exec({json.dumps(MAIN_JOB)});
        console.log(...Object.values(db.prepare({json.dumps(MAIN_QUERY)}).get()));
    """
    assert run(*bare_system, "node", "-e", script, cwd=node_project) == MAIN_ANSWER


def test_npm_package_says_how_to_allow_extensions(node_project):
    script = """
        const { DatabaseSync } = require('node:sqlite');
        require('sqlite-diffusion').load(new DatabaseSync(':memory:'));"""
    with pytest.raises(AssertionError, match="not allowed; open the database with { allowExt"):
        run("node", "-e", script, cwd=node_project)


def test_npm_types_take_a_connection_and_nothing_else(node_project):
    (node_project / "typed.ts").write_text("""
        import { DatabaseSync } from 'node:sqlite';
        import Database from 'better-sqlite3';
        import { load, loadablePath } from 'sqlite-diffusion';
        load(new DatabaseSync(':memory:', { allowExtension: true }));
        load(new Database(':memory:'));
        const path: string = loadablePath();
        // @ts-expect-error
        load(path);""")
    assert run("node", "node_modules/typescript/bin/tsc", "--strict", "--noEmit", "--types", "node",
               "--module", "nodenext", "typed.ts", cwd=node_project) == ""


def test_packages_carry_the_extensions_version(node_project):
    version, = connect().execute("SELECT diff_version()").fetchone()
    manifest = node_project / "node_modules/sqlite-diffusion/package.json"
    assert json.loads(manifest.read_text())["version"] == version
    assert list(BUILD.glob(f"dist/sqlite_diffusion-{version}-*.whl"))


def test_shell_loads_it_by_name_between_install_and_uninstall(tmp_path):
    """As root in a sandbox that has its own /usr/local and library cache."""
    for folder in ("etc", "local"):
        (tmp_path / folder).mkdir()
    run("cp", "-r", "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/ld.so.cache", tmp_path / "etc")
    system = [*SANDBOX, "--unshare-user", "--uid", "0", "--bind", tmp_path / "etc", "/etc",
              "--ro-bind", "/etc/alternatives", "/etc/alternatives",
              "--tmpfs", "/var/cache", "--bind", tmp_path / "local", "/usr/local"]
    shell = [*system, "sqlite3", ":memory:", ".load diffusion", MAIN_JOB, MAIN_QUERY]
    assert run(*system, *make("install")) == ""
    assert run(*shell, cwd=tmp_path) == MAIN_ANSWER
    run(*system, *make("uninstall"))
    assert run("find", tmp_path / "local", "!", "-type", "d") == ""
    with pytest.raises(AssertionError, match="diffusion.so: cannot open"):
        run(*shell, cwd=tmp_path)


def test_destdir_stages_the_files(tmp_path):
    stage = tmp_path / "a stage"
    run(*make("install", f"DESTDIR={stage}", "PREFIX=/opt/d"))
    assert '-L"/opt/d/lib"' in (stage / "opt/d/lib/pkgconfig/sqlite-diffusion.pc").read_text()
    assert run("sqlite3", ":memory:", ".load diffusion", MAIN_JOB, MAIN_QUERY,
               LD_LIBRARY_PATH=str(stage / "opt/d/lib")) == MAIN_ANSWER
    run(*make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/d"))
    assert run("find", stage, "!", "-type", "d") == ""


def test_static_library_defines_only_the_entry_point(prefix):
    symbols = run("nm", "-gj", "--defined-only", prefix / "lib/libdiffusion.a")
    assert symbols.split() == ["sqlite3_diffusion_init"]
