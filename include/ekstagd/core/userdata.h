/* Reads a launch template's user data. */
#pragma once

#include "ekstagd/core/userdata/facts.h"

/* Both fill a zeroed struct, from any input at all. The second takes the user data as EC2 gives it. */
void userdata_parse(const void *bytes, size_t length, struct userdata *userdata);
void userdata_parse_base64(const char *text, struct userdata *userdata);
