/* The summary against two passes over the expanded columns in quadruple precision. */
#include "check.h"
#include "summary/summary.h"

#include <stdlib.h>
#include <string.h>

#ifdef __SIZEOF_FLOAT128__
typedef __float128 quad;
#else
typedef long double quad;
#endif

#define EXACT 1e-27 /* Of the product of the two columns' norms about their means. */
#define PLAIN 1e-13

enum { MOST_SEGMENTS = 4, MOST_VALUES = 256, MOST_COLUMNS = 256 };

typedef struct {
    size_t rows, n_segments, widths[MOST_SEGMENTS], levels[MOST_SEGMENTS], n_parts;
    bool row_major, weighted, counted;
    /* Set by fill(). */
    cr_arena arena;
    cr_shape shape;
    size_t n_values, p;
    double *values, *weights, *counts;
    int32_t *cells[MOST_SEGMENTS], *parts;
    cr_column columns[MOST_COLUMNS]; /* Every one, and at index p the response. */
} sample;

static double uniform(void) { return drand48(); }

static double *value(const sample *d, size_t row, size_t j) {
    return d->values + (d->row_major ? row * d->n_values + j : j * d->rows + row);
}

static void fill(sample *d) {
    srand48((long)d->rows);
    if (!d->n_segments) d->n_segments = 1;
    if (!d->n_parts) d->n_parts = 1;
    d->levels[0] = 1;
    d->shape = (cr_shape){d->n_segments, d->widths, d->n_parts > 1};
    for (uint32_t s = 0; s < d->n_segments; s++) {
        d->n_values += d->widths[s];
        d->cells[s] = CR_NEW(&d->arena, int32_t, d->rows);
        for (size_t r = 0; r < d->rows; r++) d->cells[s][r] = (int32_t)(lrand48() % d->levels[s]);
        for (int32_t cell = 0; cell < (int32_t)d->levels[s]; cell++)
            for (uint32_t k = s == 0; k < d->widths[s] + (s > 0); k++)
                d->columns[d->p++] = (cr_column){s, k, cell};
    }
    d->columns[d->p] = (cr_column){0, (uint32_t)d->widths[0], 0};
    /* Not in the arena, so that ASan sees where it ends. */
    size_t size = d->rows * d->n_values * sizeof(double);
    d->values = malloc(size ? size : 1);
    d->parts = CR_NEW(&d->arena, int32_t, d->rows);
    d->weights = d->weighted ? CR_NEW(&d->arena, double, d->rows) : NULL;
    d->counts = d->counted ? CR_NEW(&d->arena, double, d->rows) : NULL;
    for (size_t r = 0; r < d->rows; r++) {
        for (size_t j = 0; j < d->n_values; j++) *value(d, r, j) = (uniform() - 0.3) * (j + 0.1);
        d->parts[r] = (int32_t)(lrand48() % d->n_parts);
        if (d->weights) d->weights[r] = exp(4 * uniform() - 1);
        if (d->counts) d->counts[r] = (double)(1 << lrand48() % 3);
    }
}

static void release(sample *d) {
    free(d->values);
    cr_arena_free(&d->arena);
}

static credo_status try_add(cr_summary *summary, const sample *d, size_t first, size_t end,
                            bool *recheck, credo_error *err) {
    cr_view views[MOST_VALUES];
    cr_segment segments[MOST_SEGMENTS];
    for (size_t j = 0; j < d->n_values; j++)
        views[j] = (cr_view){value(d, first, j), d->row_major ? (ptrdiff_t)d->n_values : 1};
    for (size_t s = 0, j = 0; s < d->n_segments; j += d->widths[s++])
        segments[s] = (cr_segment){s ? d->cells[s] + first : NULL, views + j};
    cr_block block = {.rows = end - first,
                      .shape = &d->shape,
                      .segments = segments,
                      .parts = d->n_parts > 1 ? d->parts + first : NULL,
                      .weights = d->weights ? d->weights + first : NULL,
                      .counts = d->counts ? d->counts + first : NULL,
                      .unchecked = recheck != NULL};
    credo_status status = cr_summary_add(summary, &block, err);
    if (recheck) *recheck = block.recheck;
    return status;
}

