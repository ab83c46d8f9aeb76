/* Events. Each is one line on standard error, or one call of the sink that replaces it. */
#pragma once

#include "ekstagd/base/buf.h"

#include <stdbool.h>

enum log_level {
    LEVEL_DEBUG,
    LEVEL_INFO,
    LEVEL_WARNING,
    LEVEL_ERROR,
};

enum log_format {
    LOG_FORMAT_TEXT,
    LOG_FORMAT_JSON,
    LOG_FORMAT_JOURNAL,
};

enum log_field {
    FIELD_ACCOUNT,
    FIELD_REGION,
    FIELD_CLUSTER,
    FIELD_GROUP,
    FIELD_KIND,
    FIELD_RESOURCE,
    FIELD_KEY,
    FIELD_OLD,
    FIELD_NEW,
    FIELD_SOURCE,
    FIELD_REASON,
    FIELD_CODE,
    FIELD_REQUEST_ID,
    FIELD_COUNT,
};

/* Every string is borrowed and unescaped. A field that does not apply is NULL. */
struct event {
    enum log_level level;
    const char *name;
    const char *message;
    const char *fields[FIELD_COUNT];
    size_t resources; /* above 1 when the event sums up that many resources */
};

typedef void log_sink_fn(const struct event *event);

const char *log_level_name(enum log_level level);
const char *log_field_name(enum log_field field);

void log_configure(enum log_level threshold, enum log_format format);

/* Sends events to `sink` in place of standard error; NULL undoes that. */
void log_set_sink(log_sink_fn *sink);

/* From now on, lines are dropped and counted when standard error takes none for a second. It uses SIGALRM. */
void log_never_block(void);
size_t log_dropped_events(void);

/* Whether events are text on standard error. */
bool log_is_for_people(void);

/* Shows a line of plain ASCII, in place of the last, until the next event. An empty one wipes it. */
void log_show_progress(const char *text);

bool log_wants(enum log_level level);
void log_event(const struct event *event);
void log_message(enum log_level level, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);

/* Appends the event for a reader, escaped, without time, level or line end. */
void log_describe(struct buf *out, const struct event *event);
