#include "ekstagd/config/names.h"

#include "ekstagd/base/text.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define COMPARED_LENGTH 40

/* Insertions, deletions, changes and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *left, const char *right)
{
    size_t rows = strnlen(left, COMPARED_LENGTH), columns = strnlen(right, COMPARED_LENGTH);
    size_t cost[COMPARED_LENGTH + 1][COMPARED_LENGTH + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool same = tolower((unsigned char)left[i - 1]) == tolower((unsigned char)right[j - 1]);
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + !same);
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *names_nearest(const char *const *names, const char *word, bool *close)
{
    const char *nearest = names[0];
    assert(nearest);
    size_t least = SIZE_MAX;
    for (const char *const *name = names; *name; name++) {
        size_t distance = edit_distance(word, *name);
        if (distance > 2 && strlen(word) > 3 && str_after(*name, word))
            distance = 2;
        if (distance < least) {
            least = distance;
            nearest = *name;
        }
    }
    *close = least <= 1 + strlen(nearest) / 5;
    return nearest;
}

bool names_find(const char *const *names, const char *what, const char *word, unsigned *index, struct error *error)
{
    for (unsigned i = 0; names[i]; i++) {
        if (str_eq(names[i], word)) {
            *index = i;
            return true;
        }
    }

    bool close;
    const char *nearest = names_nearest(names, word, &close);
    if (close)
        return error_set(error, "unknown %s \"%.80s\"; did you mean \"%s\"?", what, word, nearest);

    CLEANUP(buf_done) struct buf all = {0};
    for (const char *const *name = names; *name; name++)
        buf_printf(&all, "%s%s", name == names ? "" : ", ", *name);
    return error_set(error, "unknown %s \"%.80s\"; the nearest is \"%s\" (valid: %s)", what, word, nearest,
                     buf_str(&all));
}