static cr_summary *empty(const sample *d) {
    cr_summary *summary;
    CHECK_OK(cr_summary_create(&d->shape, &summary, err));
    return summary;
}

/* As a pass does it, in chunks of `step` rows. */
static cr_summary *summarise(const sample *d, size_t first, size_t end, size_t step) {
    cr_summary *total = empty(d), *worker = empty(d);
    for (; first < end; first += step) {
        CHECK_OK(try_add(worker, d, first, first + step < end ? first + step : end, NULL, err));
        CHECK_OK(cr_summary_drain(total, worker, err));
        assert_true(cr_summary_rows(worker, CR_ANY_PART) == 0);
    }
    cr_summary_free(worker);
    return total;
}

static quad expanded(const sample *d, size_t row, cr_column column) {
    if (d->cells[column.segment][row] != column.cell) return 0;
    size_t j = column.value;
    for (size_t s = 0; s < column.segment; s++) j += d->widths[s];
    return column.value ? *value(d, row, j - 1) : 1;
}

static quad as_quad(cr_dd x) { return (quad)x.hi + x.lo; }

/* Wide matrices are checked in every row and column, but not at every crossing. */
static void check_scatter(const cr_moments *got, const quad *centred, const quad *weights,
                          size_t rows, quad scale, double tolerance) {
    size_t n = got->p + 1;
    double norms[MOST_COLUMNS];
    for (size_t i = 0; i < n; i++) {
        for (size_t j = i + 1; j-- > 0;) {
            if (j < i && n > 16 && (i * 3 + j) % (n / 4 | 1)) continue;
            quad sum = 0;
            for (size_t r = 0; r < rows; r++)
                sum += weights[r] * centred[i * rows + r] * centred[j * rows + r];
            if (i == j) norms[i] = sqrt((double)(sum * scale));
            double error = (double)(as_quad(got->scatter[cr_packed(i, j)]) - sum * scale);
            CHECK_ABS(error, 0, tolerance * norms[i] * norms[j]);
        }
    }
}

static void check_part(const cr_summary *summary, const sample *d, int32_t part, double tolerance) {
    cr_arena arena = {0};
    cr_moments got;
    CHECK_OK(cr_summary_moments(summary, part, &(cr_layout){.columns = d->columns, .p = d->p},
                                d->widths[0] > 0, NULL, &arena, &got, err));
    size_t *members = CR_NEW(&arena, size_t, d->rows), count = 0, heaviest = 0;
    quad *weights = CR_NEW(&arena, quad, d->rows), rows = 0, weight = 0, logs = 0;
    for (size_t r = 0; r < d->rows; r++) {
        quad repeats = d->counts ? d->counts[r] : 1, precision = d->weights ? d->weights[r] : 1;
        if (d->parts[r] != part || repeats == 0) continue;
        rows += repeats;
        weight += weights[count] = repeats * precision;
        logs += repeats * log((double)precision);
        if (weights[count] > weights[heaviest]) heaviest = count;
        members[count++] = r;
    }
    CHECK_REL(got.rows, (double)rows, 0);
    CHECK_REL(cr_summary_rows(summary, part), (double)rows, 0);
    quad *centred = CR_NEW(&arena, quad, (d->p + 1) * count);
    for (size_t i = 0; count && i <= d->p; i++) {
        quad *column = centred + i * count, mean = 0;
        quad origin = expanded(d, members[heaviest], d->columns[i]);
        for (size_t k = 0; k < count; k++) {
            column[k] = expanded(d, members[k], d->columns[i]) - origin;
            mean += column[k] * weights[k];
        }
        mean /= weight;
        for (size_t k = 0; k < count; k++) column[k] -= mean;
        double sd = sqrt(got.scatter[cr_packed(i, i)].hi / got.rows);
        CHECK_ABS((double)(as_quad(got.mean[i]) - origin - mean), 0,
                  tolerance * sd + 1e-30 * fabs(got.mean[i].hi));
    }
    if (count) {
        double log_mean = log((double)(weight / rows));
        CHECK_REL(got.mean_weight, (double)(weight / rows), 1e-14);
        CHECK_ABS(got.log_weights, (double)(logs - rows * log_mean),
                  1e-14 * got.rows * (1 + fabs(log_mean)));
        check_scatter(&got, centred, weights, count, rows / weight, tolerance);
    }
    cr_arena_free(&arena);
}

