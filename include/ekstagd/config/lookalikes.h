/* Characters that pass for others, or for nothing, as word processors and web pages leave them. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/base/error.h"

enum text_role {
    ROLE_NAME,  /* is compared with other text: a key, a glob, a prefix or a source */
    ROLE_VALUE, /* may be prose, with its own spaces, dashes and quotations */
};

/*
 * `typed` is a scalar of the file without its quotes, and with its escapes as they were typed. What can be seen is
 * taken as meant if it is `quoted`; what cannot, only if it is an escape. An error names the character, but no place.
 */
MUST_USE bool lookalikes_check(const char *typed, bool quoted, enum text_role role, struct error *error);

/* A source is quoted by habit, so a space or a quote at the edge of its key must be an escape too. */
MUST_USE bool lookalikes_check_source(const char *typed, struct error *error);

/* Text that no quotes or escapes can vouch for, such as a line that did not parse. */
MUST_USE bool lookalikes_check_line(const char *text, struct error *error);

/* A word of the command line, or a variable's value. */
MUST_USE bool lookalikes_check_argument(const char *text, struct error *error);

/* Adds the first such character, if `text` has one, to the message in *error. Returns false. */
bool lookalikes_note_non_ascii(const char *text, struct error *error);

/* Appends a string in double quotes that is JSON, and that the checks above take as meant. */
void lookalikes_quote(struct buf *out, const char *text);
