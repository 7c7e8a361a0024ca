#include "core/base/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static constexpr double POLL_INTERVAL_SECONDS = 0.002;

void dif_describe(dif_ctx *ctx, const char *format, ...) {
    va_list args;
    va_start(args, format);
    (void)vsnprintf(ctx->message, sizeof ctx->message, format, args);
    va_end(args);
}

void dif_prefix(dif_ctx *ctx, const char *format, ...) {
    char prefix[sizeof ctx->message / 2];
    char rest[sizeof ctx->message];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(prefix, sizeof prefix, format, args);
    va_end(args);
    memcpy(rest, ctx->message, sizeof rest);
    dif_describe(ctx, "%s%s", prefix, rest);
}

dif_status dif_poll(dif_ctx *ctx) {
    bool stop = ctx->stop && atomic_load_explicit(ctx->stop, memory_order_relaxed);
    if (!stop && ctx->host) {
        double now = dif_os_seconds();
        if (now < ctx->next_poll) return DIF_OK;
        stop = ctx->host->interrupted(ctx->host);
        if (!stop) ctx->next_poll = now + POLL_INTERVAL_SECONDS;
    }
    return stop ? dif_fail(ctx, DIF_INTERRUPTED, "interrupted") : DIF_OK;
}