/* Frees the summary. */
static void check(cr_summary *summary, const sample *d, double tolerance) {
    for (size_t part = 0; part < d->n_parts; part++)
        check_part(summary, d, (int32_t)part, tolerance);
    cr_summary_free(summary);
}

static void check_every_isa(sample *d, size_t step, double tolerance) {
    FOR_EACH_ISA
        check(summarise(d, 0, d->rows, step), d, tolerance);
    release(d);
}

/* Frees the summary. */
static cr_buffer packed(cr_summary *summary) {
    cr_buffer buffer = {0};
    cr_summary_pack(summary, &buffer);
    assert_false(buffer.failed);
    cr_summary_free(summary);
    return buffer;
}

static sample with_factors(size_t rows, size_t n_parts, bool weighted) {
    return (sample){rows, 4, {3, 0, 2, 1}, {1, 3, 2, 2}, n_parts, .weighted = weighted};
}

TEST(small_tables_are_exact_at_any_width_and_layout) {
    const size_t widths[] = {1, 2, 3, 4, 5, 7, 8, 9, 17, 33, 213};
    for (size_t k = 0; k < 2 * CR_COUNT(widths); k++) {
        sample d = {.rows = k < 20 ? 1 + 29 * k : 21, .widths = {widths[k / 2]}};
        d.row_major = k % 2, d.weighted = k % 3 == 1, d.counted = k % 5 == 2;
        fill(&d);
        check_every_isa(&d, d.rows, EXACT);
    }
}

TEST(long_blocks_are_right_at_any_width_and_layout) {
    const size_t widths[] = {1, 2, 3, 4, 5, 8, 10, 17, 216};
    for (size_t k = 0; k < 2 * CR_COUNT(widths) - 1; k++) {
        sample d = {.rows = 2050 + k, .widths = {widths[k / 2]}, .row_major = k % 2 == 0};
        d.weighted = k % 3 == 1, d.counted = k % 5 == 2;
        fill(&d);
        check_every_isa(&d, d.rows, PLAIN);
    }
}

/* Some columns are full, with offsets; and in one case the rows turn dense after a sparse start. */
TEST(rows_that_are_mostly_zeros_are_exact) {
    for (size_t k = 0; k < 8; k++) {
        sample d = {.rows = k == 7 ? 500 : 1100 + k, .widths = {120 + k}, .row_major = k % 2};
        d.n_parts = 1 + (k / 2 == 2), d.weighted = k % 3 == 1, d.counted = k == 2 || k == 4;
        fill(&d);
        for (size_t r = 0; r < d.rows; r++) {
            for (size_t j = 0; j < d.n_values; j++)
                if (j != 9 && (j == 50 || uniform() > 0.02) && (k < 7 || r < 20))
                    *value(&d, r, j) = 0;
            *value(&d, r, 9) += 1e15;
            *value(&d, r, 70) = 0.1;
        }
        if (d.weights) d.weights[30] = 1e-40, *value(&d, 30, 9) = 0;
        check_every_isa(&d, d.rows, EXACT);
    }
}

TEST(interleaved_classes_are_kept_apart) {
    for (int row_major = 0; row_major < 2; row_major++) {
        sample d = {.rows = 7001, .widths = {9}, .n_parts = 3, .row_major = row_major};
        d.weighted = row_major;
        fill(&d);
        check_every_isa(&d, d.rows, PLAIN);
    }
}

