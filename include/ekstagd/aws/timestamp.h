/* The ways in which AWS writes a time. Times are seconds since the epoch; no locale or time zone has a say. */
#pragma once

#include "ekstagd/base/alloc.h"

#include <stdbool.h>

#define AMZ_DATE_SIZE sizeof "20150830T123600Z"
#define ISO_DATE_SIZE sizeof "2015-08-30T12:36:00Z"

void timestamp_format_amz(char out[AMZ_DATE_SIZE], double time);
void timestamp_format_iso(char out[ISO_DATE_SIZE], double time);

/* "2015-08-30T12:36:00Z". The T may be a space, a fraction is dropped, and the Z may be "UTC", an offset or absent. */
MUST_USE bool timestamp_parse_iso(const char *text, double *time);

/* The same with its fraction, and only with a zone. */
MUST_USE bool timestamp_parse_rfc3339(const char *text, double *time);

/* "Sun, 30 Aug 2015 12:36:00 GMT". */
MUST_USE bool timestamp_parse_http(const char *text, double *time);
