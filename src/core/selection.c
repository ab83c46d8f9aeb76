#include "ekstagd/core/selection.h"

#include "ekstagd/base/text.h"

#include <string.h>

bool selection_add(struct selection *selection, const char *text, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *rest = copy;
    const char *parts[SELECT_LEVEL_COUNT];
    for (size_t level = 0; level < SELECT_GROUP; level++)
        parts[level] = strsep(&rest, "/");
    parts[SELECT_GROUP] = rest ? rest : "*";

    for (size_t level = 0; level < SELECT_LEVEL_COUNT; level++)
        if (!parts[level] || !*parts[level])
            return error_set(error, "\"%.120s\" is not ACCOUNT/REGION/CLUSTER[/GROUP], such as '*/*/prod/gpu-*'", text);
    if (parts[SELECT_ACCOUNT][strspn(parts[SELECT_ACCOUNT], "0123456789*?")])
        return error_set(error, "\"%.120s\" does not begin with an account's id, or a glob such as *", text);

    struct selector *selector = VEC_PUSH(selection);
    for (size_t level = 0; level < SELECT_LEVEL_COUNT; level++)
        selector->globs[level] = xstrdup(parts[level]);
    return true;
}

bool selection_admits(const struct selection *selection, const char *account, const char *region, const char *cluster,
                      const char *group)
{
    const char *const names[SELECT_LEVEL_COUNT] = {account, region, cluster, group};
    VEC_EACH (selector, selection) {
        bool matches = true;
        for (size_t level = 0; matches && level < SELECT_LEVEL_COUNT; level++)
            matches = !names[level] || glob_match(selector->globs[level], names[level]);
        if (matches)
            return true;
    }
    return selection->len == 0;
}

bool selection_names_accounts(const struct selection *selection)
{
    VEC_EACH (selector, selection)
        if (!str_eq(selector->globs[SELECT_ACCOUNT], "*"))
            return true;
    return false;
}

void selection_done(struct selection *selection)
{
    VEC_EACH (selector, selection)
        for (size_t level = 0; level < SELECT_LEVEL_COUNT; level++)
            free(selector->globs[level]);
    VEC_FREE(selection);
}
