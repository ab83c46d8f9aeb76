#include "ekstagd/daemon/server.h"

#include "ekstagd/base/text.h"
#include "ekstagd/daemon/listener.h"

#include <ev.h>
#include <microhttpd.h>
#include <string.h>
#include <unistd.h>

#define CONNECTION_LIMIT 32U
#define IDLE_SECONDS 10U
#define REQUEST_BYTES ((size_t)16 << 10)

/* After each turn the server is deaf for this long, so that a flood cannot keep the loop busy. */
#define REST_SECONDS 0.01

static const struct {
    const char *path, *type;
} pages[PAGE_COUNT] = {
    [PAGE_METRICS] = {"/metrics", "text/plain; version=0.0.4; charset=utf-8"},
    [PAGE_STATUS] = {"/status", "application/json"},
};

struct server {
    struct MHD_Daemon *http;
    char *address;
    struct ev_loop *ev;
    ev_io activity;
    struct timer *rest_timer, *deadline_timer;
    VEC(struct MHD_Connection *) connections; /* oldest first */
    struct MHD_Response *answers[PAGE_COUNT]; /* shared by the requests of one turn */
    server_page_fn *print_page;
    void *context;
};

static struct MHD_Response *new_response(const char *text, const char *type)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
    require_memory(response && MHD_add_response_header(response, "Content-Type", type) == MHD_YES &&
                   MHD_add_response_header(response, "Allow", "GET, HEAD") == MHD_YES);
    return response;
}

static enum MHD_Result send_text(struct MHD_Connection *connection, unsigned status, const char *text)
{
    struct MHD_Response *response = new_response(text, "text/plain; charset=utf-8");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result send_page(struct server *server, enum page page, struct MHD_Connection *connection)
{
    if (!server->answers[page]) {
        CLEANUP(buf_done) struct buf text = {0};
        server->print_page(server->context, page, &text);
        server->answers[page] = new_response(buf_str(&text), pages[page].type);
    }
    return MHD_queue_response(connection, MHD_HTTP_OK, server->answers[page]);
}

/* It answers at the end of the headers, so no body is ever read and the connection closes after the reply. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, UNUSED const char *version, UNUSED const char *body,
                                  UNUSED size_t *body_size, UNUSED void **request_state)
{
    if (!str_eq(method, "GET") && !str_eq(method, "HEAD"))
        return send_text(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "only GET and HEAD are served\n");
    for (enum page page = 0; page < PAGE_COUNT; page++)
        if (str_eq(path, pages[page].path))
            return send_page(context, page, connection);
    if (str_eq(path, "/healthz"))
        return send_text(connection, MHD_HTTP_OK, "ok\n");
    return send_text(connection, MHD_HTTP_NOT_FOUND, "only /metrics, /status and /healthz are served\n");
}

/* The oldest connection makes way for the newest. Otherwise idle clients could fail a liveness probe. */
static void on_connection(void *context, struct MHD_Connection *connection, UNUSED void **connection_state,
                          enum MHD_ConnectionNotificationCode change)
{
    struct server *server = context;
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
        for (size_t i = server->connections.len; i-- > 0;)
            if (server->connections.items[i] == connection)
                VEC_REMOVE(&server->connections, i);
        return;
    }
    *VEC_PUSH(&server->connections) = connection;
    if (server->connections.len > CONNECTION_LIMIT) {
        shutdown(MHD_get_connection_info(server->connections.items[0], MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                 SHUT_RDWR);
        VEC_REMOVE(&server->connections, 0);
    }
}

static void take_turn(void *context)
{
    struct server *server = context;
    MHD_run(server->http);
    for (enum page page = 0; page < PAGE_COUNT; page++)
        if (server->answers[page])
            MHD_destroy_response(TAKE(server->answers[page]));
    ev_io_stop(server->ev, &server->activity);
    loop_timer_stop(server->deadline_timer);
    loop_timer_start(server->rest_timer, REST_SECONDS);
}

static void on_activity(UNUSED struct ev_loop *ev, ev_io *watcher, UNUSED int events)
{
    take_turn(watcher->data);
}

static void await_turn(void *context)
{
    struct server *server = context;
    MHD_UNSIGNED_LONG_LONG milliseconds;
    ev_io_start(server->ev, &server->activity);
    if (MHD_get_timeout(server->http, &milliseconds) == MHD_YES)
        loop_timer_start(server->deadline_timer, (double)milliseconds / 1000);
}

/* The library's own limit is higher than ours, since a connection that has made way is closed in a later turn. */
static struct MHD_Daemon *start_http(struct server *server, int listener)
{
    /* clang-format off */
    return MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, server,
                            MHD_OPTION_LISTEN_SOCKET, listener,
                            MHD_OPTION_CONNECTION_LIMIT, 2 * CONNECTION_LIMIT,
                            MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, REQUEST_BYTES,
                            MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
                            MHD_OPTION_END);
    /* clang-format on */
}

struct server *server_new(const struct runtime *runtime, const char *address, server_page_fn *print_page, void *context,
                          struct error *error)
{
    int listener = listener_open(address, error);
    if (listener < 0)
        return NULL;
    struct server *server = NEW(struct server);
    *server = (struct server){.address = listener_address(listener),
                              .ev = runtime->ev,
                              .rest_timer = loop_timer_new(runtime->loop, await_turn, server),
                              .deadline_timer = loop_timer_new(runtime->loop, take_turn, server),
                              .print_page = print_page,
                              .context = context};
    server->http = start_http(server, listener);
    if (!server->http) {
        error_set(error, "cannot listen on %s: the HTTP server did not start", address);
        close(listener);
        server_free(server);
        return NULL;
    }
    ev_io_init(&server->activity, on_activity, MHD_get_daemon_info(server->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
               EV_READ);
    server->activity.data = server;
    await_turn(server);
    return server;
}

const char *server_address(const struct server *server)
{
    return server->address;
}

void server_free(struct server *server)
{
    if (!server)
        return;
    if (server->http) {
        ev_io_stop(server->ev, &server->activity);
        MHD_stop_daemon(server->http);
    }
    loop_timer_free(server->rest_timer);
    loop_timer_free(server->deadline_timer);
    VEC_FREE(&server->connections);
    free(server->address);
    free(server);
}
