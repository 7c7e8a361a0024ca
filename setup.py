"""Puts the extension into the Python package.

`make wheel` names a folder with the extension in DIFFUSION_BUNDLE, and its platform tag in
DIFFUSION_PLATFORM. Without them, as under `pip install`, the extension is compiled here.
"""
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

BUNDLE = os.environ.get("DIFFUSION_BUNDLE")
# The extension does not use Python's C interface, so only the system matters.
PLATFORM = os.environ.get("DIFFUSION_PLATFORM") or sysconfig.get_platform()


def compile_extension(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as build:
        try:
            subprocess.run(["make", "-s", f"-j{os.cpu_count()}", f"BUILD={build}"], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            makefile = Path("Makefile").read_text().replace("\\\n\t", "")
            packages = re.findall(r"BUILD_PACKAGES = .*?(libc6-dev.*)", makefile)[0]
            raise SystemExit(
                f"Could not compile the extension: {error}\n"
                f"On Debian, install what it needs with: apt-get install make clang-22 {packages}")
        folder.mkdir(parents=True)
        shutil.copy(next(Path(build).glob("diffusion.*")), folder)


class BuildWithExtension(build_py):
    def run(self) -> None:
        super().run()
        root = "bindings/python" if self.editable_mode else self.build_lib
        folder = Path(root, "sqlite_diffusion", "native")
        shutil.rmtree(folder, ignore_errors=True)
        if BUNDLE:
            shutil.copytree(BUNDLE, folder)
        else:
            compile_extension(folder)


setup(
    version=re.findall(r'DIFFUSION_VERSION "(.*)"', Path("ext/host/connection.h").read_text())[0],
    # bindings/bundle/NOTICE says which library is under which.
    license="MIT AND GPL-2.0-or-later AND LGPL-2.1-or-later AND CECILL-C AND BSD-2-Clause AND "
            "BSD-3-Clause AND (GPL-3.0-or-later WITH GCC-exception-3.1)",
    cmdclass={"build_py": BuildWithExtension},
    options={"bdist_wheel": {"plat_name": PLATFORM}},
)
