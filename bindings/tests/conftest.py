import pytest

from support import BUILD, make, run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    # With DESTDIR, the system's library cache is left alone.
    run(*make("install", "DESTDIR=/", f"PREFIX={folder}"))
    return folder


@pytest.fixture(scope="session")
def node_project(tmp_path_factory):
    """A project outside the checkout that installed the tarball."""
    folder = tmp_path_factory.mktemp("node")
    tarball, = BUILD.glob("dist/*.tgz")
    run("npm", "install", "--offline", "--prefix", folder, tarball)
    for tool in ("better-sqlite3", "sqlite-vec", "typescript", "@types"):
        (folder / "node_modules" / tool).symlink_to(BUILD / "bindings/npm/node_modules" / tool)
    return folder
