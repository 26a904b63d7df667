/* Work on several threads whose result does not depend on their number. Threads start and end
 * inside a call, so the process may fork between calls. */
#ifndef CR_BASE_THREADS_H
#define CR_BASE_THREADS_H

#include <credo/base.h>
#include <pthread.h>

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

/* Covers items 0 to `count` with calls for `first` up to `end`, of `each` items at a time. */
typedef struct {
    credo_status (*work)(void *context, int worker, size_t first, size_t end, credo_error *err);
    void *context;
    size_t count, each;
} cr_ranges;

/* As cr_pipeline_run(). */
credo_status cr_ranges_run(cr_ranges ranges, int workers, credo_error *err);

/* Lets the holders of the numbers 0, 1, 2... go one at a time. Start from CR_TURNS_INIT. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t passed;
    _Atomic uint64_t next;
} cr_turns;

#define CR_TURNS_INIT                                                                              \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 }

void cr_await_turn(cr_turns *turns, uint64_t number);
void cr_pass_turn(cr_turns *turns);

#endif
