#include "support/userdata_cases.h"

#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define TEXT CLEANUP(buf_done) struct buf
#define NODE "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n"
#define KUBELET(yaml) NODE "spec:\n  kubelet: " yaml "\n"
#define CLOUD "#cloud-config\n"
#define LABELS "[settings.kubernetes.node-labels]\n"
#define TAINTS "[settings.kubernetes.node-taints]\n"
#define BESIDE_A_LABEL(toml) LABELS "a = '1'\n[settings.other]\n" toml

static void test_node_config(UNUSED void **state)
{
    static const struct userdata_case cases[] = {
        {"---\n" NODE "spec:\n  kubelet:\n    flags:\n    # - --node-labels=no=1\n    - --node-labels=\"a=010\"\n"
         "    - --node-labels\n    - b=no\n---\n",
         "a=010 b=no"},
        {"{\"apiVersion\": \"node.eks.aws/v1alpha1\", \"kind\": \"NodeConfig\", \"spec\": {\"kubelet\": {\"flags\": "
         "[\"--node-labels=a=1\"]}}}",
         "a=1"},
        {KUBELET("{config: {registerWithTaints: [{key: t, value: 'null', effect: NoExecute}, "
                 "{key: u, value: null, effect: NoSchedule}, {key: v}]}}"),
         "t=null:NoExecute u=:NoSchedule more"},
        {KUBELET("{flags: [--register-with-taints=flag:NoSchedule], "
                 "config: {registerWithTaints: [{key: t, effect: NoExecute}]}}"),
         "flag=:NoSchedule"},
        {KUBELET("{flags: ['--node-labels=a=1,zone=$(zone)']}"), "a=1 more"},
        {NODE "x: &m {y: &l [&s --node-labels=a=1]}\nspec: {kubelet: {flags: *l}}", "a=1"},
        {NODE "spec: {instance: {localStorage: {strategy: RAID0}}}", "storage"},
        {KUBELET("{config: {kubeReserved: {ephemeral-storage: 9Gi}}}"), "storage"},
        {KUBELET("{config: {evictionHard: {nodefs.available: 30%}}}"), "storage"},
        {KUBELET("{config: {systemReserved: {ephemeral-storage: 1Gi}}}"), "storage"},
        {KUBELET("{config: {kubeReserved: {ephemeral-storage: 1Gi}, evictionHard: {nodefs.available: 10%}}}"), ""},
        {NODE "metadata:\n  creationTimestamp: null\nspec:\n  containerd: {}\n  instance:\n    localStorage: {}\n"
              "  kubelet:\n    flags:\n    - --node-labels=\"a=1\"\n",
         "a=1"},
        {NODE "spec: {instance: {localStorage: }}", ""},
        {NODE "spec: {instance: {localStorage: {strategy: ''}}}", ""},
        {NODE "spec: {instance: {localStorage: {}}, kubelet: {flags: [--root-dir=/data]}}", "storage"},
        {KUBELET(""), ""},
        {KUBELET("{flags: --node-labels=a=1}"), "!wrong type"},
        {KUBELET("{flags: [[--node-labels=a=1]]}"), "!wrong type"},
        {KUBELET("{flags: [--node-labels=a=1], flags: []}"), "!repeats a key"},
        {KUBELET("{<<: {flags: [--node-labels=a=1]}}"), "!merges"},
        {KUBELET("{flags: [\"--node-labels=a=1\\0x\"]}"), "!not valid"},
        {KUBELET("{flags: [}"), "!not valid"},
        {KUBELET("*missing"), "!alias"},
        {KUBELET("&loop {flags: [*loop]}"), "!wrong type"},
        {NODE "---\n" NODE, "!several documents"},
        {NODE "---\ntext", "!several documents"},
        {"%TAG ! x\n---\n" NODE, "!%TAG"},
        {"apiVersion: node.eks.aws/v1alpha1\nkind: Other", "!not a NodeConfig"},
        {"apiVersion: v1\ngroup: node.eks.aws/", "!not a NodeConfig"},
    };
    expect_userdata_cases(cases, COUNT_OF(cases), OS_NODEADM);
}

