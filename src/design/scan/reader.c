#include "design/scan/reader.h"

#include "base/error.h"
#include "design/finder.h"

static void request_numbers(cr_reader *reader, const cr_feature *feature, size_t *places) {
    const cr_variable *variable = feature->variable;
    bool in_values = variable->role == CR_ROLE_TERM || variable->role == CR_ROLE_RESPONSE;
    for (size_t i = 0; i < variable->inputs.count; i++) {
        int32_t input = variable->inputs.items[i];
        if (!places[input]) {
            cr_column_type type = reader->design->inputs[input].type;
            reader->requests[reader->count].as = type == CR_DATE      ? CR_READ_DATES
                                                 : type == CR_BOOLEAN ? CR_READ_TRUTH
                                                                      : CR_READ_NUMBERS;
            reader->channels[reader->count] = (cr_channel){input, CR_GAP, .plain = true};
            places[input] = ++reader->count;
        }
        cr_channel *channel = &reader->channels[places[input] - 1];
        channel->essential |= variable->role != CR_ROLE_TERM;
        channel->plain &= in_values && feature->encoding == CR_PLAIN;
    }
}

static credo_status request_levels(cr_reader *reader, size_t id, credo_error *err) {
    const cr_feature *feature = &reader->design->features[id];
    const cr_variable *variable = feature->variable;
    cr_request *request = &reader->requests[reader->count];
    reader->channels[reader->count++] =
        (cr_channel){variable->argument->input, (int32_t)id, variable->role != CR_ROLE_TERM, false};
    request->as = CR_READ_LEVELS;
    if (feature->encoding != CR_LEVELS) {
        const cr_levels *classes = feature->factor.levels; /* They show how to read a number. */
        request->levels = reader->words = classes ? cr_levels_copy(classes) : cr_levels_create();
        return reader->words ? CREDO_OK : cr_no_memory(err);
    }
    if (feature->factor.type == CR_NUMBER) request->as = CR_READ_NUMERIC_LEVELS;
    request->levels = feature->factor.levels;
    return CREDO_OK;
}

static credo_status find_columns(cr_reader *reader, credo_strings keep, const credo_table *table,
                                 credo_error *err) {
    cr_finder finder = {.table = table};
    credo_status status = CREDO_OK;
    for (size_t r = 0; status == CREDO_OK && r < reader->count; r++) {
        const char *name =
            r < keep.count ? keep.items[r] : reader->design->inputs[reader->channels[r].input].name;
        status = cr_find(&finder, name, &reader->requests[r].column, err);
    }
    cr_finder_free(&finder);
    return status;
}

credo_status cr_reader_open(cr_reader *reader, const cr_design *design, const bool *wanted,
                            credo_strings keep, const credo_table *table, cr_arena *arena,
                            credo_error *err) {
    size_t most = keep.count + design->input_keys.count + design->feature_keys.count;
    *reader = (cr_reader){design,
                          wanted,
                          CR_NEW(arena, cr_request, most),
                          CR_NEW(arena, cr_channel, most),
                          keep.count,
                          keep.count,
                          NULL};
    size_t *places = CR_NEW(arena, size_t, design->input_keys.count);
    if (arena->failed) return cr_no_memory(err);
    for (size_t r = 0; r < keep.count; r++) reader->requests[r].as = CR_READ_TEXT;
    /* The response goes last, where a block has it, so that neighbours stay neighbours. */
    for (int response = 0; response < 2; response++)
        for (size_t f = 0; f < design->feature_keys.count; f++) {
            const cr_feature *feature = &design->features[f];
            if (!wanted[f] || response != (feature->variable->role == CR_ROLE_RESPONSE)) continue;
            if (cr_reads_numbers(feature))
                request_numbers(reader, feature, places);
            else
                CR_TRY(request_levels(reader, f, err));
        }
    return find_columns(reader, keep, table, err);
}

void cr_reader_unpack(const cr_reader *reader, const cr_batch *batch, cr_view *inputs,
                      const int32_t **codes) {
    for (size_t r = reader->first; r < reader->count; r++) {
        const cr_channel *channel = &reader->channels[r];
        if (channel->feature == CR_GAP)
            inputs[channel->input] = batch->cells[r].numbers;
        else if (codes)
            codes[channel->feature] = batch->cells[r].codes;
    }
}
