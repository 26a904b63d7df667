/* What the command does differently for a person at a terminal. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include <credo/credo.h>

/* Has `run` draw a progress bar, once a second has passed, if standard error is a terminal. */
void cli_show_progress(credo_run *run);
/* Erases the bar. Safe in a signal handler. */
void cli_clear_progress(void);

/* Width and colour for text on standard output; plain for a pipe or under NO_COLOR. */
credo_render_options cli_text_options(void);

/* The file's writer. If it is the terminal, control characters in the data are made harmless. */
credo_writer cli_data_writer(credo_file *file, const char *path);

#endif
