#include "ekstagd/core/userdata/mime.h"

#include "ekstagd/core/userdata/scan.h"

#include <ctype.h>

/* Takes a line off `rest`, and gives it without its end. */
static struct span take_line(struct span *rest)
{
    const char *feed = memchr(rest->data, '\n', rest->len);
    struct span line = {rest->data, feed ? (size_t)(feed - rest->data) : rest->len};
    size_t taken = line.len + (feed != NULL);
    *rest = (struct span){rest->data + taken, rest->len - taken};
    line.len -= line.len > 0 && line.data[line.len - 1] == '\r';
    return line;
}

static bool is_header(struct span line)
{
    size_t length = 0;
    while (length < line.len && (isalnum((unsigned char)line.data[length]) || line.data[length] == '-'))
        length++;
    return length < line.len && line.data[length] == ':';
}

static void read_token(const char **at, struct buf *token)
{
    buf_clear(token);
    for (*at += strspn(*at, " \t"); !strchr(" \t;", **at); ++*at)
        buf_putc(token, (char)tolower((unsigned char)**at));
}

static void read_header(const char *header, struct mime_entity *entity)
{
    if (consume_any_case(&header, "Content-Transfer-Encoding:"))
        read_token(&header, &entity->encoding);
    if (!consume_any_case(&header, "Content-Type:"))
        return;

    read_token(&header, &entity->type);
    while ((header = strchr(header, ';'))) {
        header += strspn(header, "; \t");
        if (consume_any_case(&header, "boundary=")) {
            const char *ends = consume(&header, "\"") ? "\"" : " \t;";
            buf_clear(&entity->boundary);
            buf_append(&entity->boundary, header, strcspn(header, ends));
            return;
        }
    }
}

void mime_parse(struct span message, struct mime_entity *entity)
{
    CLEANUP(buf_done) struct buf header = {0};
    for (;;) {
        entity->body = message;
        struct span line = take_line(&message);
        bool continues = header.len > 0 && line.len > 0 && isblank((unsigned char)*line.data);
        if (!continues) {
            read_header(buf_str(&header), entity);
            buf_clear(&header);
        }
        if (line.len == 0)
            entity->body = message;
        if (!continues && !is_header(line))
            return;
        buf_append(&header, line.data, line.len);
    }
}

void mime_entity_done(struct mime_entity *entity)
{
    buf_done(&entity->type);
    buf_done(&entity->encoding);
    buf_done(&entity->boundary);
}

/* MIME_PART for a line that opens a part, MIME_END for one that closes the last, and otherwise MIME_BROKEN. */
static enum mime_step classify(struct span line, const struct buf *boundary)
{
    size_t length = 2 + boundary->len;
    if (line.len < length || memcmp(line.data, "--", 2) != 0 || memcmp(line.data + 2, boundary->data, length - 2) != 0)
        return MIME_BROKEN;
    if (line.len >= length + 2 && memcmp(line.data + length, "--", 2) == 0)
        return MIME_END;
    while (length < line.len && isblank((unsigned char)line.data[length]))
        length++;
    return length == line.len ? MIME_PART : MIME_BROKEN;
}

/* Leaves `rest` at the start of the next boundary line. */
static enum mime_step seek_boundary(struct span *rest, const struct buf *boundary)
{
    for (struct span after = *rest; rest->len > 0; *rest = after) {
        enum mime_step step = classify(take_line(&after), boundary);
        if (step != MIME_BROKEN)
            return step;
    }
    return MIME_BROKEN;
}

enum mime_step mime_next_part(struct mime_entity *entity, struct span *part)
{
    if (entity->unclosed)
        return MIME_END;
    enum mime_step step = entity->boundary.len > 0 ? seek_boundary(&entity->body, &entity->boundary) : MIME_BROKEN;
    if (step != MIME_PART)
        return step;
    take_line(&entity->body);
    part->data = entity->body.data;
    entity->unclosed = seek_boundary(&entity->body, &entity->boundary) == MIME_BROKEN;
    part->len = (size_t)(entity->body.data - part->data);
    return MIME_PART;
}
