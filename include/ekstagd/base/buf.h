/* A growing byte string. Zero-initialise it; once written to, `data` ends in a NUL that `len` does not count. */
#pragma once

#include "ekstagd/base/alloc.h"

struct buf {
    char *data;
    size_t len, cap;
};

/* Makes room for `extra` more bytes and a NUL. */
void buf_reserve(struct buf *buf, size_t extra);

void buf_append(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char byte);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);

/* The content, never NULL; valid until the next change. */
const char *buf_str(const struct buf *buf);

/* Hands over the content, never NULL, and leaves the buffer empty. */
char *buf_take(struct buf *buf);

/* Empties the buffer and keeps its memory. */
void buf_clear(struct buf *buf);

/* Frees the content. Like growing, it wipes the memory that it gives up, so a buffer may hold secrets. */
void buf_done(struct buf *buf);