TEST(any_split_of_factors_and_parts_is_exact) {
    const size_t steps[] = {1, 7, 300, 900};
    for (size_t k = 0; k < 3 * CR_COUNT(steps); k++) {
        sample d = with_factors(900, (size_t[]){1, 3, 200}[k % 3], k % 2);
        d.counted = k % 5 == 0;
        fill(&d);
        check_every_isa(&d, steps[k / 3], k % 3 == 2 ? 1e-24 : EXACT);
    }
}

/* Short chunks hash their pairs, long ones use grids or counters, and late levels widen those. */
TEST(factor_tables_are_the_same_however_they_are_kept) {
    for (int weighted = 0; weighted < 2; weighted++) {
        sample d = {1200, 4, {1}, {1, 3, 20, 14}, .weighted = weighted};
        fill(&d);
        for (size_t r = 0; r < d.rows; r++) d.cells[3][r] %= 2 + r / 64;
        const size_t steps[] = {2, 100, 1200};
        for (size_t k = 0; k < 9; k++) {
            cr_summary *first = summarise(&d, 0, 500, steps[k % 3]);
            cr_summary *second = summarise(&d, 500, d.rows, steps[k / 3]), *both = empty(&d);
            cr_summary_discount(first, 0.5);
            cr_buffer buffer = packed(first);
            CHECK_OK(cr_summary_unpack(&d.shape, 1, d.levels, (double *)buffer.data,
                                       buffer.size / sizeof(double), &first, err));
            for (int half = 0; half < 2; half++) {
                CHECK_OK(
                    cr_summary_merge(both, k % 2 ? first : second, NULL, k % 2 ? 1 : 0.5, err));
                CHECK_OK(
                    cr_summary_merge(both, k % 2 ? second : first, NULL, k % 2 ? 0.5 : 1, err));
            }
            check(both, &d, EXACT);
            cr_summary_free(first);
            cr_summary_free(second);
            cr_buffer_free(&buffer);
        }
        release(&d);
    }
}

TEST(offsets_and_constants_cost_nothing) {
    for (int k = 0; k < 4; k++) {
        sample d = {.rows = 4500, .n_segments = 1 + k / 2, .widths = {4}, .levels = {1, 3}};
        d.weighted = k % 2;
        fill(&d);
        for (size_t r = 0; r < d.rows; r++) {
            *value(&d, r, 0) += 1e8;
            *value(&d, r, 1) = 0.1;
            *value(&d, r, 3) += 1e15;
        }
        check_every_isa(&d, 2100, k < 2 ? PLAIN : EXACT);
    }
}

TEST(weights_may_have_any_common_factor) {
    const double factors[] = {1e-250, 1e250};
    for (size_t k = 0; k < 4; k++) {
        sample d = {.rows = k < 2 ? 100 : 2100, .widths = {3}, .weighted = true};
        fill(&d);
        for (size_t r = 0; r < d.rows; r++) d.weights[r] *= factors[k % 2];
        d.weights[7] = 1e-320;
        check_every_isa(&d, d.rows, k < 2 ? EXACT : PLAIN);
    }
}

TEST(a_design_may_have_no_numbers) {
    for (size_t n_segments = 1; n_segments < 4; n_segments += 2) {
        sample d = {3000, n_segments, {0}, {1, 2, 2}, 2, .counted = true};
        fill(&d);
        d.columns[d.p].cell = CR_GAP;
        check_every_isa(&d, d.rows, EXACT);
    }
}

TEST(a_stray_first_row_does_no_harm) {
    for (size_t step = 1; step < 5000; step *= 50) {
        sample d = {.rows = 2500, .n_segments = 1 + (step == 50), .widths = {3}, .levels = {1, 2}};
        d.weighted = true;
        fill(&d);
        for (size_t r = 1; r < d.rows; r++) {
            *value(&d, r, 0) += 1e12;
            *value(&d, r, 1) *= 1e-9;
        }
        *value(&d, 0, 1) = 1e15;
        d.weights[0] = 1e-70;
        check_every_isa(&d, step, step < 2048 ? EXACT : PLAIN);
    }
}

