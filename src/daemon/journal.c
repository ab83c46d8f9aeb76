#include "ekstagd/daemon/journal.h"

#include "ekstagd/base/text.h"

#include <ctype.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#define MESSAGE_ID_BYTES 16

bool journal_has_stderr(void)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0)
        return false;
    AUTO_FREE char *stream = xasprintf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return str_eq(getenv("JOURNAL_STREAM"), stream);
}

bool journal_is_available(void)
{
    return access("/run/systemd/journal/socket", W_OK) == 0;
}

/* Made from the event's name, so that it is stable and no event can lack one. */
static char *message_id_field(const char *event_name)
{
    AUTO_FREE char *name = xasprintf("ekstagd:%s", event_name);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256((const unsigned char *)name, strlen(name), digest);
    struct buf field = {0};
    buf_puts(&field, "MESSAGE_ID=");
    for (size_t i = 0; i < MESSAGE_ID_BYTES; i++)
        buf_printf(&field, "%02x", digest[i]);
    return buf_take(&field);
}

/* The journal frames each value, so it needs no escaping. */
static char *own_field(const char *name, const char *value)
{
    char *field = xasprintf("EKSTAGD_%s=%s", name, value);
    for (char *letter = field; *letter != '='; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return field;
}

void journal_send(const struct event *event)
{
    static const int priorities[] = {LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERR};
    struct buf message = {0};
    buf_puts(&message, "MESSAGE=");
    log_describe(&message, event);

    CLEANUP(strvec_done) struct strvec fields = {0};
    *VEC_PUSH(&fields) = buf_take(&message);
    *VEC_PUSH(&fields) = message_id_field(event->name);
    *VEC_PUSH(&fields) = xasprintf("PRIORITY=%d", priorities[event->level]);
    *VEC_PUSH(&fields) = xstrdup("SYSLOG_IDENTIFIER=ekstagd");
    *VEC_PUSH(&fields) = own_field("event", event->name);
    for (enum log_field field = 0; field < FIELD_COUNT; field++)
        if (event->fields[field])
            *VEC_PUSH(&fields) = own_field(log_field_name(field), event->fields[field]);
    if (event->resources > 1)
        *VEC_PUSH(&fields) = xasprintf("EKSTAGD_COUNT=%zu", event->resources);

    AUTO_FREE struct iovec *vectors = xcalloc(fields.len, sizeof *vectors);
    for (size_t i = 0; i < fields.len; i++)
        vectors[i] = (struct iovec){fields.items[i], strlen(fields.items[i])};
    sd_journal_sendv(vectors, (int)fields.len);
}
