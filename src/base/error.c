#include "base/error.h"

#include "base/buffer.h"
#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

enum { MOST_LISTED = 12, LONGEST_LISTED = 60 };

const char *credo_version(void) { return CREDO_VERSION; }

static void write_message(credo_error *err, const char *format, va_list args) {
    credo_error raw; /* The arguments may point into `err`. */
    cr_vformat(raw.message, sizeof raw.message, format, args);
    cr_make_printable(raw.message, strlen(raw.message), true);
    *err = raw;
}

credo_status credo_fail(credo_error *err, credo_status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    if (err) write_message(err, format, args);
    va_end(args);
    return status;
}

void cr_error_prefix(credo_error *err, const char *format, ...) {
    if (!err) return;
    credo_error prefix;
    va_list args;
    va_start(args, format);
    write_message(&prefix, format, args);
    va_end(args);
    credo_fail(err, CREDO_OK, "%s%s", prefix.message, err->message);
}

credo_status cr_fail_errno(credo_error *err, const char *action, const char *path) {
    return credo_fail(err, errno == ENOMEM ? CREDO_ENOMEM : CREDO_EIO, "cannot %s %s: %s", action,
                      path, strerror(errno));
}

credo_status cr_fail_unknown(credo_error *err, const char *what, const char *name,
                             credo_strings known) {
    const char *nearest = credo_nearest_name(name, known);
    if (nearest)
        return cr_fail(err, CREDO_EARG, "unknown %s '%.200s'; did you mean '%s'?", what, name,
                       nearest);
    cr_buffer list = {0};
    cr_buffer_list(&list, known, MOST_LISTED, LONGEST_LISTED);
    credo_fail(err, CREDO_EARG, "unknown %s '%.200s'; choose from %s", what, name,
               cr_buffer_text(&list));
    cr_buffer_free(&list);
    return CREDO_EARG;
}

credo_status cr_choose(const char *what, const char *name, credo_strings known, size_t *index,
                       credo_error *err) {
    for (*index = 0; *index < known.count; ++*index)
        if (!name || strcmp(name, known.items[*index]) == 0) return CREDO_OK;
    *index = 0;
    return cr_fail_unknown(err, what, name, known);
}

void *cr_copy_options(void *zeroed, size_t size, const void *given) {
    size_t given_size = given ? *(const size_t *)given : 0;
    /* A struct whose size was left at zero is taken to be this release's. */
    if (given) memcpy(zeroed, given, given_size && given_size < size ? given_size : size);
    memcpy(zeroed, &size, sizeof size);
    return zeroed;
}

credo_status cr_interval_level(double *level, credo_error *err) {
    if (*level == 0) *level = 0.95;
    if (*level > 0 && *level < 1) return CREDO_OK;
    return cr_fail(err, CREDO_EARG, "the level must lie between 0 and 1, such as 0.95; it is %g",
                   *level);
}
