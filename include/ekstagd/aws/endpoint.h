/* Where a service is, in any partition. Pure. */
#pragma once

#include "ekstagd/base/error.h"
#include "ekstagd/core/services.h"

struct endpoint_options {
    const char *url; /* replaces AWS's own; may be NULL */
    bool fips, dual_stack;
    bool global_sts; /* the legacy global host, for the regions that had it */
};

struct endpoint {
    bool tls;
    char *origin;    /* "https://host:port" */
    char *authority; /* the Host header */
    char *host;      /* without port or brackets */
    char *path;      /* as written, with any query; may be empty */
    char *region;    /* to sign for; NULL from endpoint_parse */
};

/* A region becomes part of a host name, so it may hold only a-z, 0-9 and inner hyphens. */
bool region_is_valid(const char *region);

/* "aws", "aws-cn" and so on. A region that is not known belongs to "aws". */
const char *region_partition(const char *region);

/* Whether an account has to enable the region before it can be used. */
bool region_is_opt_in(const char *region);

/*
 * Where to assume a role, which takes a region that both accounts have enabled: `own` if it is on by default, or else
 * `other`, or else the partition's first. A URL of STS that names `own` keeps it. `other` and `sts_url` may be NULL.
 */
const char *region_for_roles(const char *own, const char *other, const char *sts_url);

/* Takes only http and https, with no user name. An error does not quote the URL, which might hold a password. */
MUST_USE bool endpoint_parse(struct endpoint *endpoint, const char *url, struct error *error);

/* As endpoint_parse, for a URL to which paths are added: it may have no query, and loses its last slash. */
MUST_USE bool endpoint_parse_base(struct endpoint *endpoint, const char *url, struct error *error);

MUST_USE bool endpoint_resolve(struct endpoint *endpoint, enum aws_service service, const char *region,
                               const struct endpoint_options *options, struct error *error);
void endpoint_done(struct endpoint *endpoint);
