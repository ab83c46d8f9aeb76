/* As much of MIME as user data needs. Lines end in LF or CRLF, and a body may be binary. */
#pragma once

#include "ekstagd/base/buf.h"

#include <stdbool.h>

/* Borrowed bytes. */
struct span {
    const char *data;
    size_t len;
};

/* Zero-initialise it. */
struct mime_entity {
    struct buf type, encoding; /* in lower case, without parameters; empty when not given */
    struct buf boundary;
    struct span body;
    bool unclosed; /* its last part has been taken, and no line closed it */
};

/* As for cloud-init, the body begins after a blank line, or at the first line that is not a header. */
void mime_parse(struct span message, struct mime_entity *entity);
void mime_entity_done(struct mime_entity *entity);

enum mime_step {
    MIME_PART,
    MIME_END,
    MIME_BROKEN, /* no boundary opens a part */
};

/* Takes the next part off a multipart entity's body. As for cloud-init, the last may run to the end. */
enum mime_step mime_next_part(struct mime_entity *entity, struct span *part);
