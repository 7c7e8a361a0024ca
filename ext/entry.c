/* The entry point, and the list of everything it registers. */
#include "ext/calls/function.h"
#include "ext/host/open.h"

SQLITE_EXTENSION_INIT1

#define EACH_FUNCTION(X)                                                                           \
    X(diff_signal)                                                                                 \
    X(diff_vector)                                                                                 \
    X(diff_read_edges)                                                                             \
    X(diff_read_signals)                                                                           \
    X(diff_each)                                                                                   \
    X(diff_json)                                                                                   \
    X(diff_blob)                                                                                   \
    X(diff_dot)                                                                                    \
    X(diff_sum)                                                                                    \
    X(diff_mean)                                                                                   \
    X(diff_add)                                                                                    \
    X(diff_scale)                                                                                  \
    X(diff_normalize)                                                                              \
    X(diff_value)                                                                                  \
    X(diff_top)                                                                                    \
    X(diff_distance)                                                                               \
    X(diff_norm)                                                                                   \
    X(diff_apply)                                                                                  \
    X(diff_apply_all)                                                                              \
    X(diff_explain)                                                                                \
    X(diff_superposition)                                                                          \
    X(diff_stability)                                                                              \
    X(diff_knn)                                                                                    \
    X(diff_predict)                                                                                \
    X(diff_neighbors)                                                                              \
    X(diff_classify)                                                                               \
    X(diff_tune)                                                                                   \
    X(diff_cluster)                                                                                \
    X(diff_vote)                                                                                   \
    X(diff_rank)                                                                                   \
    X(diff_rank_all)                                                                               \
    X(diff_smooth)                                                                                 \
    X(diff_spread)                                                                                 \
    X(diff_nodes)                                                                                  \
    X(diff_resistance)                                                                             \
    X(diff_commute_time)                                                                           \
    X(diff_hitting_time)                                                                           \
    X(diff_geodesic)                                                                               \
    X(diff_eigen)                                                                                  \
    X(diff_kernel)                                                                                 \
    X(diff_node_distance)                                                                          \
    X(diff_map)                                                                                    \
    X(diff_project)                                                                                \
    X(diff_plot)                                                                                   \
    X(diff_grid)                                                                                   \
    X(diff_paths)                                                                                  \
    X(diff_affinity)                                                                               \
    X(diff_info)                                                                                   \
    X(diff_options)                                                                                \
    X(diff_check)                                                                                  \
    X(diff_optimize)                                                                               \
    X(diff_config)                                                                                 \
    X(diff_version)

#define DECLARE(name) extern const function name;
#define ADDRESS(name) &(name),
EACH_FUNCTION(DECLARE)
static const function *const FUNCTIONS[] = {EACH_FUNCTION(ADDRESS) NULL};

enum { OLDEST_SQLITE = 3038000 }; /* For sqlite3_vtab_in. */

/* Other threads are reading the pointer, so only a first load may write it. */
static void adopt_api(const sqlite3_api_routines *api) {
    static atomic_bool is_locked;
    static const sqlite3_api_routines *adopted;
    while (atomic_exchange(&is_locked, true)) dif_os_yield();
    if (api != adopted) {
        SQLITE_EXTENSION_INIT2(api)
        adopted = api;
    }
    is_locked = false;
}

static int note_keeper(void *is_found, int count, char **values, char **names) {
    (void)count;
    (void)names;
    *(bool *)is_found |= strcmp(values[0], KEEPER_MODULE) == 0;
    return 0;
}

/* Not by a SELECT: recent versions of SQLite would read the schema for it, and, not yet knowing our
 * modules, leave the shadow tables unprotected in defensive mode. */
static int look_for_keeper(sqlite3 *db, bool *is_found) {
    int code = sqlite3_exec(db, "PRAGMA module_list", note_keeper, is_found, NULL);
    /* After a failed allocation, SQLite would register a module and yet free its state. */
    return code == SQLITE_NOMEM ? code : SQLITE_OK;
}

__attribute__((visibility("default"))) int sqlite3_diffusion_init(sqlite3 *db, char **message,
                                                                  const sqlite3_api_routines *api);

int sqlite3_diffusion_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
    adopt_api(api);
    if (sqlite3_libversion_number() < OLDEST_SQLITE) {
        if (message)
            *message = sqlite3_mprintf("diffusion needs SQLite 3.38 or later, not %s",
                                       sqlite3_libversion());
        return SQLITE_ERROR;
    }
    /* Loading again would split the connection's tables and caches between two copies of our state.
     */
    bool is_loaded = false;
    int code = look_for_keeper(db, &is_loaded);
    if (code != SQLITE_OK || is_loaded) return code;
    connection *conn = connection_new(db);
    if (!conn) return SQLITE_NOMEM;
    code = table_register(conn, &edges_kind);
    if (code == SQLITE_OK) code = table_register(conn, &signals_kind);
    for (size_t f = 0; code == SQLITE_OK && FUNCTIONS[f]; f++)
        code = FUNCTIONS[f]->columns ? function_register_table_valued(conn, FUNCTIONS[f])
                                     : function_register_scalar(conn, FUNCTIONS[f]);
    /* Last, since a later load takes it to mean that all is there. */
    if (code == SQLITE_OK) code = sql_register_internals(conn);
    connection_release(conn);
    return code;
}
