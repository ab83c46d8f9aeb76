#include "ekstagd/config/names.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/lookalikes.h"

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
    *close = false;
    for (const char *const *name = names; *name; name++) {
        size_t distance = edit_distance(word, *name);
        bool is_start = strlen(word) > 3 && str_after(*name, word);
        bool is_close = is_start || distance <= MAX(1, MIN(strlen(word), strlen(*name)) / 4);
        if (is_start)
            distance = MIN(distance, 2);
        if (is_close == *close ? distance < least : is_close) {
            *close = is_close;
            least = distance;
            nearest = *name;
        }
    }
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
    error_set(error, "unknown %s \"%.80s\"", what, word);
    lookalikes_note_non_ascii(word, error);
    if (close)
        return error_set(error, "%s; did you mean \"%s\"?", error->message, nearest);

    CLEANUP(buf_done) struct buf all = {0};
    for (const char *const *name = names; *name; name++)
        buf_printf(&all, "%s%s", name == names ? "" : ", ", *name);
    return error_set(error, "%s (valid: %s)", error->message, buf_str(&all));
}
