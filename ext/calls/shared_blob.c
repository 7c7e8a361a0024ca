#include "ext/calls/shared_blob.h"

#include "ext/host/lifetime.h"

dif_status shared_blob_new(connection *conn, size_t count, shared_blob **out) {
    *out = sqlite3_malloc64(sizeof **out + count);
    if (!*out) return fail_no_memory(conn);
    **out = (shared_blob){connection_retain(conn), conn->shared_blobs, 1, count};
    conn->shared_blobs = *out;
    return DIF_OK;
}

shared_blob *shared_blob_behind(connection *conn, sqlite3_value *value) {
    if (sqlite3_value_type(value) != SQLITE_BLOB) return NULL;
    for (shared_blob *blob = conn->shared_blobs; blob; blob = blob->next) {
        if (blob->count != (size_t)sqlite3_value_bytes(value) ||
            blob->bytes != sqlite3_value_blob(value))
            continue;
        blob->references++;
        return blob;
    }
    return NULL;
}

void shared_blob_release(shared_blob *blob) {
    if (!blob || --blob->references > 0) return;
    shared_blob **link = &blob->conn->shared_blobs;
    while (*link != blob) link = &(*link)->next;
    *link = blob->next;
    connection_release(blob->conn);
    sqlite3_free(blob);
}

static void release_bytes(void *bytes) {
    shared_blob_release((shared_blob *)((char *)bytes - offsetof(shared_blob, bytes)));
}

void shared_blob_result(sqlite3_context *result, shared_blob *blob) {
    blob->references++;
    sqlite3_result_blob64(result, blob->bytes, blob->count, release_bytes);
}
