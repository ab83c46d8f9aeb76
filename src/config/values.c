#include "ekstagd/config/values.h"

#include "ekstagd/base/text.h"
#include "ekstagd/config/lookalikes.h"
#include "ekstagd/core/arn.h"
#include "ekstagd/core/policy.h"

#include <arpa/inet.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define ALPHANUMERIC DIGITS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

#define SHORTEST_DURATION_MS 100
#define LONGEST_DURATION_HOURS 168
#define LOWEST_RATE 0.1
#define HIGHEST_RATE 1e6

static bool made_of(const char *text, const char *characters, size_t shortest, size_t longest)
{
    size_t length = strspn(text, characters);
    return text[length] == '\0' && length >= shortest && length <= longest;
}

bool value_check_cluster(const char *text, struct error *error)
{
    if (made_of(text, ALPHANUMERIC "-_*?", 1, 100) && text[0] != '-' && text[0] != '_')
        return true;
    error_set(error,
              "\"%.120s\" is not a cluster name or glob: use up to 100 letters, digits, -, _, * and ?, "
              "and begin with neither - nor _",
              text);
    return lookalikes_note_non_ascii(text, error);
}

/* By shape, so that a new region needs no new release. A region becomes part of a host name. */
bool value_check_region(const char *text, struct error *error)
{
    const char *rest = text;
    unsigned words = 0;
    for (size_t length; (length = strspn(rest, LOWER)) > 0 && rest[length] == '-'; words++)
        rest += length + 1;
    if (words >= 2 && made_of(rest, DIGITS, 1, 3) && strlen(text) <= 63)
        return true;
    return error_set(error, "\"%.80s\" is not a region, such as eu-west-1", text);
}

bool value_check_owner(const char *text, struct error *error)
{
    return made_of(text, LOWER DIGITS "-", 1, 32) ||
           error_set(error, "\"%.80s\" is not an owner: use 1 to 32 of a-z, 0-9 and -", text);
}

bool value_check_token(const char *text, struct error *error)
{
    return made_of(text, ALPHANUMERIC "-", 1, 400) ||
           error_set(error, "\"%.80s\" is not a token: copy it from the hold's message", text);
}

static bool is_host(char *host)
{
    size_t length = strlen(host);
    if (host[0] != '[' || host[length - 1] != ']')
        return made_of(host, ALPHANUMERIC ".-", 1, 253);
    struct in6_addr address;
    host[length - 1] = '\0';
    return inet_pton(AF_INET6, host + 1, &address) == 1;
}

bool value_check_listen(const char *text, struct error *error)
{
    const char *colon = strrchr(text, ':');
    AUTO_FREE char *host = colon ? xstrndup(text, (size_t)(colon - text)) : NULL;
    if (!*text || (colon && is_host(host) && made_of(colon + 1, DIGITS, 1, 5) && strtol(colon + 1, NULL, 10) <= 65535))
        return true;
    return error_set(error, "\"%.80s\" is not HOST:PORT, such as 127.0.0.1:9464, 0.0.0.0:9464 or [::]:9464", text);
}

bool value_check_role_arn(const char *text, struct error *error)
{
    const char *rest = str_after(text, "arn:aws");
    rest = rest ? str_after(rest + strspn(rest, LOWER "-"), ":iam::") : NULL;
    rest = rest && strspn(rest, DIGITS) == 12 ? str_after(rest + 12, ":role/") : NULL;
    if (rest && made_of(rest, ALPHANUMERIC "_+=,.@-/!\"#$%&'()*:;<>?[\\]^`{|}~", 1, 576) &&
        strchr(rest, '\0')[-1] != '/')
        return true;
    return error_set(error, "\"%.120s\" is not a role's ARN, such as arn:aws:iam::111122223333:role/ekstagd", text);
}

bool value_check_role_name(const char *text, struct error *error)
{
    const char *slash = strrchr(text, '/');
    if (made_of(text, ALPHANUMERIC "_+=,.@-/", 1, 576) && text[0] != '/' &&
        made_of(slash ? slash + 1 : text, ALPHANUMERIC "_+=,.@-", 1, 64))
        return true;
    return error_set(error, "\"%.120s\" is not a role's name, such as ekstagd or tools/ekstagd", text);
}

bool value_check_unit(const char *text, struct error *error)
{
    const char *root = str_after(text, "r-"), *unit = str_after(text, "ou-");
    size_t head = unit ? strspn(unit, LOWER DIGITS) : 0;
    if ((root && made_of(root, LOWER DIGITS, 4, 32)) ||
        (head >= 4 && head <= 32 && unit[head] == '-' && made_of(unit + head + 1, LOWER DIGITS, 8, 32)))
        return true;
    return error_set(error, "\"%.80s\" is not the id of a unit or a root, such as ou-ab12-prod1234 or r-ab12", text);
}

