#include "ekstagd/aws/sigv4.h"
#include "ekstagd/aws/timestamp.h"
#include "ekstagd/base/text.h"
#include "ekstagd/io/small_file.h"
#include "ekstagd/io/transport.h"
#include "support/aws_checks.h"

#include <glob.h>
#include <jansson.h>
#include <openssl/evp.h>
#include <sys/wait.h>

#define SUITE_SIZE 31

static char *read_file(const char *folder, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s%s", folder, name);
    struct buf text = {0};
    struct error error;
    assert_accepted(path, small_file_read(path, 65536, &text, &error), &error);
    return buf_take(&text);
}

static void assert_equals_file(const struct buf *actual, const char *folder, const char *name)
{
    AUTO_FREE char *expected = read_file(folder, name);
    if (!str_eq(buf_str(actual), expected))
        fail_msg("%s%s has:\n%s\nand not:\n%s", folder, name, expected, buf_str(actual));
}

static const char *member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

/* Cuts `text` up. The target may hold a space, and a header may go on over several lines. */
static struct sigv4_request split_request(char *text, struct strvec *headers)
{
    struct sigv4_request request = {.method = strsep(&text, " "), .headers = headers, .body = ""};
    char *target = strsep(&text, "\n"), *blank_line = strstr(text, "\n\n");
    *strrchr(target, ' ') = '\0';
    request.path = strsep(&target, "?");
    request.query = target ? target : "";
    if (blank_line) {
        request.body = blank_line + 2;
        blank_line[1] = '\0';
    }
    for (char *end = text; (end = strchr(end, '\n'));) {
        if (*++end == ' ')
            continue;
        *VEC_PUSH(headers) = xstrndup(text, (size_t)(end - text - 1));
        text = end;
    }
    return request;
}

static void add_signing_headers(struct strvec *headers, const json_t *context, const char *time, const char *body)
{
    const char *token = member(json_object_get(context, "credentials"), "token");
    http_header_add(headers, "X-Amz-Date", time);
    if (token && !json_is_true(json_object_get(context, "omit_session_token")))
        http_header_add(headers, "X-Amz-Security-Token", token);
    if (!json_is_true(json_object_get(context, "sign_body")))
        return;
    unsigned char hash[32];
    CLEANUP(buf_done) struct buf hex = {0};
    assert_true(EVP_Digest(body, strlen(body), hash, NULL, EVP_sha256(), NULL));
    for (size_t i = 0; i < sizeof hash; i++)
        buf_printf(&hex, "%02x", hash[i]);
    http_header_add(headers, "x-amz-content-sha256", hex.data);
}

static void check_stages(struct sigv4 *signer, const char *folder, const struct sigv4_scope *scope,
                         const struct sigv4_request *request)
{
    CLEANUP(buf_done) struct buf canonical = {0}, names = {0}, to_sign = {0}, signature = {0}, line = {0};
    sigv4_canonical_request(signer, &canonical, &names, request);
    assert_equals_file(&canonical, folder, "header-canonical-request.txt");
    sigv4_string_to_sign(signer, &to_sign, scope, canonical.data);
    assert_equals_file(&to_sign, folder, "header-string-to-sign.txt");
    sigv4_signature(signer, &signature, scope, to_sign.data);
    assert_equals_file(&signature, folder, "header-signature.txt");

    AUTO_FREE char *signed_request = read_file(folder, "header-signed-request.txt");
    buf_puts(&line, "\nAuthorization:");
    sigv4_authorization(signer, &line, scope, request);
    buf_putc(&line, '\n');
    assert_contains(signed_request, line.data);
}

static void check_vector(struct sigv4 *signer, const char *folder)
{
    AUTO_FREE char *text = read_file(folder, "request.txt"), *context_text = read_file(folder, "context.json");
    json_auto_t *context = json_loads(context_text, 0, NULL);
    const json_t *keys = json_object_get(context, "credentials");
    double seconds;
    char time[AMZ_DATE_SIZE];
    assert_true(timestamp_parse_iso(member(context, "timestamp"), &seconds));
    timestamp_format_amz(time, seconds);

    CLEANUP(strvec_done) struct strvec headers = {0};
    struct sigv4_request request = split_request(text, &headers);
    add_signing_headers(&headers, context, time, request.body);
    struct sigv4_scope scope = {time, member(context, "region"), member(context, "service"),
                                member(keys, "access_key_id"), member(keys, "secret_access_key")};
    check_stages(signer, folder, &scope, &request);
}

