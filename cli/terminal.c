#include "terminal.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_CELLS = 20, ASSUMED_WIDTH = 80 };
static const double FIRST_DRAW = 1.0, REDRAW = 0.1;
static const char ERASE_LINE[] = "\r\033[K";

static volatile sig_atomic_t bar_is_shown;

typedef struct {
    double next_draw;
    double task_start, done; /* Of the task in hand, for its rate. */
    const char *task;
} progress_clock;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void print_amount(double amount, const char *unit) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    int step = 0;
    for (; amount >= 999.5 && step < 4; step++) amount /= 1000;
    if (strcmp(unit, "bytes") == 0)
        fprintf(stderr, "%.3g %sB", amount, prefixes[step]);
    else
        fprintf(stderr, "%.3g%s %s", amount, prefixes[step], unit);
}

static bool draw_progress(void *context, const credo_progress *progress) {
    progress_clock *clock = context;
    double time = now();
    if (progress->task != clock->task || progress->done < clock->done) clock->task_start = time;
    clock->task = progress->task;
    clock->done = progress->done;
    if (time < clock->next_draw || time < clock->task_start + REDRAW) return true;
    clock->next_draw = time + REDRAW;
    bar_is_shown = true;

    double rate = progress->done / (time - clock->task_start);
    fprintf(stderr, "%s%s ", ERASE_LINE, progress->task);
    if (progress->total > 0) {
        double share = fmin(progress->done / progress->total, 1);
        for (int i = 0; i < BAR_CELLS; i++) fputs(i < share * BAR_CELLS ? "█" : "░", stderr);
        fprintf(stderr, " %3.0f%%", 100 * share);
    } else {
        print_amount(progress->done, progress->unit);
    }
    fputs("  ", stderr);
    print_amount(rate, progress->unit);
    fputs("/s", stderr);
    if (progress->total > progress->done && rate > 0)
        fprintf(stderr, "  %.0f s left", ceil((progress->total - progress->done) / rate));
    return true;
}

void cli_show_progress(credo_run *run) {
    static progress_clock clock;
    if (!isatty(STDERR_FILENO)) return;
    clock.next_draw = now() + FIRST_DRAW;
    run->progress = draw_progress;
    run->context = &clock;
}

void cli_clear_progress(void) {
    if (bar_is_shown) bar_is_shown = write(STDERR_FILENO, ERASE_LINE, sizeof ERASE_LINE - 1) < 0;
}

credo_render_options cli_text_options(void) {
    credo_render_options options = CREDO_INIT(credo_render_options);
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool plain = (no_colour && *no_colour) || (terminal && strcmp(terminal, "dumb") == 0);
    if (plain || !isatty(STDOUT_FILENO)) return options;
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    options.width = size.ws_col ? size.ws_col : ASSUMED_WIDTH;
    options.colour = true;
    return options;
}

static credo_status write_harmless(void *file, const void *bytes, size_t size, credo_error *err) {
    credo_writer to = credo_file_writer(file);
    const unsigned char *text = bytes;
    size_t start = 0;
    cli_clear_progress();
    for (size_t i = 0; i < size; i++) {
        bool c0 = (text[i] < ' ' && text[i] != '\n' && text[i] != '\t') || text[i] == 0x7F;
        bool c1 = text[i] == 0xC2 && i + 1 < size && text[i + 1] < 0xA0;
        if (!c0 && !c1) continue;
        credo_status status = to.write(file, text + start, i - start, err);
        if (status == CREDO_OK) status = to.write(file, "?", 1, err);
        if (status != CREDO_OK) return status;
        i += c1;
        start = i + 1;
    }
    return to.write(file, text + start, size - start, err);
}

credo_writer cli_data_writer(credo_file *file, const char *path) {
    bool terminal = strcmp(path, "-") == 0 && isatty(STDOUT_FILENO);
    return terminal ? (credo_writer){write_harmless, file} : credo_file_writer(file);
}
