#include "ekstagd/io/transport.h"

#include <string.h>
#include <strings.h>

const char *http_header(const struct strvec *headers, const char *name)
{
    size_t length = strlen(name);
    VEC_EACH (line, headers)
        if (strncasecmp(*line, name, length) == 0 && (*line)[length] == ':')
            return *line + length + 1 + strspn(*line + length + 1, " ");
    return NULL;
}

void http_header_add(struct strvec *headers, const char *name, const char *value)
{
    struct buf line = {0};
    buf_puts(&line, name);
    buf_puts(&line, ": ");
    buf_puts(&line, value);
    *VEC_PUSH(headers) = buf_take(&line);
}

void http_headers_done(struct strvec *headers)
{
    VEC_EACH (line, headers)
        secret_free(*line);
    VEC_FREE(headers);
}

void http_reply_done(struct http_reply *reply)
{
    http_headers_done(&reply->headers);
    buf_done(&reply->body);
}
