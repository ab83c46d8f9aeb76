/* Tags as text, for tests: "a=1 b=2! c=3*", where "!" is the launch flag and "*" marks a tag that is remembered. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/core/tagset.h"

#define TAGS CLEANUP(tagset_done) struct tagset

struct tagset tags_from_text(const char *text);

/* Appends one tag, after a space unless it is the first. A NULL value gives the key alone. */
void tag_to_text(struct buf *out, const char *key, const char *value, bool launch);

/* Adds PREFIX00, PREFIX01 and so on, each with the value "v". */
void tags_add_numbered(struct tagset *tags, const char *prefix, unsigned count);
