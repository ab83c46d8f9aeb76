#include "support/userdata_cases.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEXT CLEANUP(buf_done) struct buf
#define CALL "/etc/eks/bootstrap.sh prod --kubelet-extra-args --node-labels=a=1\n"
#define SCRIPT "#!/bin/sh\n" CALL
#define NODE(kubelet) "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: {kubelet: {" kubelet "}}\n"
#define MIME "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"B\"\n\n"
#define PART(type) "--B\nContent-Type: " type "\n\n"
#define NODE_PART PART("application/node.eks.aws")
#define SHELL_PART PART("text/x-shellscript; charset=\"us-ascii\"")
#define END "--B--\n"

static void test_formats_are_told_apart(UNUSED void **state)
{
    static const struct userdata_case cases[] = {
        {"", ""},
        {" \n# nothing\n", ""},
        {"\n#!/usr/bin/env bash\n" CALL, "a=1"},
        {"#cloud-boothook\n" CALL, "a=1"},
        {CALL, "a=1"},
        {"#!/bin/sh\necho a\rb\n" CALL, "a=1"},
        {"#!/usr/bin/python3\n" CALL, "!no known format"},
        {"#include\n" CALL, "!no known format"},
        {"some words", "!no known format"},
        {"word1", "!base64"},
    };
    expect_userdata_cases(cases, COUNT_OF(cases), OS_UNKNOWN);
    expect_userdata("\xff\xfe<\0p\0", 6, "!not UTF-8");
    expect_userdata("\0", 1, "!binary");
}

static void test_mime(UNUSED void **state)
{
    static const struct userdata_case cases[] = {
        {MIME "preamble '\n" SHELL_PART SCRIPT END "epilogue '", "a=1"},
        {"\ncontent-type: Multipart/Mixed; x=y;\n\tBOUNDARY=B;z\n\n--B \t\nContent-Type: text/x-shellscript\n" SCRIPT
         "--B--\\\n",
         "a=1"},
        {MIME SHELL_PART "--Bx\n--C\n--\n" CALL END, "a=1"},
        {MIME "--B\n\n" SCRIPT "--B\n" END, "a=1"},
        {MIME PART("text/cloud-boothook") CALL END, "a=1"},
        {MIME PART("text/cloud-config") "runcmd:\n- " CALL END, "a=1"},
        {MIME PART("multipart/mixed; boundary=C") "--C\nContent-Transfer-Encoding: 7BIT\n\n" SCRIPT "--C--\n" END,
         "a=1"},
        {MIME NODE_PART NODE("flags: ['--node-labels=a=1,b=1'], config: {registerWithTaints: [{key: no}]}") SHELL_PART
         "echo hello\n" NODE_PART NODE("config: {registerWithTaints: [{key: t, effect: NoSchedule}]}")
             NODE_PART NODE("flags: [--node-labels=b=2]") END,
         "a=1 b=2 t=:NoSchedule"},
        {MIME NODE_PART NODE("flags: [--node-labels=b=1]") SHELL_PART CALL END, "more"},
        {MIME PART("text/plain") NODE("flags: [--node-labels=no=1]") END, "more"},
        {MIME SHELL_PART "#!/usr/bin/python3\n# it's\n" PART("text/html") "<p>\n" SHELL_PART CALL END, "a=1"},
        {MIME PART("text/cloud-config") "## template: jinja\n#cloud-config\nruncmd:\n- " CALL END, "more"},
        {MIME PART("text/x-shellscript") "## template: jinja\n#!/bin/sh\n{{ ds.join }}\n" END, "more"},
        {MIME PART("text/x-include-url") "https://example.com/join\n" SHELL_PART CALL END, "a=1 more"},
        {MIME SHELL_PART SCRIPT, "a=1"},
        {MIME SHELL_PART SCRIPT "--B\n", "a=1"},
        {MIME SHELL_PART "echo\n" NODE_PART NODE("flags: [--node-labels=a=1]"), "a=1"},
        {MIME PART("multipart/mixed; boundary=C") "--C\n\n" SCRIPT END, "a=1"},
        {MIME SCRIPT, "!boundary"},
        {"Content-Type: multipart/mixed\n\n--\n\n" SCRIPT "----\n", "!boundary"},
        {MIME SHELL_PART SCRIPT NODE_PART "{\n" END, "!not valid"},
        {MIME "--B\nContent-Transfer-Encoding: quoted-printable\n\n" SCRIPT END, "!encoding"},
        {MIME "--B\nContent-Transfer-Encoding: base64\n\nIyEK-IyEK\n" END, "!base64"},
        {MIME "--B\nContent-Transfer-Encoding: base64\n\nIy*K\n" END, "!base64"},
    };
    expect_userdata_cases(cases, COUNT_OF(cases), OS_UNKNOWN);

    static const char windows[] = MIME PART("text/plain") "<powershell>& $s -KubeletExtraArgs --node-labels=a=1"
                                                          "</powershell>\n" END;
    expect_userdata(windows, sizeof windows - 1, "a=1");
}

