"""Whole jobs, each with its own target. The README's come first."""
from dataclasses import replace
from functools import partial

from bench.harness import agreement, settings
from bench.harness.model import Row, Target, Work
from bench.inputs import graphs, signals
from bench.inputs.databases import Database
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import PIXELS
from bench.ours import jobs
from bench.ours.tables import graph_database
from bench.peers import distances, faiss_indexes, filters, geometry, search, sqlite_vec
from bench.peers.cholmod import cholesky
from bench.rows import functions
from bench.rows.common import (EACH_PAIR, EACH_VECTOR, FASHION, IMAGE_GRAPH, ours, peer,
                               random_graph_distance, sql, vectors)
from bench.rows.search import IMAGES, classify, knn, shell_knn

GENES = Dataset(graphs.irefindex if settings.DATA else graphs.scale_free)
PATIENTS = (GENES, Dataset(signals.mutations, GENES, 5000), 15, 5)
RANDOM = Dataset(graphs.random_graph, 1_000_000)
GRID = Dataset(graphs.weighted_grid, 500)
KNN = knn("knn", "60,000 images", IMAGES, queries=500)
BLOBS = graph_database(PIXELS, 1000)


def all_pairs(name: str, how: str, database: Database) -> Row:
    text = "SELECT sum(diff_distance('g', r.x, s.x)) FROM v AS r CROSS JOIN v AS s GROUP BY r.id"
    return Row(name, f"`diff_distance` of 1,000 × 1,000 float32 blobs in an ordinary table{how}",
               sql(database, text),
               (peer("scikit-sparse", distances.filtered, PIXELS, vectors(PIXELS, 1000),
                     distances.distance_sums, partial(filters.resolvent, cholesky), part=30),),
               Work(1000, "rows"), Target(10))


ROWS = [
    replace(KNN, target=Target(50)),
    replace(KNN, name="knn-hnsw", job="The same, exact, beside HNSW at 99% recall",
            peers=(peer("FAISS HNSW", search.each_query, IMAGES, faiss_indexes.hnsw),),
            target=Target(1), agree=agreement.neighbours(0.98, tolerance=1)),
    replace(classify("classify", "70,000 images", FASHION, 10_000), target=Target(8, peak_mb=400)),
    replace(functions.smooth("smooth", "60,000", FASHION, part=48), target=Target(8, peak_mb=1500)),
    Row("patients", "Load 5,000 patients and find 5 neighbours of each, α = 15, on "
        + ("iRefIndex" if settings.DATA else "a generated stand-in for iRefIndex (no DATA)"),
        ours(jobs.patient_neighbours, *PATIENTS),
        (peer("scikit-sparse" if settings.DATA else "scikit-sparse (stand-in)",
              distances.patient_neighbours, *PATIENTS, cholesky),),
        Work(5000), Target(3, memory_share=1 / 3), agreement.neighbours(tolerance=1e-6)),
    Row("random-graph", "First `diff_distance` on 1,000,000 nodes and 10,000,000 random edges",
        random_graph_distance(1_000_000),
        (peer("SciPy cg", distances.distance_from_table, RANDOM, vectors(RANDOM, 2)),),
        target=Target(2, peak_mb=2000)),
    replace(shell_knn("shell-knn", "60,000 images", IMAGES), target=Target(2, file_share=0.4)),
    Row("insert-query", "Commit one more image to 60,000, then one 10-NN query",
        ours(jobs.insert_then_query, IMAGES),
        (peer("sqlite-vec", sqlite_vec.insert_then_query, IMAGES, part=5),),
        Work(100, warm=True), Target(10), agreement.neighbours()),
    all_pairs("all-pairs", "", BLOBS),
    all_pairs("all-pairs-mapped", ", with `mmap_size` set", replace(BLOBS, mapped=True)),
    Row("resistance", "One warm `diff_resistance` on a weighted 500 × 500 grid",
        sql(graph_database(GRID), f"SELECT diff_resistance('g', a, b) {EACH_PAIR}"),
        (peer("scikit-sparse", geometry.electrical, GRID, "resistance", cholesky, part=32),),
        Work(500, warm=True), Target(10)),
    functions.eigen("eigen-images", "the 60,000-image graph", IMAGE_GRAPH, None),
    replace(functions.eigen("eigen-grid", "a weighted 500 × 500 grid", GRID, cholesky),
            target=Target(1)),
    Row("heat", "Heat at t = 5 of one signal on the 60,000-image graph, warm",
        sql(graph_database(IMAGE_GRAPH),
            f"SELECT diff_blob('g', diff_apply('g', x, 'kernel=heat, t=5'), 'float64') "
            f"{EACH_VECTOR}", answer=jobs.float64_blobs),
        (peer("SciPy expm_multiply", distances.filtered, IMAGE_GRAPH, vectors(IMAGE_GRAPH),
              distances.signal, partial(filters.heat, 5)),),
        Work(warm=True), Target(5), agreement.close(1e-5)),
]
