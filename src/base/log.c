#include "ekstagd/base/log.h"

#include "ekstagd/base/text.h"

#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_SECONDS 1

static struct {
    enum log_level threshold;
    enum log_format format;
    log_sink_fn *sink;
    bool may_drop;
    bool mid_line;  /* the last line was cut short */
    size_t dropped; /* and not yet reported */
    size_t dropped_ever;
    size_t progress_width;
} logger = {.threshold = LEVEL_INFO};

const char *log_level_name(enum log_level level)
{
    static const char *const names[] = {"debug", "info", "warning", "error"};
    return names[level];
}

const char *log_field_name(enum log_field field)
{
    static const char *const names[FIELD_COUNT] = {"account", "region", "cluster", "group",  "kind", "resource",  "key",
                                                   "old",     "new",    "source",  "reason", "code", "request_id"};
    return names[field];
}

void log_configure(enum log_level threshold, enum log_format format)
{
    logger.threshold = threshold;
    logger.format = format;
}

void log_set_sink(log_sink_fn *sink)
{
    logger.sink = sink;
}

static void interrupt_write(UNUSED int signal_number)
{
}

void log_never_block(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt_write}, NULL);
    logger.may_drop = true;
}

size_t log_dropped_events(void)
{
    return logger.dropped_ever;
}

bool log_is_for_people(void)
{
    return logger.format == LOG_FORMAT_TEXT && !logger.sink;
}

bool log_wants(enum log_level level)
{
    return level >= logger.threshold;
}

void log_describe(struct buf *out, const struct event *event)
{
    buf_printf(out, "%s: ", event->name);
    const char *cluster = event->fields[FIELD_CLUSTER], *group = event->fields[FIELD_GROUP];
    if (cluster) {
        text_escape(out, cluster);
        if (group) {
            buf_putc(out, '/');
            text_escape(out, group);
        }
        buf_puts(out, ": ");
    }
    text_escape(out, event->message);

    static const enum log_field trailing[] = {FIELD_REASON, FIELD_ACCOUNT, FIELD_REGION, FIELD_REQUEST_ID};
    size_t shown = 0;
    for (size_t i = 0; i < COUNT_OF(trailing); i++) {
        if (!event->fields[trailing[i]])
            continue;
        buf_printf(out, "%s%s=", shown++ ? " " : " [", log_field_name(trailing[i]));
        text_escape(out, event->fields[trailing[i]]);
    }
    if (shown)
        buf_putc(out, ']');
}

static void append_time(struct buf *line)
{
    struct timespec now;
    struct tm utc;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &utc));
    buf_printf(line, "%s.%03ldZ", seconds, now.tv_nsec / 1000000);
}

static void append_json(struct buf *line, const struct event *event)
{
    buf_puts(line, "{\"time\":\"");
    append_time(line);
    buf_printf(line, "\",\"level\":\"%s\",\"event\":\"%s\",\"message\":", log_level_name(event->level), event->name);
    text_quote_json(line, event->message);
    for (enum log_field field = 0; field < FIELD_COUNT; field++) {
        if (!event->fields[field])
            continue;
        buf_printf(line, ",\"%s\":", log_field_name(field));
        text_quote_json(line, event->fields[field]);
    }
    if (event->resources > 1)
        buf_printf(line, ",\"count\":%zu", event->resources);
    buf_putc(line, '}');
}

/* Poll may promise more than there is: a terminal can have room for one byte, and a pipe can have other writers. */
static ssize_t write_piece(const char *bytes, size_t length)
{
    if (logger.may_drop)
        alarm(PATIENCE_SECONDS);
    ssize_t written = write(STDERR_FILENO, bytes, length < PIPE_BUF ? length : PIPE_BUF);
    if (logger.may_drop)
        alarm(0);
    return written;
}

/* Asks before each piece, since O_NONBLOCK would also change the descriptor for whoever shares it. */
static bool write_all(const struct buf *line)
{
    int patience = !logger.may_drop ? -1 : logger.dropped ? 0 : PATIENCE_SECONDS * 1000;
    for (size_t sent = 0; sent < line->len;) {
        struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
        if (poll(&output, 1, patience) != 1 || output.revents != POLLOUT)
            return false;
        ssize_t written = write_piece(line->data + sent, line->len - sent);
        if (written <= 0)
            return false;
        sent += (size_t)written;
        logger.mid_line = line->data[sent - 1] != '\n';
    }
    return true;
}

void log_show_progress(const char *text)
{
    if (!*text && !logger.progress_width)
        return;
    CLEANUP(buf_done) struct buf line = {0};
    buf_printf(&line, "\r%-*s\r", (int)logger.progress_width, text);
    write_all(&line);
    logger.progress_width = strlen(text);
    logger.mid_line = false;
}

static bool write_event(const struct event *event)
{
    log_show_progress("");
    CLEANUP(buf_done) struct buf line = {0};
    if (logger.mid_line)
        buf_putc(&line, '\n');
    if (logger.format == LOG_FORMAT_JSON) {
        append_json(&line, event);
    } else {
        append_time(&line);
        buf_printf(&line, " %s ", log_level_name(event->level));
        log_describe(&line, event);
    }
    buf_putc(&line, '\n');
    return write_all(&line);
}

static void report_dropped(void)
{
    AUTO_FREE char *message = xasprintf("%zu events were lost because standard error took no more", logger.dropped);
    if (write_event(&(struct event){.level = LEVEL_WARNING, .name = "log.dropped", .message = message}))
        logger.dropped = 0;
}

void log_event(const struct event *event)
{
    if (!log_wants(event->level))
        return;
    if (logger.sink) {
        logger.sink(event);
        return;
    }
    if (logger.dropped)
        report_dropped();
    if (logger.dropped || !write_event(event)) {
        logger.dropped++;
        logger.dropped_ever++;
    }
}

void log_message(enum log_level level, const char *name, const char *format, ...)
{
    if (!log_wants(level))
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    log_event(&(struct event){.level = level, .name = name, .message = message});
}
