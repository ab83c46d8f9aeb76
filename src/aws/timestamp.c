#include "ekstagd/aws/timestamp.h"

#include "ekstagd/base/text.h"

#include <locale.h>
#include <math.h>
#include <string.h>
#include <time.h>

#define END_OF_YEAR_9999 253402300799.0

static struct tm *split(double time, struct tm *fields)
{
    time_t seconds = (time_t)fmin(fmax(time, 0), END_OF_YEAR_9999);
    return gmtime_r(&seconds, fields);
}

void timestamp_format_amz(char out[AMZ_DATE_SIZE], double time)
{
    strftime(out, AMZ_DATE_SIZE, "%Y%m%dT%H%M%SZ", split(time, &(struct tm){0}));
}

void timestamp_format_iso(char out[ISO_DATE_SIZE], double time)
{
    strftime(out, ISO_DATE_SIZE, "%Y-%m-%dT%H:%M:%SZ", split(time, &(struct tm){0}));
}

/* Gives the rest of the text, or NULL. */
static const char *read_fields(const char *text, const char *format, struct tm *fields)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    if (!c_locale)
        out_of_memory();
    const char *rest = strptime_l(text, format, fields, c_locale);
    freelocale(c_locale);
    return rest;
}

bool timestamp_parse_iso(const char *text, double *time)
{
    struct tm fields = {0}, zone = {0};
    const char *rest = read_fields(text, "%Y-%m-%d", &fields);
    if (rest)
        rest = *rest == 'T' || *rest == ' ' ? read_fields(rest + 1, "%H:%M:%S", &fields) : NULL;
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest && *rest)
        rest = str_eq(rest, "UTC") ? "" : read_fields(rest, "%z", &zone);
    if (!rest || *rest)
        return false;
    *time = (double)(timegm(&fields) - zone.tm_gmtoff);
    return true;
}

bool timestamp_parse_rfc3339(const char *text, double *time)
{
    const char *clock = strchr(text, ':'), *fraction = strchr(text, '.');
    if (!clock || !strpbrk(clock, "Z+-") || !timestamp_parse_iso(text, time))
        return false;
    *time += fraction ? strtod(fraction, NULL) : 0;
    return true;
}

bool timestamp_parse_http(const char *text, double *time)
{
    struct tm fields = {0};
    if (!str_eq(read_fields(text, "%a, %d %b %Y %H:%M:%S GMT", &fields), ""))
        return false;
    *time = (double)timegm(&fields);
    return true;
}
