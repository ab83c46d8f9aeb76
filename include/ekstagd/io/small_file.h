/* Reading a small file whole, without ever waiting for a writer, and replacing one. */
#pragma once

#include "ekstagd/base/buf.h"
#include "ekstagd/base/error.h"

/* Appends to `out`. An error names the file. */
MUST_USE bool small_file_read(const char *path, size_t limit, struct buf *out, struct error *error);

/* Replaces an existing file in one step. It keeps its owner, who alone may read it. */
MUST_USE bool small_file_replace(const char *path, const struct buf *content, struct error *error);

/*
 * Appends what a non-blocking descriptor has ready, and gives 0 at its end. Otherwise it gives an errno value: EAGAIN
 * if more may come, and EFBIG once `out` would pass the limit.
 */
int descriptor_drain(int descriptor, size_t limit, struct buf *out);