bool value_check_account(const char *text, struct error *error)
{
    return account_is_valid(text) || error_set(error, "\"%.80s\" is not an account's id, which is 12 digits", text);
}

bool value_check_account_glob(const char *text, struct error *error)
{
    return (glob_has_wildcard(text) && made_of(text, DIGITS "*?", 1, 24)) || value_check_account(text, error);
}

bool value_check_region_glob(const char *text, struct error *error)
{
    return (glob_has_wildcard(text) && made_of(text, LOWER DIGITS "-*?", 1, 63)) || value_check_region(text, error);
}

bool value_check_external_id(const char *text, struct error *error)
{
    return made_of(text, ALPHANUMERIC "_+=,.@:/-", 2, 1224) ||
           error_set(error, "an external ID is 2 to 1224 letters, digits and any of _+=,.@:/-");
}

bool value_check_printable(const char *text, struct error *error)
{
    for (const char *rest = text; *rest;) {
        uint32_t character = utf8_next(&rest);
        if (character == UTF8_INVALID || character < 0x20 || (character >= 0x7f && character <= 0x9f))
            return error_set(error, "\"%.80s\" holds a control character or is not UTF-8", text);
    }
    return true;
}

bool value_check_name(const char *text, struct error *error)
{
    return *text ? value_check_printable(text, error) : error_set(error, "cannot be empty");
}

bool value_check_template(const char *text, struct error *error)
{
    CLEANUP(buf_done) struct buf expanded = {0};
    return placeholders_expand(text, &(struct placeholders){"", "", "", ""}, &expanded) ||
           error_set(error,
                     "\"%.120s\" has an unknown or unclosed ${...}: use ${cluster}, ${group}, ${region} or "
                     "${account}, and $$ for a dollar sign",
                     text);
}

bool value_parse_boolean(const char *text, bool *value, struct error *error)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strcasecmp(text, spellings[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return error_set(error, "expected true or false, not \"%.80s\"", text);
}

/* Digits and perhaps a fraction: none of the signs, exponents and words that strtod also takes. Gives the rest. */
static const char *take_decimal(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end > text && end == text + strspn(text, DIGITS ".") ? end : NULL;
}

static const char *take_unit(const char *text, double *milliseconds)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        *milliseconds = units[i].milliseconds;
        if (str_after(text, units[i].name))
            return text + strlen(units[i].name);
    }
    return NULL;
}

bool value_parse_duration(const char *text, double *seconds, struct error *error)
{
    double total = 0;
    const char *rest = text;
    do {
        double count, unit;
        rest = take_decimal(rest, &count);
        rest = rest ? take_unit(rest, &unit) : NULL;
        if (!rest)
            return error_set(error, "\"%.80s\" is not a duration, such as 15s; the units are ms, s, m and h", text);
        total += count * unit;
    } while (*rest);

    total = round(total);
    if (total < SHORTEST_DURATION_MS || total > LONGEST_DURATION_HOURS * 3600e3)
        return error_set(error, "\"%.80s\" is out of range: use at least %dms and at most %dh", text,
                         SHORTEST_DURATION_MS, LONGEST_DURATION_HOURS);
    *seconds = total / 1000;
    return true;
}

bool value_parse_rate(const char *text, double *rate, struct error *error)
{
    double number;
    const char *rest = take_decimal(text, &number);
    if (!rest || *rest || number < LOWEST_RATE || number > HIGHEST_RATE)
        return error_set(error, "\"%.80s\" is not a number of requests a second from %.1f to %.0f", text, LOWEST_RATE,
                         HIGHEST_RATE);
    *rate = number;
    return true;
}

bool value_parse_removal_limit(const char *text, struct removal_limit *limit, struct error *error)
{
    size_t digits = strspn(text, DIGITS), amount = strtoul(text, NULL, 10);
    if (str_eq(text, "none") || str_eq(text, "auto"))
        *limit = (struct removal_limit){str_eq(text, "none") ? LIMIT_NONE : LIMIT_AUTO, 0};
    else if (made_of(text, DIGITS, 1, 9))
        *limit = (struct removal_limit){LIMIT_COUNT, amount};
    else if (digits > 0 && str_eq(text + digits, "%") && amount <= 100)
        *limit = (struct removal_limit){LIMIT_PERCENT, amount};
    else
        return error_set(
            error, "\"%.80s\" is not a count such as 25, a whole share up to 100%% such as 20%%, auto or none", text);
    return true;
}
