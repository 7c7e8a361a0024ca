"""From the shell, the functions whose Python rows take more than one statement."""
from collections.abc import Iterator
from functools import partial

from bench.harness.model import Row, Work
from bench.inputs import graphs
from bench.inputs.databases import Database
from bench.inputs.dataset import Dataset
from bench.inputs.jobs import Search
from bench.ours import jobs, tables
from bench.rows.common import FASHION, FEW_IMAGES, at_size, sql
from bench.rows.search import FIRST_QUERY, with_queries


def image_rows(images: Dataset, queries: int) -> Iterator[Row]:
    def row(function: str, what: str, database: Database, text: str, writes: bool = False) -> Row:
        return Row(f"shell-{function}", f"`diff_{function}`{what} from the shell",
                   sql(database, text, shell=True, writes=writes), (), Work(prepared=writes))

    job = Search(images)
    yield row("predict", "", with_queries(job), f"SELECT diff_predict('s', {FIRST_QUERY}, 5)")
    yield row("classify", f" of {queries:,} more",
              tables.search_database(job, partial(jobs.unlabelled_queries, job),
                                     suffix=" unlabelled"),
              "SELECT predicted FROM diff_classify('s', 5) WHERE label IS NULL")
    yield row("smooth", "",
              tables.features_database(Dataset(graphs.neighbour_graph, images), images),
              "SELECT sum(length(signal)) FROM diff_smooth('g', 's', 'tolerance=1e-6')")
    yield row("optimize", "", tables.search_database(job), "SELECT diff_optimize('s') IS NULL",
              writes=True)


def edges(size: str, side: int) -> Row:
    return Row(f"shell-edges-{size}", f"Copy a graph from the shell; {side * side:,} nodes",
               sql(tables.graph_database(Dataset(graphs.weighted_grid, side)),
                   "BEGIN; CREATE VIRTUAL TABLE h USING diff_edges(dense=key_order); "
                   "INSERT INTO h SELECT src, dst, weight FROM g; COMMIT; SELECT count(*) FROM h",
                   shell=True, writes=True), (), Work(prepared=True))


SMALL = [*at_size(image_rows(FEW_IMAGES, 1000), "small", "; 1,000 images"), edges("small", 30)]
LARGE = [*at_size(image_rows(FASHION, 10_000), "large", "; 60,000 images"), edges("large", 250)]
