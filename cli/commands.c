/* The table of commands. */
#include "options.h"

extern const cli_command cli_fit_command, cli_show_command, cli_predict_command, cli_sample_command,
    cli_update_command, cli_merge_command, cli_check_command;
extern const cli_command cli_compare_command, cli_select_command, cli_path_command,
    cli_rate_command, cli_report_command;

const cli_command *const CLI_COMMANDS[] = {
    &cli_fit_command,
    &cli_show_command,
    &cli_predict_command,
    &cli_sample_command,
    &cli_check_command,
    &cli_update_command,
    &cli_merge_command,
    &cli_compare_command,
    &cli_select_command,
    &cli_rate_command,
    &cli_path_command,
    &cli_report_command,
    NULL,
};
