#include "base/threads.h"

#include "base/error.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_WORKERS = 256, YIELDS_BEFORE_SLEEP = 200, STACK_BYTES = 1 << 20 };

static int container_cpus =
    MOST_WORKERS; /* Written once: reading /sys costs more than a small fit. */

static void read_container_limit(void) {
    char line[64], *end;
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file) return;
    if (fgets(line, sizeof line, file)) {
        long quota = strtol(line, &end, 10), period = strtol(end, NULL, 10);
        if (quota > 0 && period > 0 && quota / period < MOST_WORKERS)
            container_cpus = (int)((quota + period - 1) / period);
    }
    (void)fclose(file);
}

static long available_cpus(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_container_limit);
#ifdef CPU_COUNT
    cpu_set_t allowed;
    long cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                    : sysconf(_SC_NPROCESSORS_ONLN);
#else
    long cpus = sysconf(_SC_NPROCESSORS_ONLN);
#endif
    const char *setting = getenv("OMP_NUM_THREADS");
    long wanted = setting ? strtol(setting, NULL, 10) : 0;
    if (wanted > 0 && wanted < cpus) cpus = wanted;
    return cpus < container_cpus ? cpus : container_cpus;
}

int cr_workers(const credo_run *run) {
    long workers = run && run->threads > 0 ? run->threads : available_cpus();
    return workers < 1 ? 1 : workers > MOST_WORKERS ? MOST_WORKERS : (int)workers;
}

credo_status cr_progress(const credo_run *run, credo_progress progress, credo_error *err) {
    if (!run || !run->progress || run->progress(run->context, &progress)) return CREDO_OK;
    return cr_fail(err, CREDO_ECANCELLED, "interrupted");
}

typedef struct {
    const cr_pipeline *pipeline;
    pthread_mutex_t take_lock, turn_lock;
    pthread_cond_t turn_passed;
    uint64_t taken;
    bool exhausted;
    atomic_int joined;
    atomic_bool failed;
    _Atomic uint64_t turn; /* The chunk that commits next. */
    uint64_t failed_chunk;
    credo_status status;
    credo_error *err;
} crew;

static bool take_chunk(crew *team, int worker, uint64_t *chunk, credo_status *status,
                       credo_error *err) {
    const cr_pipeline *pipeline = team->pipeline;
    pthread_mutex_lock(&team->take_lock);
    bool done = team->exhausted || atomic_load(&team->failed);
    *chunk = team->taken;
    *status = CREDO_OK;
    if (!done && pipeline->take)
        *status = pipeline->take(pipeline->context, worker, *chunk, &done, err);
    else if (!done)
        done = *chunk >= pipeline->chunks;
    team->exhausted = done || *status != CREDO_OK;
    team->taken++;
    pthread_mutex_unlock(&team->take_lock);
    return !done || *status != CREDO_OK;
}

static void await_turn(crew *team, uint64_t chunk) {
    /* The wait is usually shorter than going to sleep and being woken. */
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (atomic_load(&team->turn) == chunk) return;
        sched_yield();
    }
    pthread_mutex_lock(&team->turn_lock);
    while (atomic_load(&team->turn) != chunk)
        pthread_cond_wait(&team->turn_passed, &team->turn_lock);
    pthread_mutex_unlock(&team->turn_lock);
}

static void finish_chunk(crew *team, uint64_t chunk, credo_status status, const credo_error *err) {
    pthread_mutex_lock(&team->turn_lock);
    if (status != CREDO_OK && chunk < team->failed_chunk) {
        team->failed_chunk = chunk;
        team->status = status;
        if (team->err) *team->err = *err;
        atomic_store(&team->failed, true);
    }
    atomic_store(&team->turn, chunk + 1);
    pthread_cond_broadcast(&team->turn_passed);
    pthread_mutex_unlock(&team->turn_lock);
}

static void work_through(crew *team, int worker) {
    const cr_pipeline *pipeline = team->pipeline;
    credo_error err;
    credo_status status;
    uint64_t chunk;
    err.message[0] = '\0';
    while (take_chunk(team, worker, &chunk, &status, &err)) {
        if (status == CREDO_OK) status = pipeline->work(pipeline->context, worker, chunk, &err);
        if (pipeline->commit) {
            await_turn(team, chunk);
            if (!atomic_load(&team->failed))
                status = pipeline->commit(pipeline->context, worker, chunk, status, &err);
        }
        finish_chunk(team, chunk, status, &err);
    }
}

static void *join_crew(void *argument) {
    crew *team = argument;
    work_through(team, atomic_fetch_add(&team->joined, 1) + 1);
    return NULL;
}

credo_status cr_pipeline_run(const cr_pipeline *pipeline, int workers, credo_error *err) {
    crew team = {.pipeline = pipeline,
                 .take_lock = PTHREAD_MUTEX_INITIALIZER,
                 .turn_lock = PTHREAD_MUTEX_INITIALIZER,
                 .turn_passed = PTHREAD_COND_INITIALIZER,
                 .failed_chunk = UINT64_MAX,
                 .err = err};
    bool bounded = pipeline->chunks || !pipeline->take;
    if (bounded && pipeline->chunks < (uint64_t)workers) workers = (int)pipeline->chunks;
    pthread_t threads[MOST_WORKERS];
    pthread_attr_t attributes;
    int started = 0;
    if (workers > 1 && pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        /* A thread that cannot start only leaves more chunks for the others. */
        while (started < workers - 1 && started < MOST_WORKERS &&
               pthread_create(&threads[started], &attributes, join_crew, &team) == 0)
            started++;
        pthread_attr_destroy(&attributes);
    }
    work_through(&team, 0);
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    return team.status;
}
