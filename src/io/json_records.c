#include "ekstagd/io/json_records.h"

#include "ekstagd/base/buf.h"
#include "ekstagd/base/text.h"

#include <errno.h>
#include <string.h>

#define SPACE " \t\r"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct scanner {
    const struct json_record_visitor *visitor;
    size_t limit, line_number;
    struct buf line;
    struct buf spread; /* the lines so far of an object that has one for each member */
};

/* Not getline, which has no limit. A crash, or a rotation by truncating, can leave NULs before a line. */
static bool read_line(FILE *input, struct scanner *scanner, bool *too_long)
{
    buf_clear(&scanner->line);
    scanner->line_number++;
    size_t length = 0;
    for (int byte; (byte = getc_unlocked(input)) != '\n'; length++) {
        if (byte == EOF || (*too_long = length == scanner->limit))
            return byte == EOF && length > 0;
        if (byte || scanner->line.len > 0)
            buf_putc(&scanner->line, (char)byte);
    }
    return true;
}

/* A comma may follow an object, as in a list. Anything else is the start of another line, whose end was lost. */
static bool visit(const struct scanner *scanner, const char *text, struct error *error)
{
    const struct json_record_visitor *visitor = scanner->visitor;
    json_error_t end;
    json_auto_t *object = *text == '{' ? json_loads(text, JSON_DISABLE_EOF_CHECK, &end) : NULL;
    visitor->other(visitor->context, object ? text + end.position : text, scanner->line_number);
    return !object || visitor->record(visitor->context, object, scanner->line_number, error);
}

/* An object that has just opened a list of others is given with that list empty, and they follow. */
static bool end_spread(struct scanner *scanner, struct error *error)
{
    struct buf *spread = &scanner->spread;
    if (spread->len > 0 && spread->data[spread->len - 1] == '[')
        buf_puts(spread, "]}");
    bool goes_on = spread->len == 0 || visit(scanner, spread->data, error);
    buf_clear(spread);
    return goes_on;
}

static bool take_line(struct scanner *scanner, struct error *error)
{
    const char *text = buf_str(&scanner->line);
    text += str_after(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    text += strspn(text, SPACE);
    bool opens = text[0] == '{' && !text[1 + strspn(text + 1, SPACE)];
    if ((text[0] == '{' || scanner->spread.len > scanner->limit) && !end_spread(scanner, error))
        return false;
    if (!opens && scanner->spread.len == 0)
        return visit(scanner, text, error);

    buf_append(&scanner->spread, text, strcspn(text, "\r"));
    return text[0] != '}' || end_spread(scanner, error);
}

bool json_records_read(FILE *input, size_t line_limit_mib, const struct json_record_visitor *visitor,
                       struct error *error)
{
    struct scanner scanner = {.visitor = visitor, .limit = line_limit_mib << 20};
    bool good = true, too_long = false;
    while (good && read_line(input, &scanner, &too_long))
        good = take_line(&scanner, error);
    if (ferror(input))
        good = error_set(error, "%s", strerror(errno));
    else if (too_long)
        good = error_set(error, "line %zu is longer than %zu MiB", scanner.line_number, line_limit_mib);
    else if (good)
        good = end_spread(&scanner, error);
    buf_done(&scanner.line);
    buf_done(&scanner.spread);
    return good;
}
