#include "ekstagd/base/buf.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Not realloc, which would leave a copy behind unwiped. */
void buf_reserve(struct buf *buf, size_t extra)
{
    if (extra < buf->cap - buf->len)
        return;
    if (extra > SIZE_MAX / 4 - buf->len)
        out_of_memory();

    struct buf larger = {.len = buf->len, .cap = buf->cap ? buf->cap * 2 : 128};
    if (larger.cap <= buf->len + extra)
        larger.cap = buf->len + extra + 1;
    larger.data = xmalloc(larger.cap);
    memcpy(larger.data, buf_str(buf), buf->len + 1);
    buf_done(buf);
    *buf = larger;
}

void buf_append(struct buf *buf, const void *bytes, size_t length)
{
    buf_reserve(buf, length);
    if (length)
        memcpy(buf->data + buf->len, bytes, length);
    buf->len += length;
    buf->data[buf->len] = '\0';
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_append(buf, text, strlen(text));
}

void buf_putc(struct buf *buf, char byte)
{
    buf_reserve(buf, 1);
    buf->data[buf->len++] = byte;
    buf->data[buf->len] = '\0';
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    for (size_t needed = 0;;) {
        buf_reserve(buf, needed);
        va_list arguments;
        va_start(arguments, format);
        int length = vsnprintf(buf->data + buf->len, buf->cap - buf->len, format, arguments);
        va_end(arguments);
        if (length < 0)
            out_of_memory();

        needed = (size_t)length;
        if (needed < buf->cap - buf->len) {
            buf->len += needed;
            return;
        }
        explicit_bzero(buf->data + buf->len, buf->cap - buf->len);
    }
}

const char *buf_str(const struct buf *buf)
{
    return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    buf_reserve(buf, 0);
    return TAKE(*buf).data;
}

void buf_clear(struct buf *buf)
{
    if (buf->data)
        explicit_bzero(buf->data, buf->len);
    buf->len = 0;
}

void buf_done(struct buf *buf)
{
    buf_clear(buf);
    free(TAKE(*buf).data);
}
