"""Search, on inputs of every kind."""
from dataclasses import replace
from functools import partial

from bench.harness import agreement
from bench.harness.model import Contender, Row, Target, Work
from bench.harness.sql import also_in_shell
from bench.inputs import signals
from bench.inputs.databases import Database, plain_table
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search
from bench.ours import jobs, tables
from bench.peers import faiss_indexes, search, sklearn_index, sqlite_vec
from bench.rows.common import (FASHION, FEW_IMAGES, MNIST, NEEDS_MNIST, NOISE, ours, patches, peer,
                               sql)

NEAREST = "SELECT {id}, distance FROM diff_knn('s', {{query}}, {{k}})"
FIRST_QUERY = "(SELECT diff_vector(queries, 'uint8') FROM q WHERE id = 0)"
LABELS_AGREE = agreement.close(0, share=0.998)  # float32 peers misorder a few close calls.
SCANS: dict[str, search.Index] = {"NumPy": search.numpy_scan, "FAISS": faiss_indexes.sharded}
BATCH_SCANS: dict[str, search.Index] = {"NumPy": search.numpy_scan, "FAISS": faiss_indexes.flat,
                                        "scikit-learn": sklearn_index.brute}
IMAGES = Search(FASHION)
ONE_PERCENT = Search(FASHION, stride=100)
COHORT = partial(plain_table, "cohort", Dataset(signals.cohort, FASHION, ONE_PERCENT.stride),
                 "chosen")


def our_queries(job: Search, large: bool = False) -> Contender:
    return ours(jobs.each_query, job, tables.search_database(job, large=large),
                NEAREST.format(id=tables.key_number(job.text_keys, "id")))


def scans(job: Search, predict: bool = False) -> tuple[Contender, ...]:
    return tuple(peer(name, search.each_query, job, index, predict, part=10)
                 for name, index in SCANS.items())


def knn(name: str, what: str, job: Search, queries: int = 50) -> Row:
    return Row(name, f"One warm {job.k:,}-NN query: {what}", our_queries(job), scans(job),
               Work(queries, warm=True), agree=agreement.neighbours())


def predict(name: str, what: str, job: Search) -> Row:
    contender = ours(jobs.each_query, job, tables.search_database(job),
                     "SELECT diff_predict('s', {query}, {k})")
    return Row(name, f"One warm `diff_predict`: {what}", contender, scans(job, predict=True),
               Work(200, warm=True), agree=LABELS_AGREE)


def batch(name: str, what: str, job: Search, count: int = 10_000, part: int | None = 2000) -> Row:
    job = replace(job, signals=Dataset(signals.first, job.signals, count))
    return Row(name, f"`diff_neighbors`, k = {job.k}, of {count:,} {what}",
               sql(tables.search_database(job),
                   f"SELECT neighbor, distance FROM diff_neighbors('s', {job.k})",
                   answer=partial(jobs.in_lists, job.k)),
               tuple(peer(name, search.all_neighbours, job, index, part=part)
                     for name, index in BATCH_SCANS.items()),
               Work(count, "queries"), agree=agreement.neighbours())


def classify(name: str, what: str, data: Dataset, queries: int, part: int | None = None) -> Row:
    job = Search(data, k=5)
    return Row(name, f"Load {what} and classify {queries:,}, k = 5",
               ours(jobs.load_and_classify, job),
               (peer("NumPy + FAISS", search.classify, job, faiss_indexes.flat, part=part),),
               Work(queries, "queries"), agree=LABELS_AGREE)


def with_queries(job: Search) -> Database:
    """The shell cannot bind a blob, so its queries are in the table q."""
    queries = partial(plain_table, "q", Dataset(signals.first, job.signals, 10), "queries")
    return tables.search_database(job, queries, suffix=" queries")


def shell_knn(name: str, what: str, job: Search) -> Row:
    mine = NEAREST.format(id="id").format(query=FIRST_QUERY, k=job.k)
    theirs = sqlite_vec.NEAREST.format(query="(SELECT queries FROM q WHERE id = 0)", k=job.k)
    return Row(name, f"One 10-NN query from the shell: {what}",
               sql(with_queries(job), mine, shell=True),
               (sql(sqlite_vec.database(job), theirs, "sqlite-vec", shell=True),),
               agree=agreement.close(1e-5))


def filtered(name: str, what: str, text: str, cohort: Database | None) -> Row:
    database = tables.search_database(IMAGES, COHORT, suffix=" cohort")
    return replace(knn(name, what, ONE_PERCENT),
                   ours=ours(jobs.each_query, ONE_PERCENT, database, text),
                   peers=(peer("NumPy", search.each_filtered_query, ONE_PERCENT, cohort),))


HARD_CASES = (("noise", "white noise", Search(NOISE)),
              ("noise-alpha0", "white noise, α = 0", Search(NOISE, alpha=0)),
              ("l1", "images, l1", Search(FASHION, norm="1")),
              ("linf", "images, l∞", Search(FASHION, norm="inf")),
              ("cosine", "images, cosine", Search(FASHION, norm="cosine")))

SMALL = [
    knn("knn-small", "1,000 images", Search(FEW_IMAGES), queries=150),
    shell_knn("shell-knn-small", "1,000 images", Search(FEW_IMAGES)),
    predict("predict-small", "1,000 images", Search(FEW_IMAGES, k=5)),
    also_in_shell(batch("neighbors-small", "images", IMAGES, 1000, None)),
    classify("classify-small", "2,000 images", FEW_IMAGES, 1000),
]
LARGE = [
    predict("predict-large", "60,000 images", Search(FASHION, k=5)),
    also_in_shell(batch("neighbors-large", "images", IMAGES)),
]
VARIANTS = [
    *(knn(f"knn-{name}", what, job, queries=20) for name, what, job in HARD_CASES),
    *(replace(batch(f"batch-{name}", f"signals: {what}", job,
                    part=100 if job.norm in ("1", "inf") else 2000), target=Target(1))
      for name, what, job in HARD_CASES),
    replace(knn("knn-mnist", "MNIST", Search(MNIST)), skip=NEEDS_MNIST),
    *(knn(f"knn-{dtype}", f"{dtype} images", Search(Dataset(signals.as_floats, FASHION, dtype)))
      for dtype in ("float32", "float64")),
    knn("knn-alpha0", "α = 0", Search(FASHION, alpha=0)),
    knn("knn-text-keys", "text ids and nodes", Search(FASHION, text_keys=True)),
    knn("knn-k1000", "images", Search(FASHION, k=1000)),
    filtered("knn-among", "`among` 1% of the ids",
             "SELECT id, distance FROM diff_knn('s', {query}, {k}, NULL, :among)", None),
    filtered("knn-join", "a join that keeps 1%",
             "SELECT n.id, n.distance FROM diff_knn('s', {query}) AS n JOIN cohort AS c "
             "ON c.id = n.id WHERE c.chosen ORDER BY n.distance LIMIT {k}",
             Database("cohort", (COHORT,), ours=False)),
    replace(knn("knn-million", "1,000,000 patches of 8 × 8", patches(1_000_000)),
            ours=our_queries(patches(1_000_000), large=True)),
    replace(classify("classify-mnist", "MNIST", MNIST, 10_000, part=2000), skip=NEEDS_MNIST),
]
