/* Workers read blocks of a fixed size, in parallel if the input allows. Then, briefly and in order,
 * each puts the unfinished record of the block before in front of its own, and leaves its last
 * record for the next. So every chunk starts with a record, whatever is quoted. */
#include "table/csv/chunks.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/threads.h"
#include "table/csv/complaints.h"

#include <inttypes.h>
#include <string.h>

enum { HEADROOM = 1 << 15, PADDING = 2 + CR_CSV_MARGIN };

typedef struct {
    CR_PER_WORKER cr_arena arena;
    char *block; /* With room before it for a short record. */
    size_t size;
    uint64_t stored; /* For progress. */
    cr_buffer spill; /* The chunk, if it starts with a long record. */
    cr_chunk chunk;
} reader;

typedef struct {
    const cr_chunking *job;
    size_t room; /* In a block's memory: less than a block, for a small file. */
    reader *readers;
    bool exhausted;
    uint64_t line; /* Of the chunk that commits next. */

    cr_turns turns;  /* By block: whose worker may use what follows. */
    cr_buffer carry; /* CR_CSV_MARGIN bytes, then the unfinished record. */
    bool broken;     /* A block was lost, so later ones mean nothing. */
} relay;

static credo_status read_block(relay *team, reader *own, uint64_t number, credo_error *err) {
    const cr_chunking *job = team->job;
    own->chunk = (cr_chunk){.first = number == 0, .at = SIZE_MAX};
    if (!own->block) {
        char *memory = CR_NEW(&own->arena, char, CR_CSV_MARGIN + HEADROOM + team->room + PADDING);
        if (!memory) return cr_no_memory(err);
        own->block = memory + CR_CSV_MARGIN + HEADROOM;
    }
    uint64_t offset = job->file->dialect.start + number * job->block_bytes;
    CR_TRY(cr_input_read(job->file->input, offset, own->block, team->room, job->again, &own->size,
                         err));
    own->stored = cr_input_stored(job->file->input, offset + own->size);
    return CREDO_OK;
}

static credo_status take(void *context, int worker, uint64_t number, bool *done, credo_error *err) {
    relay *team = context;
    reader *own = &team->readers[worker];
    *done = team->exhausted;
    if (*done) return CREDO_OK;
    CR_TRY(read_block(team, own, number, err));
    team->exhausted = own->size < team->job->block_bytes;
    return CREDO_OK;
}

/* Drops the empty lines that end a file, and ends its last line as the others end. */
static size_t end_last_line(char *text, size_t size, bool crlf) {
    while (size && cr_is_break(text[size - 1])) size--;
    if (!size) return 0;
    if (crlf) text[size++] = '\r';
    text[size++] = '\n';
    return size;
}

static void leave_for_next(cr_buffer *carry, const char *text, size_t size) {
    static const char margin[CR_CSV_MARGIN];
    carry->size = 0;
    cr_buffer_add(carry, margin, sizeof margin);
    cr_buffer_add(carry, text, size);
}

static credo_status make_chunk(relay *team, reader *own, credo_error *err) {
    const cr_dialect *dialect = &team->job->file->dialect;
    cr_buffer *carry = &team->carry;
    size_t carried = carry->size - CR_CSV_MARGIN, size = carried + own->size, whole = 0;
    bool last = own->size < team->job->block_bytes;
    bool is_long = carried > HEADROOM;
    if (carried > CR_LONGEST_RECORD) {
        own->chunk.at = 0;
        return cr_complain_of_length(err);
    }
    if (is_long) cr_buffer_add(carry, own->block, own->size);
    if (!cr_buffer_room(carry, PADDING)) return cr_no_memory(err);
    char *text = carry->data + CR_CSV_MARGIN;
    if (!is_long) text = memcpy(own->block - carried, text, carried);
    if (last)
        whole = end_last_line(text, size, dialect->crlf);
    else if (!is_long || cr_is_break(text[carried - 1]) || memchr(own->block, '\n', own->size) ||
             memchr(own->block, '\r', own->size))
        whole = cr_last_record((cr_text){text, size}, dialect->separator);
    if (is_long && !whole) return CREDO_OK;
    if (is_long) {
        cr_buffer unused = own->spill;
        own->spill = *carry;
        *carry = unused;
    }
    own->chunk.text = (cr_text){text, whole};
    own->chunk.last = last;
    leave_for_next(carry, text + whole, last ? 0 : size - whole);
    return carry->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status work(void *context, int worker, uint64_t number, credo_error *err) {
    relay *team = context;
    const cr_chunking *job = team->job;
    reader *own = &team->readers[worker];
    credo_status status =
        cr_input_is_direct(job->file->input) ? read_block(team, own, number, err) : CREDO_OK;
    cr_await_turn(&team->turns, number);
    if (status == CREDO_OK && !team->broken) status = make_chunk(team, own, err);
    team->broken = team->broken || status != CREDO_OK;
    cr_pass_turn(&team->turns);
    CR_TRY(status);
    credo_progress progress = job->progress;
    progress.done += (double)own->stored;
    if (worker == 0) CR_TRY(cr_progress(job->run, progress, err));
    if (!own->chunk.text.size) return CREDO_OK;
    own->chunk.at = 0;
    return job->work(job->context, worker, &own->chunk, err);
}

static credo_status commit(void *context, int worker, uint64_t number, credo_status worked,
                           credo_error *err) {
    (void)number;
    relay *team = context;
    const cr_chunking *job = team->job;
    const cr_chunk *chunk = &team->readers[worker].chunk;
    if (worked != CREDO_OK && worked != CREDO_ENOMEM && chunk->at != SIZE_MAX)
        cr_error_prefix(err, "%s, line %" PRIu64 ": ", job->file->name,
                        team->line + cr_count_lines(chunk->text.data, chunk->at));
    CR_TRY(worked);
    team->line += chunk->lines;
    return job->commit ? job->commit(job->context, worker, err) : CREDO_OK;
}

credo_status cr_read_chunks(const cr_chunking *job, credo_error *err) {
    const cr_csv_file *file = job->file;
    cr_arena arena = {0};
    relay team = {.job = job,
                  .room = job->block_bytes,
                  .readers = CR_NEW(&arena, reader, (size_t)job->workers),
                  .line = file->dialect.first_line,
                  .turns = CR_TURNS_INIT};
    cr_pipeline pipeline = {.take = cr_input_is_direct(file->input) ? NULL : take,
                            .work = work,
                            .commit = commit,
                            .context = &team};
    int64_t size = cr_input_size(file->input);
    if (size >= 0) {
        uint64_t left = (uint64_t)size - file->dialect.start;
        pipeline.chunks = left / job->block_bytes + 1;
        if (left < team.room) team.room = (size_t)left;
    }
    leave_for_next(&team.carry, "", 0);
    credo_status status = arena.failed || team.carry.failed
                              ? cr_no_memory(err)
                              : cr_pipeline_run(&pipeline, job->workers, err);
    for (int i = 0; team.readers && i < job->workers; i++) {
        cr_arena_free(&team.readers[i].arena);
        cr_buffer_free(&team.readers[i].spill);
    }
    cr_buffer_free(&team.carry);
    cr_arena_free(&arena);
    return status;
}
