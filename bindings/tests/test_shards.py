"""Sharded answers against those of one file that holds every row."""
import json
import os
import random
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client

from sqlite_diffusion.shards import ShardedSignals, ShardError
from support import connect

GRID = [(a, b, 1) for a in range(16) for b in (a + 1, a + 4) if b < 16 and (b - a > 1 or b % 4)]


def start_cluster():
    return Client(n_workers=3, threads_per_worker=2, host="127.0.0.1",
                  dashboard_address="127.0.0.1:0")


@pytest.fixture(scope="module")
def client():
    with start_cluster() as client:
        yield client


def create(path, rows, options="graph=g", edges=GRID):
    db = connect(path)
    db.execute("CREATE VIRTUAL TABLE g USING diff_edges")
    db.executemany("INSERT INTO g VALUES (?, ?, ?)", edges)
    db.execute(f"CREATE VIRTUAL TABLE s USING diff_signals({options})")
    db.executemany("INSERT INTO s VALUES (?, ?, ?)", rows)
    db.commit()
    db.isolation_level = None
    return db


def split(client, folder, parts, options="graph=g"):
    paths = [folder / f"shard #{number}.db" for number in range(len(parts))]
    for path, rows in zip(paths, parts):
        create(path, rows, options).close()
    whole = create(":memory:", [row for rows in parts for row in rows], options)
    return ShardedSignals(client, paths, "s"), whole


def random_parts(count, values=(0, 0, 0, 1), labels=(1, 2, "x", 2.5, None)):
    """Few values make many ties. The last shard is empty, and the one before has no labels."""
    pick = random.Random(count)
    ids = ["007", 7, "1e5", "é", "Z", "-3", "20.0", 2 ** 62 + 1, *range(100, 92 + count)]
    parts = [[], [], [], []]
    for key in pick.sample(ids, count):
        part = pick.randrange(3)
        parts[part].append((key, json.dumps(pick.choices(values, k=16)),
                            pick.choice(labels) if part < 2 else None))
    return parts


def assert_same(got, expected):
    expected = list(expected)
    assert len(got) == len(expected)
    for row, wanted in zip(got, expected):
        assert tuple(row) == tuple(
            pytest.approx(value, rel=2e-8, abs=0) if isinstance(value, float) else value
            for value in wanted)


def assert_all_agree(shards, whole, queries, k, options=None, among=None):
    rest = [k, options, None if among is None else json.dumps(among)]
    for query, got in zip(queries, shards.knn(queries, k, options, among), strict=True):
        assert_same(got, whole.execute("SELECT * FROM diff_knn('s', ?, ?, ?, ?)", [query, *rest]))
    assert shards.predict(queries, k, options, among) == [
        whole.execute("SELECT diff_predict('s', ?, ?, ?, ?)", [query, *rest]).fetchone()[0]
        for query in queries]
    assert_same(shards.neighbors(k, options, among),
                whole.execute("SELECT * FROM diff_neighbors('s', ?, ?, ?)", rest))
    assert_same(shards.classify(k, options, among),
                whole.execute("SELECT * FROM diff_classify('s', ?, ?, ?)", rest))


@pytest.mark.parametrize("k, options", [
    (5, None), (1, 0), (7, "alpha=0, norm=inf"), (4, "norm=cosine"), (0, None), (500, 2.5),
    (5, "laplacian=normalized, norm=1, vote=distance"), (3, "kernel=heat, t=0.5")])
def test_answers_equal_the_single_file(client, tmp_path, k, options):
    parts = random_parts(150)
    shards, whole = split(client, tmp_path, parts)
    assert_all_agree(shards, whole, ["{}", '{"5": 1}', parts[1][0][1]], k, options)


@pytest.mark.parametrize("options", ["", "graph=g, kernel=custom, f='max(1 - x, 0.5 - x)', norm=1"])
def test_the_tables_options_hold_in_the_merge(client, tmp_path, options):
    shards, whole = split(client, tmp_path, random_parts(60), options)
    assert_all_agree(shards, whole, ['{"5": 1}'], 4)


def test_among_and_ids_choose_rows(client, tmp_path):
    shards, whole = split(client, tmp_path, random_parts(100))
    for among in (["007", *range(100, 130)], []):
        assert_all_agree(shards, whole, ['{"5": 1}'], 3, among=among)
    assert_same(shards.classify(3, ids=["007", "101", 101, "absent"]), whole.execute(
        "SELECT * FROM diff_classify('s', 3) WHERE id IN (101, '007')"))


def test_a_nearer_row_in_another_shard_splits_a_tie(client, tmp_path):
    """Alone, 1 and 3 tie. But 2 takes 3 into its tie, and leaves 1 out."""
    def row(key, excess):
        return key, json.dumps([1 + excess]), key
    shards, whole = split(client, tmp_path, [[row(3, 0.6e-9), row(1, 1.4e-9)], [row(2, 0)]], "")
    found, = shards.knn(["[0]"], 3)
    assert [match.id for match in found] == [2, 3, 1]
    assert found[0].distance == found[1].distance < found[2].distance
    assert [match.id for match in shards.knn(["[0]"], 2)[0]] == [2, 3]


