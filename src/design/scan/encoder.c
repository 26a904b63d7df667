#include "design/scan/encoder.h"

#include "base/error.h"
#include "design/formula/arithmetic.h"

#include <math.h>
#include <stdlib.h>

static size_t count_caches(const cr_design *design) {
    return design->feature_keys.count + design->segment_keys.count + 1;
}

cr_encoder *cr_encoder_create(cr_design *design, const cr_reader *reader,
                              const cr_block_scan *scan) {
    cr_arena arena = {0};
    size_t n_features = design->feature_keys.count, n_inputs = design->input_keys.count;
    cr_encoder *e = CR_NEW(&arena, cr_encoder, 1);
    cr_view *views = CR_NEW(&arena, cr_view, n_inputs + design->n_columns + 2 * design->n_values);
    const int32_t **codes = CR_NEW(&arena, const int32_t *, 2 * n_features);
    cr_cache *caches = CR_NEW(&arena, cr_cache, count_caches(design));
    cr_segment *segments = CR_NEW(&arena, cr_segment, design->segment_keys.count);
    uint64_t *gaps = CR_NEW(&arena, uint64_t, reader->count);
    if (arena.failed) {
        cr_arena_free(&arena);
        return NULL;
    }
    *e = (cr_encoder){design,
                      reader,
                      scan,
                      arena,
                      .caches = caches,
                      .inputs = views,
                      .codes = codes,
                      .block_codes = codes + n_features,
                      .segments = segments,
                      .gaps = gaps};
    e->columns = e->inputs + n_inputs;
    e->values = e->columns + design->n_columns;
    e->block_values = e->values + design->n_values;
    e->n_numbers = design->info.has_offset ? 2 : 0;
    for (size_t f = 0; f < n_features; f++) {
        const cr_feature *feature = &design->features[f];
        e->n_factors += feature->factor.levels != NULL;
        if (feature->encoding == CR_PLAIN || feature->encoding > CR_CODED) continue;
        e->n_numbers += feature->call.width + (feature->encoding == CR_EXPANDED);
    }
    for (size_t v = 0; v < design->value_keys.count; v++)
        e->n_numbers += cr_keys_ids(&design->value_keys, v).count > 2;
    return e;
}

void cr_encoder_free(cr_encoder *e) {
    if (!e) return;
    for (size_t i = 0; i < count_caches(e->design); i++) free(e->caches[i].entries);
    cr_scratch_free(&e->computed);
    cr_scratch_free(&e->assembled);
    cr_arena_free(&e->arena);
}

static credo_status code_values(cr_encoder *e, size_t id, const double *values, credo_error *err) {
    cr_cache *cache = &e->caches[id];
    int32_t *codes = cr_scratch_codes(&e->computed);
    e->codes[id] = codes;
    for (size_t i = 0; i < e->batch->rows; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        codes[i] = CR_GAP;
        if (!isfinite(values[i]) || cr_recall(cache, bits, &codes[i])) continue;
        CR_TRY(cr_factor_add_value(&e->design->features[id].factor, values[i], &codes[i], err));
        CR_TRY(cr_remember(cache, bits, codes[i], err));
    }
    return CREDO_OK;
}

/* The class that a word of the response names, or whether it means yes. */
static credo_status interpret(cr_encoder *e, cr_feature *feature, cr_text word, int32_t *meaning,
                              credo_error *err) {
    if (feature->encoding == CR_CLASS_WORDS) {
        pthread_mutex_lock(&e->design->lock);
        credo_status status = cr_factor_add(&feature->factor, word, meaning, err);
        pthread_mutex_unlock(&e->design->lock);
        return status;
    }
    cr_truth_word truth = cr_truth_word_of(word);
    *meaning = truth == CR_TRUE || truth == CR_YES || !strcmp(word.data, "1");
    if (truth != CR_OTHER_WORD || *meaning || !strcmp(word.data, "0")) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA,
                   "the response '%.200s' holds text, such as '%.100s', and a linear model needs "
                   "numbers; to predict a class, use fit with --family logistic, naive, lda or qda",
                   feature->variable->name, word.data);
}

