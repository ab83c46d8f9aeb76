#include "ekstagd/base/pair.h"

#include "ekstagd/base/alloc.h"

#include <search.h>
#include <stdint.h>
#include <string.h>

struct pair {
    uint32_t users, size;
    char text[]; /* the key and the value, each with its NUL */
};

static void *pairs;

static int compare_pairs(const void *left, const void *right)
{
    const struct pair *a = left, *b = right;
    return a->size != b->size ? (a->size > b->size) - (a->size < b->size) : memcmp(a->text, b->text, a->size);
}

const char *pair_get(const char *key, const char *value, const char **value_copy)
{
    size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    struct pair *wanted = xmalloc(sizeof *wanted + key_size + value_size);
    *wanted = (struct pair){.size = (uint32_t)(key_size + value_size)};
    memcpy(mempcpy(wanted->text, key, key_size), value, value_size);

    struct pair **found = tsearch(wanted, &pairs, compare_pairs);
    if (!found)
        out_of_memory();
    if (*found != wanted)
        free(wanted);
    (*found)->users++;
    *value_copy = (*found)->text + key_size;
    return (*found)->text;
}

void pair_release(const char *key)
{
    struct pair *pair = (struct pair *)(key - offsetof(struct pair, text));
    if (--pair->users > 0)
        return;
    tdelete(pair, &pairs, compare_pairs);
    free(pair);
}

static void keep(UNUSED void *pair)
{
}

/* Or a leak checker would take a pair that was never released for one in use. */
__attribute__((destructor)) static void forget_pairs(void)
{
    tdestroy(TAKE(pairs), keep);
}
