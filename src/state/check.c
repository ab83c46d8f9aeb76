#include "ekstagd/state/check.h"

#include "ekstagd/base/text.h"

#include <string.h>

const char *check_status_name(enum check_status status)
{
    static const char *const names[CHECK_STATUS_COUNT] = {"ok", "unproven", "failed"};
    return names[status];
}

struct check *checks_add(struct checks *checks, const struct finding *place, const char *action,
                         enum check_status status, const char *remedy, const char *format, ...)
{
    struct finding fields = {0};
    memcpy(fields.fields, place->fields, sizeof fields.fields);
    struct check *check = VEC_PUSH(checks);
    va_list arguments;
    va_start(arguments, format);
    *check = (struct check){.status = status,
                            .action = xstrdup(action),
                            .place = finding_copy(&fields),
                            .message = xvasprintf(format, arguments),
                            .remedy = remedy ? remedy : "",
                            .serial = checks->len};
    va_end(arguments);
    return check;
}

bool checks_have(const struct checks *checks, size_t from, const char *action)
{
    while (from < checks->len && !str_eq(checks->items[from].action, action))
        from++;
    return from < checks->len;
}

size_t checks_count(const struct checks *checks, enum check_status status)
{
    size_t count = 0;
    VEC_EACH (check, checks)
        count += check->status == status;
    return count;
}

int check_order(const struct check *left, const struct check *right)
{
    int order = (int)left->status - (int)right->status;
    order = order ? order : str_order(left->action, right->action);
    order = order ? order : str_order(left->type, right->type);
    order = order ? order : str_order(left->place->fields[FIELD_KEY], right->place->fields[FIELD_KEY]);
    return order ? order : str_order(left->remedy, right->remedy);
}

static int compare_checks(const void *left_item, const void *right_item)
{
    const struct check *left = left_item, *right = right_item;
    int order = check_order(left, right);
    for (enum log_field field = 0; order == 0 && field <= FIELD_CLUSTER; field++)
        order = str_order(left->place->fields[field], right->place->fields[field]);
    return order ? order : (left->serial > right->serial) - (left->serial < right->serial);
}

void checks_sort(struct checks *checks)
{
    VEC_SORT(checks, compare_checks);
}

void checks_done(struct checks *checks)
{
    VEC_EACH (check, checks) {
        free(check->action);
        free(check->place);
        free(check->message);
    }
    VEC_FREE(checks);
}
