/* The listening socket behind `listen`. */
#pragma once

#include "ekstagd/base/error.h"

/* `address` is a checked HOST:PORT or [IPV6]:PORT. Gives a non-blocking descriptor, or -1. */
int listener_open(const char *address, struct error *error);

/* The address and port that it was given, in the same form. The caller frees it. */
char *listener_address(int descriptor);
