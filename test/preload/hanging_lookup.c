/* For LD_PRELOAD: a name lookup that adds a line to ./lookups, and then waits for ./resolver-wakes to exist. */
#include <fcntl.h>
#include <netdb.h>
#include <stdio.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's names are reserved */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **result)
{
    (void)service, (void)hints, (void)result;
    int log = open("lookups", O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(log, "%s\n", name);
    close(log);
    while (access("resolver-wakes", F_OK) != 0)
        usleep(20000);
    return EAI_AGAIN;
}
