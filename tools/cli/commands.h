/* The subcommands that main.c chooses among. */
#ifndef HT_CLI_COMMANDS_H
#define HT_CLI_COMMANDS_H

#include "session.h"

extern const command run_command, plan_command, preview_command, info_command, filters_command,
    devices_command, new_command, test_command, tune_command;

#endif
