/* Tables of user data, and what should come of it. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/core/userdata.h"

/*
 * `expected` lists the labels (key=value), the taints (key=value:Effect), "more" if the result is incomplete and
 * "storage" if that is changed, with spaces between. For unreadable user data it is "!" and a piece of the reason.
 */
struct userdata_case {
    const char *text, *expected;
};

void expect_userdata(const void *bytes, size_t length, const char *expected);

/*
 * Tries each as it is, with CRLF, with a BOM and in gzip; and cut short at every byte, which only must not crash.
 * OS_UNKNOWN allows any family.
 */
void expect_userdata_cases(const struct userdata_case *cases, size_t count, enum os_family family);

void append_gzip(struct buf *out, const void *bytes, size_t length);
void append_base64(struct buf *out, const void *bytes, size_t length);
void append_repeated(struct buf *out, const char *text, size_t count);
