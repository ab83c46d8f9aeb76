/* The transport on curl's multi interface, driven by libev. */
#pragma once

#include "ekstagd/io/transport.h"

struct ev_loop;

struct transport *curl_transport_new(struct ev_loop *ev, struct error *error);

/* Its transfers must have finished or been cancelled. Takes NULL. */
void curl_transport_free(struct transport *base);
