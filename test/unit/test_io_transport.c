/* How long the transport waits, against a server on loopback that shares its loop. */
#include "ekstagd/io/runtime.h"
#include "ekstagd/io/transport.h"
#include "support/aws_checks.h"

#include <netinet/in.h>

#define HEADERS "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n"
#define PIECE "0123456789"
#define PAUSE 0.25
#define AMPLE 120

struct exchange {
    struct runtime runtime;
    struct timer *timer;
    int listener, connection;
    unsigned pieces;
    char *outcome;
};

static void send_piece(void *context)
{
    struct exchange *exchange = context;
    loop_timer_start(exchange->timer, PAUSE);
    const char *piece = exchange->connection < 0 ? HEADERS : PIECE;
    if (exchange->connection < 0)
        exchange->connection = accept(exchange->listener, NULL, NULL);
    if (exchange->connection >= 0 && exchange->pieces) {
        exchange->pieces--;
        send(exchange->connection, piece, strlen(piece), 0);
    }
}

static void on_done(void *context, const struct http_reply *reply, const struct error *error)
{
    struct exchange *exchange = context;
    exchange->outcome =
        reply ? xasprintf("%zu bytes", reply->body.len) : xasprintf("%s: %s", error->code, error->message);
    runtime_stop(&exchange->runtime);
}

/* The headers are the first of the eleven pieces of a whole reply. */
static void assert_outcome(unsigned pieces, double timeout, double time_limit, const char *expected)
{
    struct exchange exchange = {
        .listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), .connection = -1, .pieces = pieces};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    assert_int_equal(bind(exchange.listener, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(exchange.listener, 1), 0);
    assert_int_equal(getsockname(exchange.listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    AUTO_FREE char *url = xasprintf("http://127.0.0.1:%d/", ntohs(address.sin_port));

    struct error error;
    assert_true(runtime_open(&exchange.runtime, &error));
    exchange.timer = loop_timer_new(exchange.runtime.loop, send_piece, &exchange);
    loop_timer_start(exchange.timer, 0);
    struct http_request request = {.method = "GET",
                                   .url = url,
                                   .headers = &(struct strvec){0},
                                   .no_proxy = true,
                                   .reply_limit = 100,
                                   .timeout = timeout,
                                   .time_limit = time_limit};
    transport_start(exchange.runtime.transport, &request, on_done, &exchange);
    runtime_run(&exchange.runtime);
    loop_timer_free(exchange.timer);
    runtime_close(&exchange.runtime);
    close(exchange.connection);
    close(exchange.listener);
    assert_contains(exchange.outcome, expected);
    free(exchange.outcome);
}

static void a_slow_and_steady_body_outlasts_the_timeout(UNUSED void **state)
{
    assert_outcome(11, 2, AMPLE, "100 bytes");
}

static void silence_does_not(UNUSED void **state)
{
    assert_outcome(0, 1, AMPLE, "Timeout: Operation too slow");
}

static void nothing_outlasts_the_time_limit(UNUSED void **state)
{
    assert_outcome(11, AMPLE, 2 * PAUSE, "timed out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_and_steady_body_outlasts_the_timeout),
        cmocka_unit_test(silence_does_not),
        cmocka_unit_test(nothing_outlasts_the_time_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