static void test_binary_parts(UNUSED void **state)
{
    static const char archive[] = MIME PART("application/zip") "PK\0\n" SHELL_PART CALL END;
    static const char script[] = MIME SHELL_PART "\0\n" END, node[] = MIME NODE_PART "\0\n" END;
    expect_userdata(archive, sizeof archive - 1, "a=1");
    expect_userdata(script, sizeof script - 1, "!binary");
    expect_userdata(node, sizeof node - 1, "!binary");
}

static void test_encoded_parts(UNUSED void **state)
{
    static const char node[] = NODE("flags: [--node-labels=a=1]");
    static const struct {
        const char *head, *content;
    } parts[] = {{NODE_PART, node},
                 {"--B\nContent-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n\n", SCRIPT}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        TEXT packed = {0}, message = {0}, again = {0};
        append_gzip(&packed, parts[i].content, strlen(parts[i].content));
        buf_printf(&message, MIME "%s", parts[i].head);
        append_base64(&message, packed.data, packed.len);
        buf_puts(&message, "\n" END);
        append_base64(&again, message.data, message.len);
        const struct userdata_case cases[] = {{message.data, "a=1"}, {again.data, "a=1"}};
        expect_userdata_cases(cases, COUNT_OF(cases), OS_UNKNOWN);
    }
}

static void test_gzip(UNUSED void **state)
{
    TEXT packed = {0};
    append_gzip(&packed, SCRIPT, 20);
    append_gzip(&packed, &SCRIPT[20], strlen(SCRIPT) - 20);
    expect_userdata(packed.data, packed.len, "a=1");
    expect_userdata(packed.data, packed.len + 1, "a=1");
    expect_userdata(packed.data, packed.len - 1, "!damaged");
    packed.data[packed.len - 5] ^= 1;
    expect_userdata(packed.data, packed.len, "!damaged");
}

static void test_size_is_limited(UNUSED void **state)
{
    for (size_t excess = 0; excess <= 10000; excess = excess ? excess * 10000 : 1) {
        TEXT text = {0}, packed = {0};
        buf_puts(&text, SCRIPT);
        append_repeated(&text, " ", USERDATA_SIZE_LIMIT - text.len + excess);
        append_gzip(&packed, text.data, text.len);
        expect_userdata(text.data, text.len, excess ? "!larger than" : "a=1");
        expect_userdata(packed.data, packed.len, excess ? "!larger than" : "a=1");
    }
}

static void test_parts_share_the_limit(UNUSED void **state)
{
    TEXT blanks = {0}, message = {0};
    append_repeated(&blanks, " ", USERDATA_SIZE_LIMIT / 2 + 1);
    buf_puts(&message, MIME);
    for (int i = 0; i < 2; i++) {
        buf_puts(&message, PART("application/x-gzip"));
        append_gzip(&message, blanks.data, blanks.len);
        buf_putc(&message, '\n');
    }
    buf_puts(&message, END);
    expect_userdata(message.data, message.len, "!larger than");
}

static void test_wrappings_are_limited(UNUSED void **state)
{
    TEXT packed = {0}, nested = {0};
    buf_puts(&packed, SCRIPT);
    for (int i = 0; i < 12; i++) {
        expect_userdata(packed.data, packed.len, "a=1");
        TEXT inner = TAKE(packed);
        append_gzip(&packed, inner.data, inner.len);
        buf_printf(&nested, "Content-Type: multipart/mixed; boundary=%d\n\n--%d\n", i, i);
    }
    for (int i = 11; i >= 0; i--)
        buf_printf(&nested, "--%d--\n", i);
    expect_userdata(packed.data, packed.len, "!too many times");
    expect_userdata(nested.data, nested.len, "!too many times");
}

static void test_as_ec2_gives_it(UNUSED void **state)
{
    TEXT text = {0};
    append_base64(&text, SCRIPT, strlen(SCRIPT));
    CLEANUP(userdata_done) struct userdata good = {0}, bad = {0};
    userdata_parse_base64(text.data, &good);
    userdata_parse_base64(SCRIPT, &bad);
    assert_string_equal(tagset_value(&good.kubelets[OS_LINUX].labels, "a"), "1");
    assert_string_equal(bad.unreadable, "its base64 is not valid");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_formats_are_told_apart),
        cmocka_unit_test(test_mime),
        cmocka_unit_test(test_binary_parts),
        cmocka_unit_test(test_encoded_parts),
        cmocka_unit_test(test_gzip),
        cmocka_unit_test(test_size_is_limited),
        cmocka_unit_test(test_parts_share_the_limit),
        cmocka_unit_test(test_wrappings_are_limited),
        cmocka_unit_test(test_as_ec2_gives_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
