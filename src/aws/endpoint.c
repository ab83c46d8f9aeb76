#include "ekstagd/aws/endpoint.h"

#include "ekstagd/base/text.h"

#include <string.h>
#include <strings.h>

#define LABEL_LIMIT 63
#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define HOST_CHARACTERS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "-._"

struct partition {
    const char *region_prefix, *name, *suffix, *dual_stack_suffix;
    const char *home_region; /* of its global services */
};

static const struct partition *partition_of(const char *region)
{
    static const struct partition partitions[] = {
        {"us-gov-", "aws-us-gov", "amazonaws.com", "api.aws", "us-gov-west-1"},
        {"cn-", "aws-cn", "amazonaws.com.cn", "api.amazonwebservices.com.cn", "cn-northwest-1"},
        {"eusc-de-", "aws-eusc", "amazonaws.eu", "api.amazonwebservices.eu", "eusc-de-east-1"},
        {"us-iso-", "aws-iso", "c2s.ic.gov", "api.aws.ic.gov", "us-iso-east-1"},
        {"us-isob-", "aws-iso-b", "sc2s.sgov.gov", "api.aws.scloud", "us-isob-east-1"},
        {"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk", "api.cloud-aws.adc-e.uk", "eu-isoe-west-1"},
        {"us-isof-", "aws-iso-f", "csp.hci.ic.gov", "api.aws.hci.ic.gov", "us-isof-south-1"},
        {"", "aws", "amazonaws.com", "api.aws", "us-east-1"},
    };
    const struct partition *partition = partitions;
    while (!str_after(region, partition->region_prefix))
        partition++;
    return partition;
}

const char *region_partition(const char *region)
{
    return partition_of(region)->name;
}

bool region_is_valid(const char *region)
{
    size_t length = strspn(region, LOWER_CASE DIGITS "-");
    return length > 0 && length <= LABEL_LIMIT && !region[length] && region[0] != '-' && region[length - 1] != '-';
}

/* Gives what follows the host and port, or NULL. */
static const char *read_authority(const char *text, const char **host, size_t *host_length)
{
    bool bracketed = *text == '[';
    *host = text + bracketed;
    *host_length = strspn(*host, bracketed ? DIGITS "abcdefABCDEF:." : HOST_CHARACTERS);
    const char *rest = *host + *host_length;
    if (!*host_length || (bracketed && *rest++ != ']'))
        return NULL;
    if (*rest == ':') {
        size_t digits = strspn(++rest, DIGITS);
        if (!digits || strtoul(rest, NULL, 10) > UINT16_MAX)
            return NULL;
        rest += digits;
    }
    return !*rest || *rest == '/' ? rest : NULL;
}

static bool is_plain_path(const char *path)
{
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++)
        if (*byte <= ' ' || *byte > '~' || *byte == '#')
            return false;
    return true;
}

bool endpoint_parse(struct endpoint *endpoint, const char *url, struct error *error)
{
    bool tls = strncasecmp(url, "https://", 8) == 0;
    if (!tls && strncasecmp(url, "http://", 7) != 0)
        return error_set(error, "the URL must begin with https:// or http://");
    size_t host_length;
    const char *host, *authority = url + (tls ? 8 : 7), *path = read_authority(authority, &host, &host_length);
    if (!path || !is_plain_path(path))
        return error_set(error, "the URL must have the form https://HOST[:PORT][/PATH]");
    *endpoint = (struct endpoint){.tls = tls,
                                  .origin = xstrndup(url, (size_t)(path - url)),
                                  .authority = xstrndup(authority, (size_t)(path - authority)),
                                  .host = xstrndup(host, host_length),
                                  .path = xstrdup(path)};
    return true;
}

bool endpoint_parse_base(struct endpoint *endpoint, const char *url, struct error *error)
{
    if (strchr(url, '?'))
        return error_set(error, "the URL may not have a query");
    if (!endpoint_parse(endpoint, url, error))
        return false;
    for (size_t length = strlen(endpoint->path); length && endpoint->path[length - 1] == '/';)
        endpoint->path[--length] = '\0';
    return true;
}

static bool is_legacy_region(const char *region)
{
    static const char *const legacy_regions[] = {
        "ap-northeast-1", "ap-south-1", "ap-southeast-1", "ap-southeast-2", "ca-central-1",
        "eu-central-1",   "eu-north-1", "eu-west-1",      "eu-west-2",      "eu-west-3",
        "sa-east-1",      "us-east-1",  "us-east-2",      "us-west-1",      "us-west-2",
    };
    for (size_t i = 0; i < COUNT_OF(legacy_regions); i++)
        if (str_eq(region, legacy_regions[i]))
            return true;
    return false;
}

bool region_is_opt_in(const char *region)
{
    return str_eq(region_partition(region), "aws") && !is_legacy_region(region) && !str_eq(region, "ap-northeast-3");
}

const char *region_for_roles(const char *own, const char *other, const char *sts_url)
{
    AUTO_FREE char *label = xasprintf(".%s.", own);
    if (!region_is_opt_in(own) || str_eq(own, "aws-global") || (sts_url && strstr(sts_url, label)))
        return own;
    bool suits = other && str_eq(region_partition(other), region_partition(own)) && !region_is_opt_in(other);
    return suits ? other : partition_of(own)->home_region;
}

static bool uses_global_sts(const char *region, const struct endpoint_options *options)
{
    if (options->url || options->fips || options->dual_stack)
        return false;
    return (options->global_sts && is_legacy_region(region)) || str_eq(region, "aws-global");
}

static char *regional_url(const struct aws_service_row *service, const char *region,
                          const struct endpoint_options *options)
{
    const struct partition *partition = partition_of(region);
    const char *host = service->host, *after = options->fips ? "-fips" : "";
    if (options->fips && !options->dual_stack) {
        if (str_eq(partition->name, "aws-us-gov")) {
            after = "";
        } else if (str_eq(partition->name, "aws") && service->fips_host) {
            host = service->fips_host;
            after = "";
        }
    }
    return xasprintf("https://%s%s.%s.%s", host, after, region,
                     options->dual_stack ? partition->dual_stack_suffix : partition->suffix);
}

bool endpoint_resolve(struct endpoint *endpoint, enum aws_service service, const char *region,
                      const struct endpoint_options *options, struct error *error)
{
    if (!region_is_valid(region))
        return error_set(error, "\"%s\" is not a region name, such as eu-west-1", region);
    if (options->url && (options->fips || options->dual_stack))
        return error_set(error, "%s cannot be combined with an endpoint URL for %s",
                         options->fips ? "AWS_USE_FIPS_ENDPOINT" : "AWS_USE_DUALSTACK_ENDPOINT",
                         aws_service_name(service));

    if (aws_service(service)->is_global)
        region = partition_of(region)->home_region;
    bool global = service == SERVICE_STS && uses_global_sts(region, options);
    AUTO_FREE char *standard =
        global ? xstrdup("https://sts.amazonaws.com") : regional_url(aws_service(service), region, options);
    if (!endpoint_parse_base(endpoint, options->url ? options->url : standard, error))
        return false;
    endpoint->region = xstrdup(global ? "us-east-1" : region);
    return true;
}

void endpoint_done(struct endpoint *endpoint)
{
    free(endpoint->origin);
    free(endpoint->authority);
    free(endpoint->host);
    free(endpoint->path);
    free(endpoint->region);
    *endpoint = (struct endpoint){0};
}
