#include "ekstagd/aws/account_walk.h"

#include "ekstagd/aws/services/organizations.h"

#define UNIT_LIMIT 5000 /* AWS allows fewer */

/* One listing at a time, since the service allows only a few calls a second. */
struct account_walk {
    struct aws_client *client;
    struct pager *pager;
    struct strvec units, accounts;
    size_t visited; /* of the units */
    account_walk_done_fn *done;
    void *context;
};

static void on_accounts(void *context, void *accounts, const struct error *error);

static void start(struct account_walk *walk, const struct aws_operation *operation, pager_done_fn *done)
{
    const char *unit = walk->units.len ? walk->units.items[walk->visited] : NULL;
    walk->pager = aws_client_start(walk->client, operation, unit, AWS_ROUTINE, done, walk);
}

static void finish(struct account_walk *walk, const struct error *cause)
{
    struct error error;
    if (cause)
        error = *cause;
    if (cause && walk->visited < walk->units.len) {
        error_set_coded(&error, cause->kind, cause->code, "%.80s: %s", walk->units.items[walk->visited],
                        cause->message);
        error.call = cause->call;
    }
    strvec_sort_unique(&walk->accounts);
    walk->done(walk->context, cause ? NULL : &walk->accounts, cause ? &error : NULL);
    account_walk_cancel(walk);
}

static void add_units(struct account_walk *walk, const struct strvec *units)
{
    for (size_t i = 0; i < units->len && walk->units.len <= UNIT_LIMIT; i++)
        if (!strvec_contains(&walk->units, units->items[i]))
            strvec_add(&walk->units, units->items[i]);
}

static void on_units(void *context, void *units, const struct error *error)
{
    struct account_walk *walk = context;
    struct error too_many;
    walk->pager = NULL;
    if (units)
        add_units(walk, units);
    if (walk->units.len > UNIT_LIMIT) {
        error_set_coded(&too_many, ERROR_TRANSIENT, "TooManyUnits", "there are over %d units", UNIT_LIMIT);
        error = &too_many;
    }
    if (error || ++walk->visited == walk->units.len)
        finish(walk, error);
    else
        start(walk, &organizations_list_accounts_for_parent, on_accounts);
}

static void on_accounts(void *context, void *accounts, const struct error *error)
{
    struct account_walk *walk = context;
    walk->pager = NULL;
    if (accounts)
        VEC_EACH (account, (struct strvec *)accounts)
            *VEC_PUSH(&walk->accounts) = TAKE(*account);
    if (error || walk->units.len == 0)
        finish(walk, error);
    else
        start(walk, &organizations_list_units_for_parent, on_units);
}

struct account_walk *account_walk_start(struct aws_client *client, const struct strvec *units,
                                        account_walk_done_fn *done, void *context)
{
    struct account_walk *walk = NEW(struct account_walk);
    *walk = (struct account_walk){.client = client, .done = done, .context = context};
    add_units(walk, units);
    start(walk, units->len ? &organizations_list_accounts_for_parent : &organizations_list_accounts, on_accounts);
    return walk;
}

void account_walk_cancel(struct account_walk *walk)
{
    if (!walk)
        return;
    pager_cancel(walk->pager);
    strvec_done(&walk->units);
    strvec_done(&walk->accounts);
    free(walk);
}