static void test_cloud_config(UNUSED void **state)
{
    static const struct userdata_case cases[] = {
        {CLOUD "runcmd:\n- [echo, \"it's\"]\n- [/etc/eks/bootstrap.sh, prod, --kubelet-extra-args, "
               "'--node-labels=a=1 --register-with-taints=\"t:NoSchedule\"']",
         "a=1 t=:NoSchedule"},
        {CLOUD "bootcmd:\n- export KUBELET_EXTRA_ARGS=--node-labels=a=1\n- /etc/eks/bootstrap.sh prod", "a=1"},
        {CLOUD "write_files:\n- {path: /etc/eksctl/kubelet.env, content: 'NODE_LABELS=a=1'}", "more"},
        {CLOUD "write_files:\n- {path: /opt/x, encoding: b64, content: eAo=}", "more"},
        {CLOUD "write_files:\n- {path: /opt/x, content: !!binary eAo=}", "more"},
        {CLOUD "write_files:\n- {path: /etc/motd, encoding: text/plain, content: hello}\n- {path: /empty}", ""},
        {CLOUD "runcmd:\n- - /bin/bash\n  - -c\n  - echo before\n- - /bin/bash\n  - -c\n  - |\n    #!/bin/bash\n"
               "    L=a=1\n    /etc/eks/bootstrap.sh prod \\\n      --kubelet-extra-args \"--node-labels=$L "
               "--register-with-taints='t:NoSchedule'\"\n",
         "a=1 t=:NoSchedule"},
        {CLOUD "runcmd:\n- [bash, -c, 'source /helper.sh; /etc/eks/bootstrap.sh prod --kubelet-extra-args "
               "\"--node-labels=${NODE_LABELS}\"']",
         "more"},
        {CLOUD "runcmd:\n- [bash, -c, L=a=1]\n- /etc/eks/bootstrap.sh prod --kubelet-extra-args --node-labels=$L",
         "more"},
        {CLOUD "runcmd:\n- L=a=1\n- [/etc/eks/bootstrap.sh, prod, --kubelet-extra-args, --node-labels=$L]", "more"},
        {CLOUD "mounts: [[/dev/xvdc, /var/lib/kubelet]]", "storage"},
        {CLOUD, ""},
        {CLOUD "runcmd: [{a: b}]", "!wrong type"},
        {CLOUD "runcmd: [\"echo 'open\"]", "!unclosed"},
        {"#cloud-config-archive\n- a", "!no known format"},
        {"## template: jinja\n" CLOUD "runcmd: [/etc/eks/bootstrap.sh]", "!no known format"},
    };
    expect_userdata_cases(cases, COUNT_OF(cases), OS_LINUX);
}

#define TASKS "version: 1.1\ntasks:\n"
#define TASK(type, script)                                                                                             \
    "- task: executeScript\n  inputs:\n  - frequency: once\n    type: " type "\n    content: |-\n      " script "\n"
#define START "& $Script -EKSClusterName prod -KubeletExtraArgs "

static void test_ec2launch(UNUSED void **state)
{
    static const struct userdata_case cases[] = {
        {TASKS "- task: startSsm\n" TASK("powershell", START "'--node-labels=a=1 --register-with-taints=t:NoSchedule'"),
         "a=1 t=:NoSchedule"},
        {"# note\n---\ntasks:\n" TASK("powershell", "$L = 'a=1'\n      " START "\"--node-labels=$L\"") "version: 1.0",
         "a=1"},
        {TASKS TASK("powershell", START "'--node-labels=a=1,b=1'") TASK("powershell", START "'--node-labels=a=1'"),
         "a=1 more"},
        {TASKS TASK("batch", "powershell " START "--node-labels=no=1"), "more"},
        {TASKS "- task: writeFile\n  inputs: [{content: --node-labels=no=1}]\n- {task: setHostName, inputs: {a: b}}",
         "more"},
        {TASKS TASK("powershell", START "--root-dir=d:/"), "storage"},
        {TASKS, ""},
        {TASKS TASK("powershell", "echo 'open"), "!unclosed"},
        {TASKS "- {task: executeScript, inputs: text}", "!wrong type"},
        {"version: 3\nsteps: [tasks]", "!no known format"},
        {"tasks: [version]", "!no known format"},
    };
    expect_userdata_cases(cases, COUNT_OF(cases), OS_WINDOWS);
}

static void expect_repeated(const char *head, const char *unit, size_t count, const char *tail, const char *expected)
{
    TEXT text = {0};
    buf_puts(&text, head);
    append_repeated(&text, unit, count);
    buf_puts(&text, tail);
    expect_userdata(text.data, text.len, expected);
}