static credo_status translate_words(cr_encoder *e, size_t id, credo_error *err) {
    cr_feature *feature = &e->design->features[id];
    cr_cache *cache = &e->caches[id];
    const int32_t *words = e->codes[id];
    int32_t *meanings = cr_scratch_codes(&e->computed);
    for (size_t i = 0; i < e->batch->rows; i++) {
        meanings[i] = CR_GAP;
        if (words[i] == CR_GAP || cr_recall(cache, (uint64_t)words[i], &meanings[i])) continue;
        e->batch->failed_row = i;
        CR_TRY(
            interpret(e, feature, cr_levels_name(e->reader->words, words[i]), &meanings[i], err));
        e->batch->failed_row = SIZE_MAX;
        CR_TRY(cr_remember(cache, (uint64_t)words[i], meanings[i], err));
    }
    e->codes[id] = feature->factor.levels ? meanings : NULL;
    if (feature->factor.levels) return CREDO_OK;
    double *numbers = cr_scratch_numbers(&e->computed, 1);
    for (size_t i = 0; i < e->batch->rows; i++)
        numbers[i] = meanings[i] == CR_GAP ? NAN : (double)meanings[i];
    e->columns[feature->first_column] = (cr_view){numbers, 1};
    return CREDO_OK;
}

static void expand(cr_encoder *e, const cr_feature *feature, const double *x) {
    const cr_call *call = &feature->call;
    size_t rows = e->batch->rows, pitch = e->computed.pitch;
    double *out = cr_scratch_numbers(&e->computed, call->width);
    if (feature->learned) call->basis->evaluate(call, x, rows, out, pitch);
    for (size_t i = 0; i < rows; i++) {
        if (feature->learned && isfinite(x[i])) continue;
        for (size_t j = 0; j < call->width; j++) out[j * pitch + i] = NAN;
    }
    for (size_t j = 0; j < call->width; j++)
        e->columns[feature->first_column + j] = (cr_view){out + j * pitch, 1};
}

static credo_status compute_feature(cr_encoder *e, size_t id, credo_error *err) {
    const cr_feature *feature = &e->design->features[id];
    const cr_node *argument = feature->variable->argument;
    if (feature->encoding == CR_LEVELS) return CREDO_OK;
    if (!cr_reads_numbers(feature)) return translate_words(e, id, err);
    if (feature->encoding == CR_PLAIN) {
        e->columns[feature->first_column] = e->inputs[argument->input];
        return CREDO_OK;
    }
    double *x = cr_scratch_numbers(&e->computed, 1);
    cr_evaluate(argument, e->inputs, 0, e->batch->rows, x);
    e->columns[feature->first_column] = (cr_view){x, 1};
    if (feature->encoding == CR_EXPANDED) expand(e, feature, x);
    return feature->encoding == CR_CODED ? code_values(e, id, x, err) : CREDO_OK;
}

static cr_view multiply(cr_encoder *e, const int32_t *columns, size_t count) {
    cr_view product = e->columns[columns[0]];
    double *out = count > 1 ? cr_scratch_numbers(&e->computed, 1) : NULL;
    for (size_t k = 1, rows = e->batch->rows; k < count; k++) {
        cr_view by = e->columns[columns[k]];
        for (size_t i = 0; i < rows; i++) out[i] = cr_at(product, i) * cr_at(by, i);
        product = (cr_view){out, 1};
    }
    return product;
}

/* A NULL view if there is no such variable, or it is not being read. */
static cr_view column_of(const cr_encoder *e, int32_t variable) {
    if (variable == CR_GAP) return (cr_view){0};
    return e->columns[cr_feature_of(e->design, variable)->first_column];
}

static void compute_response(cr_encoder *e) {
    const cr_design *design = e->design;
    cr_ids offsets = design->formulas[0].offsets;
    size_t rows = e->batch->rows;
    cr_view response = column_of(e, design->response);
    if (offsets.count) {
        double *offset = cr_scratch_numbers(&e->computed, 1);
        memset(offset, 0, rows * sizeof *offset);
        for (size_t k = 0; k < offsets.count; k++) {
            cr_view part = e->columns[cr_feature_of(design, offsets.items[k])->first_column];
            for (size_t i = 0; i < rows; i++) offset[i] += cr_at(part, i);
        }
        e->offset = (cr_view){offset, 1};
    }
    if (design->classes) return;
    if (offsets.count && response.data) {
        double *rest = cr_scratch_numbers(&e->computed, 1);
        for (size_t i = 0; i < rows; i++) rest[i] = cr_at(response, i) - e->offset.data[i];
        response = (cr_view){rest, 1};
    }
    e->values[design->info.shape.widths[0] - 1] = response;
}

