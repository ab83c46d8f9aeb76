#include "ekstagd/io/wiping.h"

#include "ekstagd/base/alloc.h"

#include <malloc.h>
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
