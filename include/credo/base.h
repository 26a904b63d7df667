/* Status codes, errors and the settings that every long call shares. */
#ifndef CREDO_BASE_H
#define CREDO_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CREDO_VERSION "0.1.0"

#ifdef __cplusplus
#define CREDO_API extern "C" __attribute__((visibility("default")))
#else
#define CREDO_API extern __attribute__((visibility("default")))
#endif

typedef enum {
    CREDO_OK = 0,
    CREDO_EARG = 1,      /* Bad usage: an option, a formula, a prior, a column that is not there. */
    CREDO_ENOMEM = 2,    /* Out of memory. */
    CREDO_ESINGULAR = 3, /* The data and the prior leave the answer undetermined. */
    CREDO_EDATA = 4,     /* A table or a model file holds something that cannot be used. */
    CREDO_EIO = 5,       /* A read or a write failed. */
    CREDO_ECANCELLED = 6 /* The progress callback asked to stop. */
} credo_status;

/** Yours; written on failure; may be NULL. The message holds no control character but newline. */
typedef struct {
    char message[1024];
} credo_error;

typedef struct {
    const char *task; /* Such as "reading". */
    const char *unit; /* "bytes", "rows", "models"... */
    double done;
    double total; /* 0 if unknown. */
} credo_progress;

/** How a call runs. No field changes a bit of its result. */
typedef struct {
    size_t struct_size; /* Lets later releases append fields. */
    int threads;        /* 0: what CPU affinity, container limits and OMP_NUM_THREADS allow. */
    /* Called often, on the calling thread alone. Return false to stop with CREDO_ECANCELLED. */
    bool (*progress)(void *context, const credo_progress *progress);
    void *context;
} credo_run;

/** Where bytes go. `write` takes all of them or fails; it may be called from any one thread at a
 *  time. */
typedef struct {
    credo_status (*write)(void *context, const void *bytes, size_t size, credo_error *err);
    void *context;
} credo_writer;

/** A list of strings, borrowed for the length of a call. */
typedef struct {
    const char *const *items;
    size_t count;
} credo_strings;

/** Initialises an options struct: `credo_fit_options opts = CREDO_INIT(credo_fit_options);`. */
#define CREDO_INIT(type)                                                                           \
    { .struct_size = sizeof(type) }

/** The version of the library that is running. */
CREDO_API const char *credo_version(void);

/** The kernels in use: "avx512", "avx2" or "base". The environment variable CREDO_ISA caps them. */
CREDO_API const char *credo_instruction_set(void);

/** Writes text that may hold anything into `err`, made safe for a terminal. Returns `status`. */
CREDO_API credo_status credo_fail(credo_error *err, credo_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/** The candidate that `name` is most likely a misspelling of, or NULL if none is close. */
CREDO_API const char *credo_nearest_name(const char *name, credo_strings candidates);

#endif