credo_status cr_encoder_compute(cr_encoder *e, cr_batch *batch, credo_error *err) {
    enum { WORDS_MARKS_AND_ROWS = 3 };
    const cr_design *design = e->design;
    e->batch = batch;
    e->marked = false;
    e->usable = (cr_row_list){NULL, batch->rows};
    e->rows_read += batch->rows;
    if (!cr_scratch_reset(&e->computed, batch->rows, e->n_numbers,
                          e->n_factors + WORDS_MARKS_AND_ROWS))
        return cr_no_memory(err);
    cr_reader_unpack(e->reader, batch, e->inputs, e->codes);
    for (size_t f = 0; f < design->feature_keys.count; f++)
        if (e->reader->wanted[f]) CR_TRY(compute_feature(e, f, err));
    for (size_t v = 0; v < design->value_keys.count; v++) {
        cr_ids key = cr_keys_ids(&design->value_keys, v);
        size_t place = design->segments[key.items[0]].first_value + design->value_places[v];
        e->values[place] = multiply(e, key.items + 1, key.count - 1);
    }
    compute_response(e);
    e->weights = column_of(e, design->weights);
    e->counts = column_of(e, design->counts);
    return CREDO_OK;
}

/* Numbers a combination of a row's first `count` levels that this worker has not met. Only the
 * whole combination is a cell of the design; the others are the worker's own. */
static credo_status meet_levels(cr_encoder *e, cr_crossing *crossing, const cr_cache *cache,
                                size_t row, size_t count, int32_t *number, credo_error *err) {
    int32_t levels[CR_MOST_ORDER];
    *number = (int32_t)cache->count;
    if (count < crossing->features.count) return CREDO_OK;
    for (size_t k = 0; k < count; k++) levels[k] = e->block_codes[crossing->features.items[k]][row];
    return cr_add_cell(e->design, crossing, levels, number, err);
}

/* The cell of each usable row in a crossing, found a factor at a time. */
static credo_status find_cells(cr_encoder *e, size_t index, const int32_t **out, credo_error *err) {
    _Static_assert(CR_MOST_LEVELS <= 1 << 24, "a level must fit its part of a key");
    cr_crossing *crossing = cr_crossing_at(e->design, index);
    cr_ids features = crossing->features;
    cr_cache *cache = &e->caches[e->design->feature_keys.count + index];
    int32_t *cells = features.count > 1 ? cr_scratch_codes(&e->assembled) : NULL;
    *out = features.count ? e->block_codes[features.items[0]] : NULL;
    for (size_t k = 1, rows = e->usable.count; k < features.count; k++, *out = cells) {
        const int32_t *so_far = *out, *levels = e->block_codes[features.items[k]];
        for (size_t i = 0; i < rows; i++) {
            uint64_t key = (uint64_t)k << 56 | (uint64_t)levels[i] << 32 | (uint32_t)so_far[i];
            int32_t cell = CR_GAP;
            if (so_far[i] != CR_GAP && levels[i] != CR_GAP && !cr_recall(cache, key, &cell)) {
                CR_TRY(meet_levels(e, crossing, cache, i, k + 1, &cell, err));
                CR_TRY(cr_remember(cache, key, cell, err));
            }
            cells[i] = cell;
        }
    }
    return CREDO_OK;
}

credo_status cr_encoder_assemble(cr_encoder *e, cr_block *block, credo_error *err) {
    enum { WEIGHTS_COUNTS_AND_OFFSET = 3 };
    const cr_design *design = e->design;
    cr_scratch *scratch = &e->assembled;
    cr_row_list usable = e->usable;
    size_t n_segments = design->segment_keys.count;
    if (!cr_scratch_reset(scratch, e->batch->rows,
                          (usable.rows ? design->n_values : 0) + WEIGHTS_COUNTS_AND_OFFSET,
                          e->n_factors + n_segments))
        return cr_no_memory(err);
    for (size_t v = 0; v < design->n_values; v++)
        e->block_values[v] = cr_gather(scratch, e->values[v], usable);
    for (size_t f = 0; e->n_factors && f < design->feature_keys.count; f++)
        e->block_codes[f] = cr_gather_codes(scratch, e->codes[f], usable);
    for (size_t s = 0; s < n_segments; s++) {
        e->segments[s].values = e->block_values + design->segments[s].first_value;
        CR_TRY(find_cells(e, s, &e->segments[s].cells, err));
    }
    *block = (cr_block){.rows = usable.count,
                        .shape = &design->info.shape,
                        .segments = e->segments,
                        .batch = e->batch,
                        .source_rows = usable.rows};
    block->weights = cr_gather_array(scratch, e->weights, usable);
    block->counts = cr_gather_array(scratch, e->counts, usable);
    block->offset = cr_gather_array(scratch, e->offset, usable);
    block->classes = e->block_codes[design->variables[design->response].feature];
    if (design->by != CR_GAP) block->groups = e->block_codes[design->variables[design->by].feature];
    return e->scan->response ? find_cells(e, n_segments, &block->parts, err) : CREDO_OK;
}
