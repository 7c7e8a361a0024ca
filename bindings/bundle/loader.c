/* What the wheel and the npm package give SQLite to load.
 *
 * SQLite opens extensions with RTLD_GLOBAL. That would put the bundled libraries ahead
 * of the copies that NumPy or SciPy load later, so this opens the real extension privately. */
#include <dlfcn.h>
#include <sqlite3ext.h>

typedef int entry_point(sqlite3 *db, char **message, const sqlite3_api_routines *api);
__attribute__((visibility("default"))) entry_point sqlite3_diffusion_init;

int sqlite3_diffusion_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
    void *library = dlopen("$ORIGIN/lib/libdiffusion-private.so", RTLD_NOW | RTLD_LOCAL);
    entry_point *init = library ? (entry_point *)dlsym(library, "sqlite3_diffusion_init") : 0;
    if (init) return init(db, message, api);
    if (message) *message = api->mprintf("%s", dlerror());
    return SQLITE_ERROR;
}
