#include "ekstagd/io/wiping.h"

#include "ekstagd/base/alloc.h"

#include <malloc.h>
#include <openssl/crypto.h>
#include <string.h>

void *wiping_realloc(void *memory, size_t size)
{
    void *moved = xmalloc(size);
    if (memory) {
        size_t old_size = malloc_usable_size(memory);
        memcpy(moved, memory, old_size < size ? old_size : size);
        wiping_free(memory);
    }
    return moved;
}

void wiping_free(void *memory)
{
    if (memory)
        explicit_bzero(memory, malloc_usable_size(memory));
    free(memory);
}

static void *openssl_malloc(size_t size, UNUSED const char *file, UNUSED int line)
{
    return xmalloc(size);
}

static void *openssl_realloc(void *memory, size_t size, UNUSED const char *file, UNUSED int line)
{
    return wiping_realloc(memory, size);
}

static void openssl_free(void *memory, UNUSED const char *file, UNUSED int line)
{
    wiping_free(memory);
}

void wiping_install_in_openssl(void)
{
    CRYPTO_set_mem_functions(openssl_malloc, openssl_realloc, openssl_free);
}
