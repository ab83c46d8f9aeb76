#include "ekstagd/core/coverage.h"

#include "ekstagd/base/text.h"

#include <string.h>

const char *column_name(enum column column)
{
    static const char *const names[COLUMN_COUNT] = {"account", "region", "cluster",  "kind",
                                                    "group",   "type",   "resource", "namespace"};
    return names[column];
}

const char *coverage_value(const struct coverage_row *row, const char *key)
{
    const char *value = tagset_value(row->tags, key);
    return value && *value ? value : NULL;
}

/* A row and a tally both begin with their cells. */
static int compare_cells(const void *left, const void *right)
{
    const char *const *a = left, *const *b = right;
    int order = 0;
    for (enum column column = 0; order == 0 && column < COLUMN_COUNT; column++)
        order = str_order(a[column], b[column]);
    return order;
}

static bool search_tally(const struct coverage *coverage, const char *const *cells, struct tally *key, size_t *index)
{
    *key = (struct tally){0};
    memcpy(key->cells, cells, sizeof key->cells);
    key->cells[COLUMN_GROUP] = key->cells[COLUMN_RESOURCE] = key->cells[COLUMN_NAMESPACE] = NULL;
    return VEC_SEARCH(&coverage->tallies, key, compare_cells, index);
}

struct tally *coverage_tally(struct coverage *coverage, const char *const cells[COLUMN_COUNT])
{
    struct tally tally;
    size_t index;
    if (!search_tally(coverage, cells, &tally, &index)) {
        tally.missing = xcalloc(coverage->required->len, sizeof *tally.missing);
        *VEC_INSERT(&coverage->tallies, index) = tally;
    }
    return &coverage->tallies.items[index];
}

bool coverage_has_gap(const struct coverage *coverage, const char *const cells[COLUMN_COUNT])
{
    struct tally key;
    size_t index;
    return search_tally(coverage, cells, &key, &index) &&
           coverage->tallies.items[index].covered < coverage->tallies.items[index].resources;
}

bool coverage_is_complete(const struct coverage *coverage, const struct coverage_row *row)
{
    VEC_EACH (key, coverage->required)
        if (!coverage_value(row, *key))
            return false;
    return true;
}

void coverage_add(struct coverage *coverage, const struct coverage_row *row)
{
    *VEC_PUSH(&coverage->rows) = *row;
    if (!row->cells[COLUMN_CLUSTER])
        return;
    struct tally *tally = coverage_tally(coverage, row->cells);
    for (size_t i = 0; i < coverage->required->len; i++)
        tally->missing[i] += !coverage_value(row, coverage->required->items[i]);
    tally->resources++;
    tally->covered += coverage_is_complete(coverage, row);
}

void coverage_sort(struct coverage *coverage)
{
    VEC_SORT(&coverage->rows, compare_cells);
}

struct coverage_total coverage_total(const struct coverage *coverage)
{
    struct coverage_total total = {0};
    VEC_EACH (tally, &coverage->tallies) {
        total.resources += tally->resources;
        total.covered += tally->covered;
        total.unread += tally->unread != NULL;
    }
    return total;
}

void coverage_done(struct coverage *coverage)
{
    VEC_EACH (tally, &coverage->tallies) {
        free(tally->missing);
        strvec_done(&tally->advice);
    }
    VEC_FREE(&coverage->tallies);
    VEC_FREE(&coverage->rows);
}
