/* From a part's records to the means and scatter of a model's columns. */
#include "base/error.h"
#include "kernels/precise.h"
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

/* Its arrays are by place. Without a pattern, a column's place is its number. */
typedef struct {
    const cr_layout *layout;
    source *sources;
    cr_sums sums; /* Of each column, about its shift. */
    cr_sums row, scaled;
    cr_dd weight, scale;
} centring;

static cr_sums sums_from(cr_sums sums, size_t i) { return (cr_sums){sums.hi + i, sums.lo + i}; }

/* Puts the scatter of place a with the places from `first` up to `end` into the row, from `at`. */
static size_t centre_span(const cr_summary *summary, const centring *job, size_t a, cr_dd mean,
                          size_t first, size_t end, size_t at) {
    cr_sums row = sums_from(job->row, at);
    for (size_t b = first; b < end; b++)
        cr_sums_set(row, b - first, sum_of_products(summary, &job->sources[a], &job->sources[b]));
    summary->kernels->add_multiple(end - first, row, cr_dd_negate(mean),
                                   sums_from(job->sums, first));
    return at + end - first;
}

/* The scatter's row for place a, which has column i. A constant column loses its record, so later
 * rows see it as zero too. */
static credo_status centre_row(const cr_summary *summary, const centring *job, size_t a, size_t i,
                               cr_moments *out, credo_error *err) {
    source *own = &job->sources[a];
    cr_dd sum = sum_of_products(summary, own, &CONSTANT), mean = cr_dd_div(sum, job->weight);
    out->mean[i] = cr_dd_add(out->mean[i], mean);
    double square = sum_of_products(summary, own, own).hi;
    if (square > 0 && square < CR_LEAST_SQUARE) return refuse_column(job->layout, i, true, err);

    cr_sums_set(job->sums, a, sum);
    const cr_pattern *pattern = out->pattern;
    bool in_block = pattern && a >= pattern->border;
    size_t n = centre_span(summary, job, a, mean, 0, in_block ? pattern->border : a + 1, 0);
    if (in_block) n = centre_span(summary, job, a, mean, pattern->places[a].first, a + 1, n);
    cr_sums row = job->row;
    if (square <= 0 || row.hi[n - 1] <= ROUNDING * square) {
        own->record = NULL;
        cr_sums_set(job->sums, a, cr_dd_of(0));
        return CREDO_OK;
    }
    if (job->scale.hi != 1 || job->scale.lo != 0) {
        memset(job->scaled.hi, 0, n * sizeof(double));
        memset(job->scaled.lo, 0, n * sizeof(double));
        summary->kernels->add_multiple(n, job->scaled, job->scale, row);
        row = job->scaled;
    }
    bool small = row.hi[n - 1] < CR_LEAST_SQUARE * fmin(out->rows, 1);
    if (small || !(row.hi[n - 1] <= CR_MOST_SQUARE))
        return refuse_column(job->layout, i, small, err);
    cr_dd *to = out->scatter + (pattern ? pattern->places[a].row : cr_triangle(a));
    for (size_t b = 0; b < n; b++) to[b] = cr_sums_get(row, b);
    return CREDO_OK;
}

credo_status cr_moments_allocate(cr_moments *moments, cr_arena *arena, credo_error *err) {
    size_t n = moments->p + 1;
    moments->mean = CR_NEW(arena, cr_dd, n + cr_scatter_size(moments));
    if (!moments->mean) return cr_no_memory(err);
    moments->scatter = moments->mean + n;
    return CREDO_OK;
}

credo_status cr_summary_moments(const cr_summary *summary, int32_t part, const cr_layout *layout,
                                bool response, const cr_pattern *pattern, cr_arena *arena,
                                cr_moments *out, credo_error *err) {
    size_t p = layout->p, n = p + 1;
    *out = (cr_moments){.p = p, .mean_weight = 1, .pattern = pattern};
    CR_TRY(cr_moments_allocate(out, arena, err));
    double *spare = cr_arena_alloc(arena, n, 6 * sizeof(double) + sizeof(source));
    if (!spare) return cr_no_memory(err);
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
    out->rows = totals->rows.hi;
    /* To the rounded rows, with which products about zero are recovered. */
    job.scale = cr_dd_div(cr_dd_of(out->rows), job.weight);
    out->mean_weight = cr_dd_div(job.weight, totals->rows).hi;
    out->log_weights = totals->log_weights.hi - out->rows * log(out->mean_weight);
    cr_column last = {0, (uint32_t)summary->shape.widths[0], response ? 0 : CR_GAP};
    for (size_t a = 0; a < n; a++) {
        size_t i = pattern ? pattern->places[a].column : a;
        cr_column column = i < p ? layout->columns[i] : last;
        job.sources[a] = find_source(summary, part, column);
        if (job.sources[a].record == record && column.value > 0)
            out->mean[i].hi = totals->shift[column.value - 1];
        CR_TRY(centre_row(summary, &job, a, i, out, err));
    }
    return CREDO_OK;
}

credo_status cr_moments_copy(const cr_moments *moments, bool full, cr_arena *arena, cr_moments *out,
                             credo_error *err) {
    size_t n = moments->p + 1;
    *out = *moments;
    if (full) out->pattern = NULL;
    CR_TRY(cr_moments_allocate(out, arena, err));
    memcpy(out->mean, moments->mean, n * sizeof(cr_dd));
    bool same = out->pattern == moments->pattern;
    if (same) memcpy(out->scatter, moments->scatter, cr_scatter_size(out) * sizeof(cr_dd));
    for (size_t i = 0; !same && i < n; i++)
        for (size_t j = 0; j <= i; j++)
            out->scatter[cr_triangle(i) + j] = cr_moment(moments, i, j, true);
    return CREDO_OK;
}

/* Adds weight v v' to the entries that are kept. */
static void add_outer(cr_moments *moments, cr_dd weight, const cr_dd *v) {
    const cr_precise_kernels *kernels = CR_PICK(cr_precise, cr_isa_in_use());
    const cr_pattern *pattern = moments->pattern;
    cr_dd *entry = moments->scatter;
    for (size_t a = 0; !pattern && a <= moments->p; entry += ++a)
        kernels->add_multiple(a + 1, cr_dd_mul(weight, v[a]), v, entry);
    for (size_t a = 0; pattern && a <= moments->p; a++) {
        cr_dd factor = cr_dd_mul(weight, v[pattern->places[a].column]);
        for (size_t b = 0; b <= a; b++, entry++) {
            if (b == pattern->border) b = pattern->places[a].first;
            *entry = cr_dd_add(*entry, cr_dd_mul(factor, v[pattern->places[b].column]));
        }
    }
}

void cr_moments_join(cr_moments *moments, cr_dd rows, cr_dd *mean) {
    cr_dd before = cr_precise_rows(moments), both = cr_dd_add(before, rows);
    cr_dd share = cr_dd_div(rows, both), kept = cr_dd_div(before, both), *gap = mean;
    for (size_t j = 0; j <= moments->p; j++) {
        cr_dd own = mean[j];
        gap[j] = cr_dd_sub(own, moments->mean[j]);
        /* From the heavier side, so that a mean keeps its digits and a constant stays so. */
        moments->mean[j] = share.hi <= 0.5 ? cr_dd_add(moments->mean[j], cr_dd_mul(share, gap[j]))
                                           : cr_dd_sub(own, cr_dd_mul(kept, gap[j]));
    }
    add_outer(moments, cr_dd_mul(share, before), gap);
    moments->rows = both.hi;
    moments->rows_rest = both.lo;
}
