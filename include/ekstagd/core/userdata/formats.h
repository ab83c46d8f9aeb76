/* The formats of user data. Each takes text with LF line ends, and is false once it has called reader_refuse. */
#pragma once

#include "ekstagd/core/userdata/reader.h"

typedef bool format_fn(struct reader *reader, const char *text);

format_fn shell_read;
format_fn powershell_read;        /* <powershell> blocks */
format_fn powershell_read_script; /* what is in one */
format_fn ec2launch_read;
format_fn cloud_config_read;
format_fn node_config_read;
format_fn bottlerocket_read;
