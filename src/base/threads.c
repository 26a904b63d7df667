#include "base/threads.h"

#include "base/error.h"
#include "base/sizes.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_WORKERS = 256, YIELDS_BEFORE_SLEEP = 200, STACK_BYTES = 1 << 20 };

/* Written once: reading /sys costs more than a small fit. */
static int container_cpus = MOST_WORKERS;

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

void cr_await_turn(cr_turns *turns, uint64_t number) {
    /* The wait is usually shorter than going to sleep and being woken. */
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (atomic_load(&turns->next) == number) return;
        sched_yield();
    }
    pthread_mutex_lock(&turns->lock);
    while (atomic_load(&turns->next) != number) pthread_cond_wait(&turns->passed, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

void cr_pass_turn(cr_turns *turns) {
    pthread_mutex_lock(&turns->lock);
    atomic_fetch_add(&turns->next, 1);
    pthread_cond_broadcast(&turns->passed);
    pthread_mutex_unlock(&turns->lock);
}

typedef struct {
    const cr_pipeline *pipeline;
    pthread_mutex_t take_lock, failure_lock;
    uint64_t taken;
    bool exhausted;
    atomic_int joined;
    atomic_bool failed;
    cr_turns commits;
    uint64_t failed_chunk;
    credo_status status;
    credo_error *err;
    pthread_t caller;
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

static void note_failure(crew *team, uint64_t chunk, credo_status status, const credo_error *err) {
    pthread_mutex_lock(&team->failure_lock);
    if (chunk < team->failed_chunk) {
        team->failed_chunk = chunk;
        team->status = status;
        if (team->err) *team->err = *err;
        atomic_store(&team->failed, true);
    }
    pthread_mutex_unlock(&team->failure_lock);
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
            cr_await_turn(&team->commits, chunk);
            if (!atomic_load(&team->failed))
                status = pipeline->commit(pipeline->context, worker, chunk, status, &err);
        }
        if (status != CREDO_OK) note_failure(team, chunk, status, &err);
        if (pipeline->commit) cr_pass_turn(&team->commits);
    }
}

#ifdef CPU_COUNT
/* Linux often queues a new thread behind its parent, where it waits for milliseconds beside an idle
 * CPU. So it starts on any other, and is then free to go wherever the parent may. */
static void start_elsewhere(pthread_attr_t *attributes) {
    cpu_set_t cpus;
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof cpus, &cpus) != 0) return;
    CPU_CLR(here, &cpus);
    if (CPU_COUNT(&cpus)) pthread_attr_setaffinity_np(attributes, sizeof cpus, &cpus);
}

static void go_anywhere(pthread_t parent) {
    cpu_set_t cpus;
    if (pthread_getaffinity_np(parent, sizeof cpus, &cpus) == 0)
        sched_setaffinity(0, sizeof cpus, &cpus);
}
#else
static void start_elsewhere(pthread_attr_t *attributes) { (void)attributes; }
static void go_anywhere(pthread_t parent) { (void)parent; }
#endif

static void *join_crew(void *argument) {
    crew *team = argument;
    go_anywhere(team->caller);
    work_through(team, atomic_fetch_add(&team->joined, 1) + 1);
    return NULL;
}

credo_status cr_pipeline_run(const cr_pipeline *pipeline, int workers, credo_error *err) {
    crew team = {.pipeline = pipeline,
                 .take_lock = PTHREAD_MUTEX_INITIALIZER,
                 .failure_lock = PTHREAD_MUTEX_INITIALIZER,
                 .commits = CR_TURNS_INIT,
                 .failed_chunk = UINT64_MAX,
                 .err = err,
                 .caller = pthread_self()};
    bool bounded = pipeline->chunks || !pipeline->take;
    if (bounded && pipeline->chunks < (uint64_t)workers) workers = (int)pipeline->chunks;
    pthread_t threads[MOST_WORKERS];
    pthread_attr_t attributes;
    int started = 0;
    if (workers > 1 && pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, STACK_BYTES);
        start_elsewhere(&attributes);
        /* A sandbox may refuse the attributes. A thread that cannot start at all only leaves more
         * chunks for the others. */
        while (started < workers - 1 && started < MOST_WORKERS &&
               (pthread_create(&threads[started], &attributes, join_crew, &team) == 0 ||
                pthread_create(&threads[started], NULL, join_crew, &team) == 0))
            started++;
        pthread_attr_destroy(&attributes);
    }
    work_through(&team, 0);
    for (int i = 0; i < started; i++) pthread_join(threads[i], NULL);
    return team.status;
}

static credo_status work_on_range(void *context, int worker, uint64_t chunk, credo_error *err) {
    const cr_ranges *ranges = context;
    size_t first = chunk * ranges->each, end = cr_smaller(first + ranges->each, ranges->count);
    return ranges->work(ranges->context, worker, first, end, err);
}

credo_status cr_ranges_run(cr_ranges ranges, int workers, credo_error *err) {
    cr_pipeline pipeline = {.work = work_on_range,
                            .context = &ranges,
                            .chunks = cr_divide_up(ranges.count, ranges.each)};
    return cr_pipeline_run(&pipeline, workers, err);
}
