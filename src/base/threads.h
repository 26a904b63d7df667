/* Work on several threads whose result does not depend on their number. Threads start and end
 * inside a call, so the process may fork between calls. */
#ifndef CR_BASE_THREADS_H
#define CR_BASE_THREADS_H

#include <credo/base.h>

/* How many workers `run` (which may be NULL) allows; the same answer within any one call. */
int cr_workers(const credo_run *run);

/* Calls the progress callback, if there is one. Only worker 0 may: it is the calling thread. */
credo_status cr_progress(const credo_run *run, credo_progress progress, credo_error *err);

/* Numbered chunks, each carried through three stages by one worker. */
typedef struct {
    /* One at a time, in order. Sets `*done` when there is no such chunk. If NULL, `chunks` is
     * their number. */
    credo_status (*take)(void *context, int worker, uint64_t chunk, bool *done, credo_error *err);
    /* In parallel. */
    credo_status (*work)(void *context, int worker, uint64_t chunk, credo_error *err);
    /* One at a time, in order; may be NULL. `worked` is what take or work returned, with `err` as
     * it was left, so that a failure can be given its place. Returns the chunk's status. */
    credo_status (*commit)(void *context, int worker, uint64_t chunk, credo_status worked,
                           credo_error *err);
    void *context;
    uint64_t chunks; /* Or, with `take`, a bound on them if one is known: it saves idle threads. */
} cr_pipeline;

/* Stops at the earliest chunk that fails, and returns its error. */
credo_status cr_pipeline_run(const cr_pipeline *pipeline, int workers, credo_error *err);

#endif