static void test_limits_of_yaml(UNUSED void **state)
{
    expect_repeated(NODE "x: ", "[", 100000, "", "!too deep");
    expect_repeated(NODE "x: [", "a,", 10000, "]", "!too large");
    expect_repeated(NODE "x: [&a a,", "*a,", 63, "]", "");
    expect_repeated(NODE "x: [&a a,", "*a,", 64, "]", "!too many aliases");
    expect_repeated(NODE "x: &a ", "a", 100000, "\nspec: {kubelet: {flags: [*a, *a, *a]}}", "!once aliases");
    expect_repeated(CLOUD "x: &a ", "a", 100000, "\nruncmd: [[*a, *a, *a, *a]]", "!once aliases");
    expect_repeated("version: 1.0\nx: &a ", "a", 100000,
                    "\ntasks: [&t {task: executeScript, inputs: [{type: powershell, content: *a}]}, *t, *t]",
                    "!once aliases");
}

static void test_bottlerocket(UNUSED void **state)
{
    static const struct userdata_case cases[] = {
        {"# note\n\n" LABELS "\"x.io/a\" = \"1\" # b = \"no\"\n# c = \"no\"\n'd'=''\n" TAINTS
         "t = \"v:NoSchedule\"\nu = [\n \":NoExecute\", # x\n 'w:NoSchedule',\n]\nv = ':NoSchedule'",
         "d= x.io/a=1 t=v:NoSchedule u=:NoExecute u=w:NoSchedule v=:NoSchedule"},
        {"settings.kubernetes.node-labels.a = '1'\n\"settings\" . kubernetes.'node-labels'.b = '2'", "a=1 b=2"},
        {"[ settings ]\nkubernetes = {node-labels = {a = '1', b = '2'}, node-taints.t = [':NoSchedule']}",
         "a=1 b=2 t=:NoSchedule"},
        {"[settings.kubernetes]\nnode-labels = {}\nmax-pods = 110\n[settings.x.node-labels]\nno = '1'", ""},
        {LABELS "\"\\u0061\" = \"\"\"\n\\U0000004A\\  \n  b\"\"\"\nc = '''3'''", "a=Jb c=3"},
        {LABELS "a = \"\\u00e9\"\nb = \"\\t\"\nc = \"x\\u0000\"\nd = \"\"\"x\"\"\"\"", "more"},
        {TAINTS "t = 'NoSchedule'\nu = 'a:b:NoSchedule'", "more"},
        {BESIDE_A_LABEL("s = '''\n" LABELS "no = '1'\\\n'''\nq = \"\\\"\\\\\""), "a=1"},
        {BESIDE_A_LABEL("v = [true, false, -1_0, +inf, 0x1F, 1979-05-27 07:32:00Z, [{}]]\n[[settings.l]]\nk.k = 1"),
         "a=1"},
        {"[settings.kubernetes.kube-reserved]\nephemeral-storage = '9Gi'", "storage"},
        {"[settings.bootstrap-commands.x]\ncommands = [['apiclient', 'ephemeral-storage', 'init']]", "storage"},
        {LABELS "a = true", "!not a string"},
        {LABELS "a = ['1']", "!not a string"},
        {LABELS "a.b = '1'", "!dot outside quotes"},
        {LABELS "a = '1'\na = '2'", "!repeated"},
        {TAINTS "t = ':NoSchedule'\nt = ':NoExecute'", "!repeated"},
        {TAINTS "t = [[':NoSchedule']]", "!not a string"},
        {"[plugins]\na = 1", "!not Bottlerocket"},
        {LABELS "x.io/a = '1'", "!not valid"},
        {BESIDE_A_LABEL("s = bare"), "!not valid"},
        {BESIDE_A_LABEL("s = 'two\nlines'"), "!not valid"},
        {BESIDE_A_LABEL("s = \"\\q\""), "!not valid"},
        {BESIDE_A_LABEL("s = \"\\u12\""), "!not valid"},
        {BESIDE_A_LABEL("s = 1 t = 2"), "!not valid"},
        {BESIDE_A_LABEL("s = ['a' 'b']"), "!not valid"},
        {BESIDE_A_LABEL("[[settings.x]"), "!not valid"},
    };
    expect_userdata_cases(cases, COUNT_OF(cases), OS_BOTTLEROCKET);
    expect_repeated("settings = ", "[", 100000, "", "!too deep");
    expect_repeated("settings", ".a", 100000, " = 1", "!too deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_node_config),    cmocka_unit_test(test_cloud_config), cmocka_unit_test(test_ec2launch),
        cmocka_unit_test(test_limits_of_yaml), cmocka_unit_test(test_bottlerocket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
