/* Where library code sends what the user should know about a result that is still good to use. */
#ifndef TS_BASE_WARNING_H
#define TS_BASE_WARNING_H

/* A zeroed one drops every warning. The message lives only during the call. */
typedef struct {
    void (*on_warning)(void *context, const char *message);
    void *context;
} ts_warning_sink;

static inline void ts_warn(const ts_warning_sink *sink, const char *message) {
    if (sink->on_warning)
        sink->on_warning(sink->context, message);
}

#endif