TEST(near_dependence_takes_the_exact_way) {
    for (int k = 0; k < 3; k++) {
        sample d = {.rows = 2500, .widths = {k == 2 ? 12 : 4}, .weighted = k == 1};
        fill(&d);
        for (size_t r = 0; r < d.rows; r++)
            *value(&d, r, d.p) = *value(&d, r, 1) - *value(&d, r, 2) + 1e-4 * k * uniform();
        check_every_isa(&d, d.rows, EXACT);
    }
}

TEST(a_factor_with_one_level_is_constant) {
    sample d = {.rows = 700, .n_segments = 2, .widths = {2, 1}, .levels = {1, 1}, .weighted = true};
    fill(&d);
    for (size_t r = 0; r < d.rows; r++) *value(&d, r, 2) = 0.7;
    check_every_isa(&d, 33, EXACT);
}

TEST(discounts_are_counts) {
    const double factors[] = {0.25, 0, 0x1p-150};
    for (size_t k = 0; k < 2 * CR_COUNT(factors); k++) {
        sample d = with_factors(400, 2, true);
        d.counted = true;
        fill(&d);
        for (size_t r = 0; r < d.rows; r++) {
            *value(&d, r, 0) += r < 200 ? 1e14 : 0;
            *value(&d, r, 1) = 0.3;
        }
        cr_summary *old = summarise(&d, 0, 200, 64), *recent = summarise(&d, 200, 400, 64);
        double factor = factors[k / 2];
        if (k % 2) cr_summary_discount(old, factor);
        CHECK_OK(k % 2 ? cr_summary_merge(old, recent, NULL, 1, err)
                       : cr_summary_merge(recent, old, NULL, factor, err));
        for (size_t r = 0; r < 200; r++) d.counts[r] *= factor;
        check(k % 2 ? old : recent, &d, EXACT);
        cr_summary_free(k % 2 ? recent : old);
        release(&d);
    }
}

TEST(long_forgotten_cells_stay_occupied_and_harmless) {
    sample d = with_factors(100, 1, false);
    fill(&d);
    cr_summary *summary = summarise(&d, 0, d.rows, d.rows);
    for (size_t r = 0; r < d.rows; r++) d.cells[1][r] = 0, *value(&d, r, 0) = 0;
    for (int round = 0; round < 400; round++) {
        cr_summary_discount(summary, 0.1);
        CHECK_OK(try_add(summary, &d, 0, d.rows, NULL, err));
        cr_moments moments;
        cr_layout layout = {.columns = d.columns, .p = d.p};
        CHECK_OK(cr_summary_moments(summary, 0, &layout, true, NULL, &d.arena, &moments, err));
    }
    CHECK_REL(cr_summary_rows(summary, 0), 100 / 0.9, 1e-15);
    cr_occupancy occupancy = cr_summary_occupancy(summary);
    assert_true(occupancy.has(occupancy.context, 0, 1, 2));
    assert_true(occupancy.has(occupancy.context, CR_ANY_PART, 1, 2));
    assert_false(occupancy.has(occupancy.context, CR_ANY_PART, 1, 3));
    assert_false(occupancy.has(occupancy.context, 1, 0, 0));
    cr_summary_free(summary);
    release(&d);
}

static void check_same(cr_summary *a, cr_summary *b) {
    cr_buffer left = packed(a), right = packed(b);
    assert_int_equal(left.size, right.size);
    for (size_t i = 0; i < left.size / sizeof(double); i++)
        CHECK_ABS(((double *)left.data)[i], ((double *)right.data)[i], 0);
    cr_buffer_free(&left);
    cr_buffer_free(&right);
}

