/* An allocator for curl and the parsing libraries, whose buffers see credentials. Like xmalloc, it cannot fail. */
#pragma once

#include <stddef.h>

void *wiping_realloc(void *memory, size_t size);
void wiping_free(void *memory);
