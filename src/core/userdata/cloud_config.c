/* cloud-init's #cloud-config, which makes one shell script of each list of commands. */
#include "ekstagd/core/userdata/document.h"
#include "ekstagd/core/userdata/formats.h"

static void append_quoted(struct buf *script, const char *argument)
{
    buf_putc(script, '\'');
    for (; *argument; argument++) {
        if (*argument == '\'')
            buf_puts(script, "'\\'");
        buf_putc(script, *argument);
    }
    buf_puts(script, "' ");
}

/* A command is a line of shell, or a list of arguments. */
static void append_command(struct document *document, const yaml_node_t *command, struct buf *script)
{
    const yaml_node_t *argument;
    if (command->type == YAML_SCALAR_NODE)
        buf_puts(script, document_text(document, command));
    else
        for (size_t i = 0; script->len <= USERDATA_SIZE_LIMIT && (argument = document_item(document, command, i)); i++)
            append_quoted(script, document_text(document, argument));
    buf_putc(script, '\n');
}

static void read_commands(struct document *document, const yaml_node_t *commands)
{
    CLEANUP(buf_done) struct buf script = {0};
    const yaml_node_t *command;
    for (size_t i = 0; (command = document_item(document, commands, i)); i++) {
        append_command(document, command, &script);
        if (document->reader->scripted + script.len > USERDATA_SIZE_LIMIT) {
            reader_refuse(document->reader, "its YAML is too large once aliases are expanded");
            return;
        }
    }
    document->reader->scripted += script.len;
    shell_read(document->reader, buf_str(&script));
}

/* A file that is written may be a script or a setting, or may never be used. */
static void notice_files(struct document *document, const yaml_node_t *files)
{
    const yaml_node_t *file;
    for (size_t i = 0; (file = document_item(document, files, i)); i++)
        reader_notice(document->reader, document_text(document, document_get(document, file, "content")));
}

bool cloud_config_read(struct reader *reader, const char *text)
{
    CLEANUP(document_done) struct document document = {0};
    const yaml_node_t *root = document_load(&document, reader, text);
    read_commands(&document, document_get(&document, root, "bootcmd"));
    read_commands(&document, document_get(&document, root, "runcmd"));
    notice_files(&document, document_get(&document, root, "write_files"));
    document_notice(&document, reader_notice_storage);
    return !reader->found.unreadable;
}
