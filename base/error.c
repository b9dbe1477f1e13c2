#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

TS_PRINTF(3, 0) static void write_at(ts_error *err, size_t at, const char *format, va_list args) {
    size_t room = sizeof err->message - at;
    int length = vsnprintf(err->message + at, room, format, args);
    if (length >= 0 && (size_t)length >= room)
        memcpy(err->message + sizeof err->message - sizeof "...", "...", sizeof "...");
}

void ts_error_set(ts_error *err, ts_status code, const char *format, ...) {
    va_list args;
    va_start(args, format);
    err->code = code;
    write_at(err, 0, format, args);
    va_end(args);
}

void ts_error_append(ts_error *err, const char *format, ...) {
    va_list args;
    va_start(args, format);
    write_at(err, strlen(err->message), format, args);
    va_end(args);
}

void ts_error_locate(ts_error *err, const char *format, ...) {
    const ts_error inner = *err;
    va_list args;
    va_start(args, format);
    write_at(err, 0, format, args);
    va_end(args);
    ts_error_append(err, ": %s", inner.message);
}