static void the_published_suite_passes_at_every_stage(UNUSED void **state)
{
    skip_without_vectors();
    glob_t folders;
    assert_int_equal(glob(VECTORS "/sigv4/*/", 0, NULL, &folders), 0);
    assert_int_equal(folders.gl_pathc, SUITE_SIZE);
    struct sigv4 *signer = sigv4_new();
    for (size_t i = 0; i < folders.gl_pathc; i++)
        check_vector(signer, folders.gl_pathv[i]);
    sigv4_free(signer);
    globfree(&folders);
}

static const struct sigv4_scope usual = {"20300131T120000Z", "eu-west-1", "eks", "id", "secret"};

/* e2e/test_signer_cases.py checks the same file against botocore. */
static void it_agrees_with_botocore_where_the_suite_is_silent(UNUSED void **state)
{
    json_auto_t *cases = json_load_file("test/data/signer_cases.json", 0, NULL);
    struct sigv4 *signer = sigv4_new();
    assert_true(json_array_size(cases) > 0);
    for (size_t i = 0; i < json_array_size(cases); i++) {
        const json_t *each = json_array_get(cases, i);
        CLEANUP(strvec_done) struct strvec headers = {0};
        CLEANUP(buf_done) struct buf authorization = {0};
        http_header_add(&headers, "X-Amz-Date", usual.time);
        http_header_add(&headers, "Host", member(each, "host"));
        sigv4_authorization(signer, &authorization, &usual,
                            &(struct sigv4_request){"GET", member(each, "path"), member(each, "query"), &headers, ""});
        if (!str_eq(strrchr(authorization.data, '=') + 1, member(each, "signature")))
            fail_msg("%s: %s", member(each, "name"), authorization.data);
    }
    sigv4_free(signer);
}

static void headers_are_trimmed_and_joined_in_the_order_sent(UNUSED void **state)
{
    char *lines[] = {"B:  z \t y ", "a:", "b: x"};
    CLEANUP(buf_done) struct buf canonical = {0}, names = {0};
    struct sigv4 *signer = sigv4_new();
    sigv4_canonical_request(signer, &canonical, &names,
                            &(struct sigv4_request){"GET", "", "", &(struct strvec){lines, 3, 3}, ""});
    assert_contains(canonical.data, "GET\n/\n\na:\nb:z y,x\n\na;b\ne3b0c442");
    sigv4_free(signer);
}

static char *signature_of(struct sigv4 *signer, const struct sigv4_scope *scope)
{
    struct buf signature = {0};
    sigv4_signature(signer, &signature, scope, "text");
    return buf_take(&signature);
}

static void the_kept_key_follows_the_day_the_scope_and_the_secret(UNUSED void **state)
{
    struct sigv4_scope scopes[] = {usual, usual, usual, usual};
    scopes[0].time = "20300201T000000Z";
    scopes[1].region = "eu-west-2";
    scopes[2].service = "ec2";
    scopes[3].secret_key = "rotated";
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        struct sigv4 *used = sigv4_new(), *fresh = sigv4_new();
        AUTO_FREE char *before = signature_of(used, &usual), *after = signature_of(used, &scopes[i]);
        AUTO_FREE char *expected = signature_of(fresh, &scopes[i]);
        assert_string_not_equal(after, before);
        assert_string_equal(after, expected);
        sigv4_free(used);
        sigv4_free(fresh);
    }
    sigv4_free(NULL);
}

static void an_openssl_without_sha256_ends_the_process_with_a_message(UNUSED void **state)
{
    int ends[2], status;
    assert_int_equal(pipe(ends), 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        EVP_set_default_properties(NULL, "provider=none");
        sigv4_free(sigv4_new());
        _exit(0);
    }
    close(ends[1]);
    CLEANUP(buf_done) struct buf message = {0};
    assert_int_equal(descriptor_drain(ends[0], 65536, &message), 0);
    close(ends[0]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_string_equal(buf_str(&message), "ekstagd: OpenSSL cannot compute HMAC-SHA256\n");
    assert_int_equal(WEXITSTATUS(status), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_published_suite_passes_at_every_stage),
        cmocka_unit_test(it_agrees_with_botocore_where_the_suite_is_silent),
        cmocka_unit_test(headers_are_trimmed_and_joined_in_the_order_sent),
        cmocka_unit_test(the_kept_key_follows_the_day_the_scope_and_the_secret),
        cmocka_unit_test(an_openssl_without_sha256_ends_the_process_with_a_message),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
