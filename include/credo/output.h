/* Where rows and files go. */
#ifndef CREDO_OUTPUT_H
#define CREDO_OUTPUT_H

#include <credo/base.h>

/** Receives the rows that one call produces. */
typedef struct credo_sink credo_sink;

/** Writes rows as CSV, or as a JSON array of objects. Numbers round-trip; a gap is an empty cell
 *  or null. */
CREDO_API credo_status credo_sink_to_csv(credo_writer to, credo_sink **out, credo_error *err);
CREDO_API credo_status credo_sink_to_json(credo_writer to, credo_sink **out, credo_error *err);

/** Keeps rows in memory, for credo_sink_column(). */
CREDO_API credo_status credo_sink_to_memory(credo_sink **out, credo_error *err);

/** A column kept in memory. The sink owns it. */
typedef struct {
    const char *name;
    size_t rows;
    double *numbers;        /* NaN is a gap. NULL in a column of text. */
    const char *text;       /* Row i runs from offsets[i] to offsets[i + 1]; empty is a gap. */
    const int64_t *offsets; /* rows + 1 of them. */
} credo_output_column;

/** False past the last column, or if the sink keeps none. */
CREDO_API bool credo_sink_column(const credo_sink *sink, size_t index, credo_output_column *out);

CREDO_API void credo_sink_free(credo_sink *sink);

/** A file that appears whole or not at all: until it is committed, `path` stays as it was. "-" is
 *  standard output; that, a pipe or a device is written directly. */
typedef struct credo_file credo_file;

CREDO_API credo_status credo_file_create(const char *path, credo_file **out, credo_error *err);
/** Its writes fail with CREDO_ECANCELLED if the reader of a pipe has gone. */
CREDO_API credo_writer credo_file_writer(credo_file *file);
/** Before the commit, for a file that must also outlast a power cut. */
CREDO_API credo_status credo_file_sync(credo_file *file, credo_error *err);
CREDO_API credo_status credo_file_commit(credo_file *file, credo_error *err);
/** Discards whatever was not committed. */
CREDO_API void credo_file_free(credo_file *file);

/** Excludes others who lock `path` until it is freed, for a read-change-write of that file. */
typedef struct credo_lock credo_lock;

CREDO_API credo_status credo_lock_file(const char *path, credo_lock **out, credo_error *err);
CREDO_API void credo_lock_free(credo_lock *lock);

#endif
