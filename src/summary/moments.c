/* From a part's records to the means and scatter of a model's columns. */
#include "base/error.h"
#include "summary/pairs.h"

#include <string.h>

/* Scatter below this share of a column's squares is rounding. Only a factor's column can come so
 * low, being unshifted: it is then constant, because one cell holds all the rows. */
#define ROUNDING 0x1p-92

/* A column of the model, and the record of its part or cell; NULL if it has no rows. */
typedef struct {
    cr_column column;
    cr_record *record;
} source;

static const source CONSTANT = {{0, 0, 0}, NULL};

/* The sum of a's products with b, with segment 0 about its shift. */
static cr_dd sum_of_products(const cr_summary *summary, const source *a, const source *b) {
    if (a->column.segment < b->column.segment) {
        const source *later = b;
        b = a;
        a = later;
    }
    if (!a->record || (!b->record && b != &CONSTANT)) return cr_dd_of(0);
    const size_t *widths = summary->shape.widths;
    size_t s = a->column.segment, t = b->column.segment, i = a->column.value, j = b->column.value;
    cr_sums sums = cr_record_sums(a->record);
    if (s == 0) return cr_sums_get(sums, cr_packed(i, j));
    if (t == 0) return cr_sums_get(sums, i * (widths[0] + 1) + j);
    if (s == t) {
        if (a->record != b->record) return cr_dd_of(0);
        if (i == 0 || j == 0) return cr_sums_get(sums, (i + j) * (widths[0] + 1));
        return cr_sums_get(sums, (widths[s] + 1) * (widths[0] + 1) + cr_packed(i - 1, j - 1));
    }
    cr_key key = {a->record->key.part, s, t, a->column.cell, b->column.cell};
    return cr_pair_sum(summary, key, i * (widths[t] + 1) + j);
}

static source find_source(const cr_summary *summary, int32_t part, cr_column column) {
    if (column.cell == CR_GAP) return (source){column, NULL};
    cr_key key = {part, column.segment, 0, column.cell, 0};
    return (source){column, cr_find_record(summary, key)};
}

static credo_status refuse_column(const cr_layout *layout, size_t i, bool small, credo_error *err) {
    const char *fault = small ? "varies too little" : "varies too much";
    const char *rest = "for its weighted squares to be summed; rescale it, or any weights";
    if (i == layout->p) return cr_fail(err, CREDO_EDATA, "the response %s %s", fault, rest);
    return cr_fail(err, CREDO_EDATA, "'%.200s' %s %s", layout->names[i], fault, rest);
}

typedef struct {
    const cr_layout *layout;
    source *sources;
    cr_sums sums; /* Of each column, about its shift. */
    cr_sums row, scaled;
    cr_dd weight, scale;
} centring;

/* Row i of the scatter. A constant column loses its record, so later rows see it as zero too. */
static credo_status centre_row(const cr_summary *summary, const centring *job, size_t i,
                               cr_moments *out, credo_error *err) {
    source *own = &job->sources[i];
    cr_dd sum = sum_of_products(summary, own, &CONSTANT), mean = cr_dd_div(sum, job->weight);
    out->mean[i] = cr_dd_add(out->mean[i], mean);
    double square = sum_of_products(summary, own, own).hi;
    if (square > 0 && square < CR_LEAST_SQUARE) return refuse_column(job->layout, i, true, err);

    cr_sums_set(job->sums, i, sum);
    cr_sums row = job->row;
    for (size_t j = 0; j <= i; j++)
        cr_sums_set(row, j, sum_of_products(summary, own, &job->sources[j]));
    summary->kernels->add_multiple(i + 1, row, cr_dd_negate(mean), job->sums);
    if (square <= 0 || row.hi[i] <= ROUNDING * square) {
        own->record = NULL;
        cr_sums_set(job->sums, i, cr_dd_of(0));
        return CREDO_OK;
    }
    if (job->scale.hi != 1 || job->scale.lo != 0) {
        memset(job->scaled.hi, 0, (i + 1) * sizeof(double));
        memset(job->scaled.lo, 0, (i + 1) * sizeof(double));
        summary->kernels->add_multiple(i + 1, job->scaled, job->scale, row);
        row = job->scaled;
    }
    bool small = row.hi[i] < CR_LEAST_SQUARE * fmin(out->rows, 1);
    if (small || !(row.hi[i] <= CR_MOST_SQUARE)) return refuse_column(job->layout, i, small, err);
    for (size_t j = 0; j <= i; j++) out->scatter[cr_triangle(i) + j] = cr_sums_get(row, j);
    return CREDO_OK;
}

credo_status cr_summary_moments(const cr_summary *summary, int32_t part, const cr_layout *layout,
                                bool response, cr_arena *arena, cr_moments *out, credo_error *err) {
    size_t p = layout->p, n = p + 1;
    cr_dd *results = CR_NEW(arena, cr_dd, n + cr_triangle(n));
    double *spare = cr_arena_alloc(arena, n, 6 * sizeof(double) + sizeof(source));
    if (!results || !spare) return cr_no_memory(err);
    *out = (cr_moments){.p = p, .mean_weight = 1, .mean = results, .scatter = results + n};
    cr_record *record = find_source(summary, part, CONSTANT.column).record;
    if (!record || record->data[0] == 0 || cr_totals(record)->rows.hi == 0) return CREDO_OK;
    if (record->data[0] < CR_LEAST_SQUARE)
        return cr_fail(err, CREDO_EDATA,
                       "the weights or counts are too small to sum; rescale them");

    const cr_part_totals *totals = cr_totals(record);
    centring job = {.layout = layout,
                    .sources = (source *)(spare + 6 * n),
                    .sums = {spare, spare + n},
                    .row = {spare + 2 * n, spare + 3 * n},
                    .scaled = {spare + 4 * n, spare + 5 * n},
                    .weight = cr_sums_get(cr_record_sums(record), 0)};
    job.scale = cr_dd_div(totals->rows, job.weight);
    out->rows = totals->rows.hi;
    out->mean_weight = cr_dd_div(job.weight, totals->rows).hi;
    out->log_weights = totals->log_weights.hi - out->rows * log(out->mean_weight);
    cr_column last = {0, (uint32_t)summary->shape.widths[0], response ? 0 : CR_GAP};
    for (size_t i = 0; i < n; i++) {
        cr_column column = i < p ? layout->columns[i] : last;
        job.sources[i] = find_source(summary, part, column);
        if (job.sources[i].record == record && column.value > 0)
            out->mean[i].hi = totals->shift[column.value - 1];
        CR_TRY(centre_row(summary, &job, i, out, err));
    }
    return CREDO_OK;
}
