/* An organization whose accounts have no clusters, reached by SSO: the answers of AWS, and a record of the questions.
 */
#pragma once

#include "ekstagd/io/transport.h"

#define ACCOUNTS 24
#define REGIONS 2
#define UNITS 4 /* the configured one, its child, its grandchild, and one outside */

struct member {
    unsigned unit;
    bool active, has_role, hangs, shut[REGIONS];
    double assumed_at, asked_at[REGIONS]; /* the latest attempts, or 0 */
    unsigned refusals[REGIONS];           /* in a row */
};

struct world {
    struct member members[ACCOUNTS];
    double listing_fails_until, sso_fails_until;

    /* For the checker: these come before the answer. */
    void (*assuming)(unsigned account);
    void (*asking)(unsigned account, unsigned region);
    void (*listed)(unsigned account);
    unsigned long requests, refreshes;
};

extern struct world world;
extern struct transport world_transport;

/* Logs in, as the AWS CLI would. */
void world_log_in(const char *cache_path);

/* Fails unless the CLI could still refresh the login that is in the cache. */
void world_check_login(const char *cache_path);

_Noreturn void broken(const char *format, ...) PRINTF_LIKE(1, 2);
