#include "ekstagd/daemon/listener.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

/* Gives an errno value. */
static int listen_at(const struct addrinfo *place, int *descriptor)
{
    int candidate = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (candidate < 0)
        return errno;
    /* A restart need not wait for old connections to time out, and [::] serves IPv4 whatever the system's default. */
    setsockopt(candidate, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (place->ai_family == AF_INET6)
        setsockopt(candidate, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(candidate, place->ai_addr, place->ai_addrlen) != 0 || listen(candidate, SOMAXCONN) != 0) {
        int problem = errno;
        close(candidate);
        return problem;
    }
    *descriptor = candidate;
    return 0;
}

int listener_open(const char *address, struct error *error)
{
    const char *colon = strrchr(address, ':');
    size_t bracket = address[0] == '[';
    AUTO_FREE char *host = xstrndup(address + bracket, (size_t)(colon - address) - 2 * bracket);
    const struct addrinfo hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *places;
    int problem = getaddrinfo(host, colon + 1, &hints, &places);
    if (problem) {
        error_set(error, "cannot listen on %s: %s", address, gai_strerror(problem));
        return -1;
    }

    /* A name may have an address that this host lacks. A port that is taken is no reason to try the next. */
    int descriptor = -1;
    for (const struct addrinfo *place = places; place; place = place->ai_next)
        if ((problem = listen_at(place, &descriptor)) != EADDRNOTAVAIL && problem != EAFNOSUPPORT)
            break;
    freeaddrinfo(places);
    if (problem)
        error_set(error, "cannot listen on %s: %s%s", address, strerror(problem),
                  problem == EADDRINUSE ? "; choose another port for `listen`, or stop what holds this one" : "");
    return descriptor;
}

char *listener_address(int descriptor)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    if (getsockname(descriptor, (struct sockaddr *)&bound, &size) == 0)
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    return xasprintf(bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}