def test_chains_of_near_ties(client, tmp_path):
    pick = random.Random(1)
    rows = [(key, json.dumps([1 + pick.randrange(30) * 0.37e-9]), key % 3) for key in range(60)]
    shards, whole = split(client, tmp_path, [rows[0::3], rows[1::3], rows[2::3]], "")
    for k in (1, 2, 5, 11, 30):
        assert [match.id for match in shards.knn(["[0]"], k)[0]] == [
            key for key, in whole.execute("SELECT id FROM diff_knn('s', '[0]', ?)", [k])]


@pytest.mark.parametrize("unknown", ["error", "ignore", "isolated"])
def test_later_writes_are_seen(client, tmp_path, unknown):
    shards, whole = split(client, tmp_path, random_parts(40), f"graph=g, unknown={unknown}")
    assert_all_agree(shards, whole, ['{"5": 1}'], 3)
    files = [connect(path) for path in tmp_path.glob("*.db")]
    for db in (whole, *files):
        db.executescript("DELETE FROM g WHERE 15 IN (src, dst)")
    for db in (whole, files[0]):
        db.executescript("""INSERT INTO s VALUES ('new', '{"5": 1}', 'x')""")
    assert_all_agree(shards, whole, ['{"5": 1}'], 3)


def test_the_same_graph_may_be_written_differently(client, tmp_path):
    create(tmp_path / "a", [(1, '{"0": 1}', None)])
    create(tmp_path / "b", [(2, "{}", None)], edges=[(str(b), a, w) for a, b, w in GRID[::-1]])
    shards = ShardedSignals(client, {tmp_path / "a": [0], tmp_path / "b": [1, 2]}, "s")
    assert [match.id for match in shards.knn(["{}"], 2)[0]] == [2, 1]


@pytest.mark.parametrize("change, part", [
    ("UPDATE g SET weight = 1.0000001 WHERE src = 0", "graph "),
    ("INSERT INTO g(src) VALUES ('lone')", "graph "),
    ("SELECT diff_options('g', 'alpha=2')", "graph's options"),
    ("SELECT diff_options('s', 'norm=1')", "table's options")])
def test_shards_that_differ_are_refused(client, tmp_path, change, part):
    shards, _ = split(client, tmp_path, random_parts(20))
    connect(tmp_path / "shard #1.db").executescript(change)
    with pytest.raises(ShardError, match=f"#1.db differ in their {part}"):
        shards.knn(["{}"], 1)
    with pytest.raises(ShardError, match=f"differ in their {part}"):
        ShardedSignals(client, tmp_path.glob("*.db"), "s")


def test_mistakes_are_named_and_leave_the_shards_usable(client, tmp_path):
    shards, _ = split(client, tmp_path, [[], [(1, "{}", 2), (2, "{}", 2)]])
    connect(tmp_path / "shard #0.db").executescript("INSERT INTO s VALUES (1, '{}', 1)")
    for call in (lambda: shards.knn(["{}"], 2), lambda: shards.classify(1)):
        with pytest.raises(ShardError, match="id 1 is in both"):
            call()
    with pytest.raises(sqlite3.Error, match="db: .*node 'q' is not in graph g"):
        shards.knn(['{"q": 1}'], 1)
    with pytest.raises(TypeError, match="brackets"):
        shards.knn("{}", 1)
    with pytest.raises(ValueError, match="k is -1"):
        shards.classify(-1)
    with pytest.raises(FileNotFoundError):
        ShardedSignals(client, [tmp_path / "absent.db"], "s")
    with pytest.raises(ShardError, match="listed twice"):
        ShardedSignals(client, [tmp_path / "shard #0.db"] * 2, "s")
    assert shards.predict(["{}"], 1, among=[2]) == [2]


def test_a_file_whose_workers_are_gone_is_an_error(tmp_path):
    create(tmp_path / "s.db", [(1, "{}", "x")]).close()
    with start_cluster() as client:
        holder = min(client.nthreads())
        shards = ShardedSignals(client, {tmp_path / "s.db": [holder]}, "s", patience=1)
        assert shards.predict(["{}"], 1) == ["x"]
        client.retire_workers([holder])
        for call in (lambda: shards.predict(["{}"], 1), lambda: shards.classify(1)):
            with pytest.raises(ShardError, match="no worker that can read .*s.db"):
                call()


def test_a_worker_killed_part_way_changes_nothing(tmp_path):
    def worker_in_mid_job(dask_scheduler):
        """One that holds finished work and has more to do."""
        for worker in dask_scheduler.workers.values():
            if worker.processing and any(t.key.startswith("offer") for t in worker.has_what):
                return worker.address

    with start_cluster() as client, ThreadPoolExecutor() as background:
        shards, whole = split(client, tmp_path, random_parts(6000, values=range(4)))
        processes = client.run(os.getpid)
        answer = background.submit(shards.classify, 5)
        while not (victim := client.run_on_scheduler(worker_in_mid_job)):
            assert not answer.done()
            time.sleep(0.01)
        os.kill(processes[victim], signal.SIGKILL)
        assert not answer.done()
        assert_same(answer.result(timeout=120),
                    whole.execute("SELECT * FROM diff_classify('s', 5)"))
        assert processes[victim] not in client.run(os.getpid).values()