static void check_recoding(size_t n_parts) {
    sample d = with_factors(1500, n_parts, true);
    d.widths[3] = 0;
    fill(&d);
    cr_summary *direct = summarise(&d, 0, d.rows, 400), *mapped = empty(&d);
    const int32_t reversed[] = {2, 1, 0};
    for (size_t r = 0; r < d.rows; r++) {
        if (n_parts > 1) d.parts[r] = reversed[d.parts[r]];
        d.cells[1][r] = reversed[d.cells[1][r]];
    }
    cr_summary *recoded = summarise(&d, 0, d.rows, 400);
    cr_segment_mapping segments[] = {{0}, {1, NULL, reversed, 3}, {.segment = 2}, {.segment = 3}};
    CHECK_OK(cr_summary_merge(mapped, recoded,
                              &(cr_mapping){segments, n_parts > 1 ? reversed : NULL, 3}, 1, err));
    check_same(direct, mapped);
    cr_summary_free(recoded);
    release(&d);
}

TEST(no_bit_depends_on_the_codes) {
    check_recoding(1);
    check_recoding(3);
}

TEST(segments_and_values_may_come_in_another_order) {
    sample d = with_factors(600, 2, true), other = with_factors(600, 2, true);
    other.widths[2] = 1, other.widths[3] = 2;
    fill(&d);
    fill(&other);
    const size_t origins[] = {1, 2, 0, 5, 4, 3};
    for (size_t r = 0; r < d.rows; r++) {
        *value(&d, r, 1) += 1e9;
        for (size_t j = 0; j < d.n_values; j++) *value(&other, r, j) = *value(&d, r, origins[j]);
        other.cells[2][r] = d.cells[3][r];
        other.cells[3][r] = d.cells[2][r];
    }
    cr_segment_mapping segments[] = {{.values = (uint32_t[]){1, 2, 0}},
                                     {.segment = 1},
                                     {.segment = 3},
                                     {.segment = 2, .values = (uint32_t[]){1, 0}}};
    cr_summary *into = summarise(&d, 0, 250, 100), *from = summarise(&other, 250, 600, 100);
    CHECK_OK(cr_summary_merge(into, from, &(cr_mapping){.segments = segments}, 1, err));
    check(into, &d, EXACT);
    cr_summary_free(from);
    release(&other);
    release(&d);
}

TEST(an_unchecked_block_with_a_gap_changes_nothing) {
    for (int k = 0; k < 8; k++) {
        sample d = k % 2 ? with_factors(5000, 2, false) : (sample){.rows = 5000, .widths = {6}};
        fill(&d);
        size_t before = k & 2 ? 100 : 0;
        cr_summary *summary = summarise(&d, 0, before, 100);
        double *spoilt = value(&d, k & 4 ? before : 4999, 5), kept = *spoilt;
        *spoilt = k % 3 ? NAN : -INFINITY;
        bool recheck;
        CHECK_OK(try_add(summary, &d, before, d.rows, &recheck, err));
        assert_true(recheck);
        CHECK_REL(cr_summary_rows(summary, CR_ANY_PART), before, 0);
        *spoilt = kept;
        CHECK_OK(try_add(summary, &d, before, d.rows, &recheck, err));
        assert_false(recheck);
        check(summary, &d, PLAIN);
        release(&d);
    }
}

TEST(extreme_scales_are_right_or_refused) {
    const double scales[] = {1e130, 1e-130, 1e160, 1e308, 1e-150, 1e-170, 1e-320};
    for (size_t k = 0; k < 3 * CR_COUNT(scales); k++) {
        sample d = {.rows = k % 3 == 1 ? 2100 : 50, .widths = {2, 1}, .levels = {1, 2}};
        d.n_segments = k % 3 == 2 ? 2 : 1;
        fill(&d);
        for (size_t r = 0; r < d.rows; r++) *value(&d, r, d.n_values - 1) *= scales[k / 3];
        cr_summary *summary = empty(&d);
        credo_error err = {""};
        cr_moments moments;
        credo_status status = try_add(summary, &d, 0, d.rows, NULL, &err);
        if (status == CREDO_OK)
            status = cr_summary_moments(summary, 0,
                                        &(cr_layout){.columns = d.columns,
                                                     .p = d.p,
                                                     .names = (const char *[]){"a", "b", "c", "d"}},
                                        true, NULL, &d.arena, &moments, &err);
        assert_int_equal(status, k / 3 < 2 ? CREDO_OK : CREDO_EDATA);
        if (status == CREDO_OK)
            check_part(summary, &d, 0, PLAIN);
        else
            assert_non_null(strstr(err.message, "rescale"));
        cr_summary_free(summary);
        release(&d);
    }
}

