/* nodeadm's NodeConfig. Several merge in order: flags are appended, and a later list of taints replaces an earlier. */
#include "ekstagd/base/text.h"
#include "ekstagd/core/userdata/document.h"
#include "ekstagd/core/userdata/formats.h"

static void read_flags(struct document *document, const yaml_node_t *flags)
{
    struct buf *merged = &document->reader->node_config_flags;
    const yaml_node_t *flag;
    for (size_t i = 0; (flag = document_item(document, flags, i)); i++) {
        buf_printf(merged, "%s ", document_text(document, flag));
        if (merged->len > USERDATA_SIZE_LIMIT) {
            reader_refuse(document->reader, "its YAML is too large once aliases are expanded");
            return;
        }
    }
}

static void read_taints(struct document *document, const yaml_node_t *taints)
{
    struct kubelet *kubelet = &document->reader->node_config;
    if (taints)
        kubelet_done(kubelet);
    const yaml_node_t *taint;
    for (size_t i = 0; (taint = document_item(document, taints, i)); i++) {
        const char *key = document_text(document, document_get(document, taint, "key"));
        const char *value = document_text(document, document_get(document, taint, "value"));
        kubelet_add_taint(kubelet, key, value, document_text(document, document_get(document, taint, "effect")));
    }
}

bool node_config_read(struct reader *reader, const char *text)
{
    CLEANUP(document_done) struct document document = {0};
    const yaml_node_t *root = document_load(&document, reader, text);
    if (!str_after(document_text(&document, document_get(&document, root, "apiVersion")), "node.eks.aws/") ||
        !str_eq(document_text(&document, document_get(&document, root, "kind")), "NodeConfig"))
        return reader_refuse(reader, "its YAML is not a NodeConfig");

    reader->has_node_config = true;
    const yaml_node_t *kubelet = document_get(&document, document_get(&document, root, "spec"), "kubelet");
    read_flags(&document, document_get(&document, kubelet, "flags"));
    read_taints(&document, document_get(&document, document_get(&document, kubelet, "config"), "registerWithTaints"));
    document_notice(&document, reader_notice_storage);
    return !reader->found.unreadable;
}
