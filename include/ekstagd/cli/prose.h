/* Pieces of text output that audit and explain share. */
#pragma once

#include "ekstagd/reconcile/finding.h"

/* Appends text, escaped and indented, as lines that fit a terminal. */
void prose_paragraph(struct buf *out, int indent, const char *text);

/* Appends the line "cluster/group (detail)", with the account and region if they are needed to tell it apart. */
void prose_heading(struct buf *out, const struct finding *place, const char *detail, bool many_targets);

/* "s", unless there is one. */
const char *prose_plural(size_t count);