TEST(the_packed_form_is_as_documented) {
    sample d = {.rows = 2, .n_segments = 2, .widths = {1}, .levels = {1, 2}};
    fill(&d);
    d.values[0] = 10, d.values[1] = 13, d.cells[1][0] = 1, d.cells[1][1] = 0;
    const double expected[] = {1, 0, 2, 3, 9, 0, 0, 0, 2, 0, 0, 0, 10, /* The part. */
                               2, 0, 0, 1, 3, 0, 0, 0, 1, 1, 0, 0, 0};
    cr_buffer buffer = packed(summarise(&d, 0, 2, 2));
    assert_int_equal(buffer.size, sizeof expected);
    assert_memory_equal(buffer.data, expected, sizeof expected);
    cr_buffer_free(&buffer);
    release(&d);
}

TEST(unpacking_restores_a_summary_and_refuses_damage) {
    sample d = with_factors(40, 2, true);
    fill(&d);
    cr_buffer buffer = packed(summarise(&d, 0, d.rows, 9));
    double *numbers = (double *)buffer.data;
    size_t count = buffer.size / sizeof(double);
    cr_summary *summary;
    CHECK_OK(cr_summary_unpack(&d.shape, 2, d.levels, numbers, count, &summary, err));
    check_same(summary, summarise(&d, 0, d.rows, 9));
    assert_int_equal(cr_summary_unpack(&d.shape, 1, d.levels, numbers, count, &summary, NULL),
                     CREDO_EDATA);
    const double wrong[] = {NAN, INFINITY, -1, 0, 0.5, 1, 1e18};
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(cr_summary_unpack(&d.shape, 2, d.levels, numbers, i, &summary, NULL),
                         CREDO_EDATA);
        assert_null(summary);
        double kept = numbers[i];
        for (size_t k = 0; k < CR_COUNT(wrong); k++) {
            numbers[i] = wrong[k];
            credo_status status =
                cr_summary_unpack(&d.shape, 2, d.levels, numbers, count, &summary, NULL);
            assert_true(status == CREDO_EDATA || (status == CREDO_OK && isfinite(wrong[k])));
            cr_summary_free(summary);
        }
        numbers[i] = kept;
    }
    cr_buffer_free(&buffer);
    release(&d);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_tables_are_exact_at_any_width_and_layout),
        cmocka_unit_test(long_blocks_are_right_at_any_width_and_layout),
        cmocka_unit_test(rows_that_are_mostly_zeros_are_exact),
        cmocka_unit_test(interleaved_classes_are_kept_apart),
        cmocka_unit_test(any_split_of_factors_and_parts_is_exact),
        cmocka_unit_test(factor_tables_are_the_same_however_they_are_kept),
        cmocka_unit_test(offsets_and_constants_cost_nothing),
        cmocka_unit_test(weights_may_have_any_common_factor),
        cmocka_unit_test(a_design_may_have_no_numbers),
        cmocka_unit_test(a_stray_first_row_does_no_harm),
        cmocka_unit_test(near_dependence_takes_the_exact_way),
        cmocka_unit_test(a_factor_with_one_level_is_constant),
        cmocka_unit_test(discounts_are_counts),
        cmocka_unit_test(long_forgotten_cells_stay_occupied_and_harmless),
        cmocka_unit_test(no_bit_depends_on_the_codes),
        cmocka_unit_test(segments_and_values_may_come_in_another_order),
        cmocka_unit_test(an_unchecked_block_with_a_gap_changes_nothing),
        cmocka_unit_test(extreme_scales_are_right_or_refused),
        cmocka_unit_test(the_packed_form_is_as_documented),
        cmocka_unit_test(unpacking_restores_a_summary_and_refuses_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
