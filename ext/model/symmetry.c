#include "ext/model/symmetry.h"

enum { LONGEST_SHOWN_NAME = 60 };

/* The message ends with the statements, so that they can be copied as they stand. */
dif_status symmetry_refuse(connection *conn, const char *schema, const char *graph,
                           const char *what, const char *alternative) {
    char prefix[2 * LONGEST_SHOWN_NAME + 4] = "";
    char statements[sizeof conn->ctx.message];
    if (strlen(schema) + strlen(graph) > LONGEST_SHOWN_NAME) {
        schema = "main";
        graph = "graph";
    }
    if (sqlite3_stricmp(schema, "main") != 0)
        sqlite3_snprintf(sizeof prefix, prefix, "\"%w\".", schema);
    sqlite3_snprintf(sizeof statements, statements,
                     "CREATE VIRTUAL TABLE %s\"%w_undirected\" USING diff_edges(duplicates=max); "
                     "INSERT INTO %s\"%w_undirected\" SELECT * FROM %s\"%w\";",
                     prefix, graph, prefix, graph, prefix, graph);
    return fail(conn, "%s needs symmetry, but the graph is directed; %smake an undirected copy: %s",
                what, alternative, statements);
}

dif_status symmetry_check_options(const table *graph, const options *list) {
    if (!table_is_directed(graph)) return DIF_OK;
    dif_filter_spec spec = options_filter(list, DIF_FORWARD);
    const dif_kernel_descriptor *kernel = dif_kernels[spec.kernel];
    shown what;
    if (!kernel->is_positive) {
        sqlite3_snprintf(sizeof what.text, what.text, "kernel=%s", kernel->name);
        return symmetry_refuse(graph->conn, graph->schema, graph->name, what.text,
                               "use resolvent, restart, heat or walk, or ");
    }
    bool diffuses = options_number(list, OPT_ALPHA) != 0;
    if (!diffuses || spec.laplacian == DIF_FORWARD || spec.laplacian == DIF_BACKWARD) return DIF_OK;
    return symmetry_refuse(graph->conn, graph->schema, graph->name,
                           spec.laplacian == DIF_NORMALIZED ? "laplacian=normalized"
                                                            : "laplacian=combinatorial",
                           "use forward or backward, or ");
}
