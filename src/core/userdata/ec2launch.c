/* The YAML of Windows's EC2Launch v2: a list of tasks, of which some run PowerShell. */
#include "ekstagd/base/text.h"
#include "ekstagd/core/userdata/document.h"
#include "ekstagd/core/userdata/formats.h"

#include <string.h>

static void read_scripts(struct document *document, const yaml_node_t *inputs)
{
    struct reader *reader = document->reader;
    const yaml_node_t *input;
    for (size_t i = 0; !reader->found.unreadable && (input = document_item(document, inputs, i)); i++) {
        if (!str_eq(document_text(document, document_get(document, input, "type")), "powershell"))
            continue;
        const yaml_node_t *content = document_get(document, input, "content");
        const char *script = document_text(document, content);
        if (document_charge(document, strlen(script)) && powershell_read_script(reader, script))
            document_pass_over(document, content);
    }
}

bool ec2launch_read(struct reader *reader, const char *text)
{
    CLEANUP(document_done) struct document document = {0};
    const yaml_node_t *root = document_load(&document, reader, text);
    const yaml_node_t *tasks = document_get(&document, root, "tasks"), *task;
    if (!tasks || !document_get(&document, root, "version"))
        return reader_refuse(reader, "it is in no known format");

    reader->found.family = OS_WINDOWS;
    for (size_t i = 0; (task = document_item(&document, tasks, i)); i++)
        if (str_eq(document_text(&document, document_get(&document, task, "task")), "executeScript"))
            read_scripts(&document, document_get(&document, task, "inputs"));
    document_notice(&document, reader_notice);
    return !reader->found.unreadable;
}
