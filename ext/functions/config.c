/* Settings of the connection: diff_config and diff_version. */
#include "core/base/parallel.h"
#include "core/simd/dispatch.h"
#include "ext/calls/function.h"

enum { NAME, VALUE };
enum { THREADS, MEMORY_MB, PROGRESS, SIMD };
static const char *const SETTINGS[] = {"threads", "memory_mb", "progress", "simd", NULL};
static const char *const SWITCHES[] = {"off", "on", "false", "true", "0", "1", NULL};
static const struct {
    size_t least, most;
} RANGES[] = {
    [THREADS] = {1, DIF_MAX_THREADS}, [MEMORY_MB] = {1, (size_t)1 << 40}, [PROGRESS] = {0, 1}};

static dif_status choose_instruction_set(call *self) {
    const char *const *names = dif_instruction_set_names;
    int best = dif_best_instruction_set();
    int choice = 0;
    DIF_TRY(call_choice(self, VALUE, names, &choice));
    if (choice > best)
        return fail(self->conn, "this processor cannot run %s; its best is %s", names[choice],
                    names[best]);
    self->ctx->instruction_set = choice;
    return DIF_OK;
}

static dif_status change(call *self, int setting) {
    size_t value = 0;
    if (setting == SIMD) return choose_instruction_set(self);
    if (setting == PROGRESS && sqlite3_value_type(self->arg[VALUE]) == SQLITE_TEXT) {
        int choice = 0;
        DIF_TRY(call_choice(self, VALUE, SWITCHES, &choice));
        value = (size_t)choice % 2;
    } else if (call_count(self, VALUE, &value) != DIF_OK || value < RANGES[setting].least ||
               value > RANGES[setting].most) {
        return fail(self->conn, "%s is %s; use a whole number from %zu to %zu", SETTINGS[setting],
                    show_value(self->arg[VALUE]).text, RANGES[setting].least, RANGES[setting].most);
    }
    if (setting == THREADS) self->ctx->threads = (int)value;
    if (setting == PROGRESS) self->conn->shows_progress = value;
    if (setting != MEMORY_MB) return DIF_OK;
    /* Empty the cache if it would take more than half of the new budget. */
    bool is_tight = self->conn->budget.used > (value << 20) / 2;
    self->conn->budget.limit = value << 20;
    while (is_tight) is_tight = cache_evict(self->conn);
    return DIF_OK;
}

static dif_status config_run(call *self) {
    int setting = 0;
    DIF_TRY(call_choice(self, NAME, SETTINGS, &setting));
    if (self->arg[VALUE]) DIF_TRY(change(self, setting));
    if (setting == THREADS) sqlite3_result_int(self->result, self->ctx->threads);
    if (setting == MEMORY_MB)
        sqlite3_result_int64(self->result, (int64_t)(self->conn->budget.limit >> 20));
    if (setting == PROGRESS) sqlite3_result_int(self->result, self->conn->shows_progress);
    if (setting == SIMD)
        sqlite3_result_text(self->result, dif_instruction_set_names[self->ctx->instruction_set], -1,
                            SQLITE_STATIC);
    return DIF_OK;
}

const function diff_config = {"diff_config", {"name", "[value]"}, CHANGES_STATE, .run = config_run};

static dif_status version_run(call *self) {
    sqlite3_result_text(self->result, DIFFUSION_VERSION, -1, SQLITE_STATIC);
    return DIF_OK;
}

const function diff_version = {"diff_version", {NULL}, PURE, .run = version_run};
