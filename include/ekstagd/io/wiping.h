/* An allocator for the libraries whose buffers see credentials. Like xmalloc, it cannot fail. */
#pragma once

#include <stddef.h>

void *wiping_realloc(void *memory, size_t size);
void wiping_free(void *memory);

/* OpenSSL decrypts replies in buffers of its own. This has an effect only before its first allocation. */
void wiping_install_in_openssl(void);
