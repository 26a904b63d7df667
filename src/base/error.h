/* Reporting failure, and reading the caller's options. */
#ifndef CR_BASE_ERROR_H
#define CR_BASE_ERROR_H

#include <credo/base.h>

/* Macros, so that static analysis sees which status comes back. */
#define cr_fail(err, status, ...) (credo_fail(err, CREDO_EARG, __VA_ARGS__), (credo_status)(status))
#define cr_no_memory(err) cr_fail(err, CREDO_ENOMEM, "out of memory")

/* For functions that hold nothing that needs releasing. */
#define CR_TRY(call)                                                                               \
    do {                                                                                           \
        credo_status tried_ = (call);                                                              \
        if (tried_ != CREDO_OK) return tried_;                                                     \
    } while (0)

#define CR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Puts text, such as a place in a file, before the message already in `err`. */
void cr_error_prefix(credo_error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* "cannot <action> <path>: <the reason in errno>", as CREDO_EIO or CREDO_ENOMEM. */
credo_status cr_fail_errno(credo_error *err, const char *action, const char *path);

/* "unknown <what> 'name'", with the nearest of `known`, or all of them. Returns CREDO_EARG. */
credo_status cr_fail_unknown(credo_error *err, const char *what, const char *name,
                             credo_strings known);

/* The index of `name` in `known`; 0, the default, if it is NULL. */
credo_status cr_choose(const char *what, const char *name, credo_strings known, size_t *index,
                       credo_error *err);

/* The caller's struct by value, with zeros for the fields that its release did not have. */
#define CR_OPTIONS(type, given) (*(type *)cr_copy_options(&(type){0}, sizeof(type), given))
void *cr_copy_options(void *zeroed, size_t size, const void *given);

/* Turns 0 into the default probability of an interval, and refuses one outside (0, 1). */
credo_status cr_interval_level(double *level, credo_error *err);

#endif
