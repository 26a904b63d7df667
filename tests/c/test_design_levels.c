/* Gaps, levels, merging and the design's record. */
#include "design_rows.h"

static const double x[] = {1, 2, 3, 4, 5, 6}, y[] = {2, 7, 1, 8, 2, 8};
static const double gappy[] = {1, NAN, 3, NAN, 5, 6}, empty[] = {NAN, NAN, NAN, NAN, NAN, NAN};
static const int32_t g[] = {0, 1, 2, 0, 1, 2}, h[] = {1, 1, 1, 0, 0, 1};

typedef struct {
    int visits;
    bool distrust, unchecked;
    size_t rows;
    const double *first_value;
    int32_t last_cell;
} witness;

static credo_status watch(void *context, int worker, cr_block *block, credo_error *err) {
    (void)worker, (void)err;
    witness *w = context;
    const int32_t *cells = block->segments[block->shape->n_segments - 1].cells;
    *w = (witness){w->visits + 1,
                   w->distrust,
                   block->unchecked,
                   block->rows,
                   block->segments[0].values[0].data,
                   cells ? cells[block->rows - 1] : 0};
    block->recheck = block->unchecked && w->distrust;
    return CREDO_OK;
}

static witness watch_scan(const char *formula, credo_table *table, cr_block_scan scan,
                          bool distrust) {
    witness w = {.distrust = distrust};
    cr_design *design = design_of((cr_design_spec){.formulas = STRINGS(formula)}, table);
    scan.response = true;
    scan.visit = watch;
    scan.context = &w;
    CHECK_OK(cr_design_scan(design, table, &scan, NULL, err));
    cr_design_free(design);
    return w;
}

TEST(plain_columns_pass_through_untouched_until_a_visit_objects) {
    credo_table *table = TABLE(6, NUMBERS("x", gappy), NUMBERS("y", y));
    cr_block_scan optimistic = {.optimistic = true};
    witness w = watch_scan("y ~ x", table, optimistic, false);
    assert_true(w.visits == 1 && w.unchecked && w.rows == 6 && w.first_value == gappy);
    w = watch_scan("y ~ x", table, optimistic, true);
    assert_true(w.visits == 2 && !w.unchecked && w.rows == 4);
    w = watch_scan("y ~ I(x > 2)", table, optimistic, false);
    assert_true(w.visits == 1 && !w.unchecked && w.rows == 4);
    credo_table_free(table);
}

TEST(gaps_in_predictors_can_be_kept) {
    credo_table *table =
        TABLE(6, NUMBERS("x", gappy), NUMBERS("y", ((double[]){NAN, 1, 2, 3, 4, 5})),
              LEVELS("g", ((int32_t[]){0, 1, 0, 1, 0, -1}), "a", "b"));
    witness w = watch_scan("y ~ log(x) + g", table, (cr_block_scan){.keep_gaps = true}, false);
    assert_true(w.rows == 5 && w.last_cell == CR_GAP);
    credo_table_free(table);
}

static credo_status try_weights(const double *weights, const double *z, cr_scan_totals *totals,
                                credo_error *err) {
    credo_table *table =
        TABLE(6, NUMBERS("x", gappy), NUMBERS("y", y), NUMBERS("z", z), NUMBERS("w", weights));
    cr_design *design =
        design_of((cr_design_spec){.formulas = STRINGS("y ~ z * x"), .weights = "w"}, table);
    credo_status status = meet(design, table, totals, err);
    cr_design_free(design);
    credo_table_free(table);
    return status;
}

TEST(gaps_are_counted_and_bad_numbers_refused) {
    cr_scan_totals totals;
    CHECK_OK(
        try_weights((double[]){1, 0, 1, 1, 0, 1}, (double[]){NAN, 1, 1, 1, 1, 1}, &totals, err));
    assert_true(totals.rows_read == 6 && totals.rows_dropped == 2);
    assert_string_equal(totals.culprits, "x (2), z (1)");
    CHECK_FAILS(try_weights((double[]){1, 1, -2, 1, 1, 1}, x, NULL, err), CREDO_EDATA,
                "row 3: column 'w' holds -2");
    CHECK_FAILS(try_weights(x, (double[]){1, 1, 1, 1, INFINITY, 1}, NULL, err), CREDO_EDATA,
                "row 5: column 'z' holds inf");
    CHECK_FAILS(try_weights(x, (double[]){1, 1, 1, 1, 1, 1e308}, NULL, err), CREDO_EDATA,
                "row 6: an interaction");
}

TEST(new_rows_reach_cells_that_no_row_had_but_not_new_levels) {
    enum { P = 1 + 2 + 1 + 2 };
    credo_table *table = TABLE(6, NUMBERS("x", x), NUMBERS("y", y), LEVELS("g", g, "a", "b", "c"),
                               LEVELS("h", h, "v", "u"));
    cr_design *design =
        design_of((cr_design_spec){.formulas = STRINGS("y ~ log(x) + g * h")}, table);
    CHECK_OK(meet(design, table, NULL, err));
    cr_arena arena = {0};
    const cr_layout *layout = layout_of(design, 0, &arena);
    assert_string_equal(layout->names[5], "g[c]:h[v]");
    assert_int_equal(layout->columns[5].cell, CR_GAP);

    credo_table *fresh = TABLE(3, NUMBERS("x", ((double[]){-1, 1, 1})),
                               LEVELS("g", g, "a", "c", "new"), LEVELS("h", h, "u", "v"));
    double rows[3][P] = {{0}};
    CHECK_FAILS(expand_table(design, layout, fresh, false, *rows, err), CREDO_EDATA,
                "row 3: column 'g' has the level 'new'");
    CHECK_OK(expand_table(design, layout, fresh, true, *rows, err));
    assert_true(isnan(rows[0][0]) && isnan(rows[2][0]));
    assert_memory_equal(rows[1], ((double[]){0, 0, 1, 1, 0, 1}), sizeof rows[1]);
    cr_arena_free(&arena);
    cr_design_free(design);
    credo_table_free(table);
    credo_table_free(fresh);
}

/* Frees the table. */
static cr_design *tidy_design(cr_design_spec spec, credo_table *table) {
    cr_arena arena = {0};
    cr_mapping mapping;
    cr_design *design = design_of(spec, table);
    CHECK_OK(meet(design, table, NULL, err));
    CHECK_OK(cr_design_tidy(design, (cr_occupancy){.has = always}, &arena, &mapping, err));
    cr_arena_free(&arena);
    credo_table_free(table);
    return design;
}

TEST(classes_are_in_order_and_truth_words_have_one_spelling) {
    cr_design_spec spec = {.formulas = STRINGS("y ~ 1"), .classes = true};
    cr_design *words = tidy_design(spec, TABLE(6, LEVELS("y", g, "yes", "Yes", "no")));
    const cr_levels *classes = cr_design_about(words)->classes;
    assert_int_equal(cr_levels_count(classes), 2);
    assert_string_equal(cr_levels_name(classes, 0).data, "no");
    assert_string_equal(cr_levels_name(classes, 1).data, "Yes");
    cr_design *numbers = tidy_design(spec, TABLE(3, NUMBERS("y", ((double[]){10, 9, -1}))));
    assert_string_equal(cr_levels_name(cr_design_about(numbers)->classes, 2).data, "10");
    cr_design_free(words);
    cr_design_free(numbers);
}

static cr_design *shard(const char *formula, const double *values, const cr_design *like) {
    return tidy_design((cr_design_spec){.formulas = STRINGS(formula), .like = like},
                       TABLE(6, NUMBERS("x", values), NUMBERS("y", y),
                             LEVELS("g", g, "b", "c", "d"), LEVELS("h", h, "v", "u"),
                             NUMBERS("z", y)));
}

TEST(absorbing_matches_columns_by_meaning_and_levels_by_name) {
    cr_design *into = shard("y ~ x + z + g + h + g:h + x:g + z:g", x, NULL);
    cr_design *from =
        tidy_design((cr_design_spec){.formulas = STRINGS("y ~ h * g + g * (z + x)")},
                    TABLE(2, LEVELS("h", h, "w", "u"), NUMBERS("z", x), NUMBERS("y", y),
                          LEVELS("g", g, "d", "a"), NUMBERS("x", x)));
    cr_arena arena = {0};
    cr_mapping mapping;
    const cr_layout *theirs = layout_of(from, 0, &arena);
    CHECK_OK(cr_design_absorb(into, from, &arena, &mapping, err));
    const cr_layout *ours = layout_of(into, 0, &arena);
    static const char *const pairs[][2] = {
        {"z", "z"}, {"x", "x"}, {"g[d]", "g[d]"}, {"g[d]:z", "z:g[d]"}, {"g[d]:x", "x:g[d]"}};
    assert_int_equal(theirs->p, CR_COUNT(pairs));
    for (size_t i = 0; i < CR_COUNT(pairs); i++) {
        size_t j = 0, k = 0;
        while (strcmp(theirs->names[j], pairs[i][0]) != 0) j++;
        while (strcmp(ours->names[k], pairs[i][1]) != 0) k++;
        cr_column column = theirs->columns[j];
        const cr_segment_mapping *map = &mapping.segments[column.segment];
        assert_int_equal(ours->columns[k].segment, map->segment);
        assert_int_equal(ours->columns[k].value,
                         column.value ? map->values[column.value - 1] + 1 : 0);
        assert_int_equal(ours->columns[k].cell, map->cells ? map->cells[column.cell] : 0);
    }
    cr_arena_free(&arena);
    cr_design_free(into);
    cr_design_free(from);
}

/* Frees `from`. */
static credo_status try_absorb(cr_design *into, cr_design *from, credo_error *err) {
    cr_arena arena = {0};
    credo_status status = cr_design_absorb(into, from, &arena, &(cr_mapping){0}, err);
    cr_arena_free(&arena);
    cr_design_free(from);
    return status;
}

TEST(designs_that_differ_are_refused_with_the_remedy) {
    const char *formula = "y ~ scale(x) + g";
    cr_design *into = shard(formula, x, NULL);
    CHECK_FAILS(try_absorb(into, shard(formula, y, NULL), err), CREDO_EDATA, "--like");
    CHECK_OK(try_absorb(into, shard(formula, y, into), err));
    CHECK_OK(try_absorb(into, shard(formula, empty, NULL), err));
    CHECK_FAILS(try_absorb(into, shard("y ~ g", x, into), err), CREDO_EDATA, "term scale(x)");
    CHECK_FAILS(try_absorb(into, shard("y ~ scale(x) + g * h", x, into), err), CREDO_EDATA,
                "term h");
    CHECK_FAILS(try_absorb(into, shard("y ~ 0 + scale(x) + g", x, into), err), CREDO_EDATA,
                "intercept");
    CHECK_FAILS(try_absorb(into, shard("z ~ scale(x) + g", x, into), err), CREDO_EDATA, "response");
    cr_design *numeric = tidy_design((cr_design_spec){.formulas = STRINGS(formula)},
                                     TABLE(6, NUMBERS("x", x), NUMBERS("y", y), NUMBERS("g", x)));
    CHECK_FAILS(try_absorb(into, numeric, err), CREDO_EDATA, "'g' holds text in one and numbers");
    cr_design_free(into);
}

/* Tries each number and string in `part` with other values; none may do harm. */
static void damage(json_t *whole, json_t *part) {
    json_t *others = json_pack("[i i s n []]", -1, 1000, "x");
    for (size_t i = 0; i < json_array_size(part); i++) {
        json_t *kept = json_incref(json_array_get(part, i));
        for (size_t k = 0; k < json_array_size(others); k++) {
            json_array_set(part, i, json_array_get(others, k));
            cr_design *design;
            cr_arena arena = {0};
            credo_status status = cr_design_from_json(whole, &design, NULL);
            assert_true(status == CREDO_OK || (status == CREDO_EDATA && !design));
            if (design) assert_true(layout_of(design, 0, &arena)->p > 0);
            cr_arena_free(&arena);
            cr_design_free(design);
        }
        json_array_set_new(part, i, kept);
        damage(whole, kept);
    }
    for (void *at = json_object_iter(part); at; at = json_object_iter_next(part, at))
        damage(whole, json_object_iter_value(at));
    json_decref(others);
}

TEST(the_record_restores_the_design_and_survives_damage) {
    cr_design *design = shard("y ~ . + ns(x, 2) + poly(z, 2) + g:h", x, NULL), *read, *copy;
    json_t *json = cr_design_to_json(design);
    CHECK_OK(cr_design_from_json(json, &read, err));
    CHECK_OK(cr_design_copy(read, &copy, err));
    json_t *again = cr_design_to_json(copy);
    assert_true(json_equal(json, again));
    damage(json, json);
    json_decref(json);
    json_decref(again);
    CHECK_OK(try_absorb(design, copy, err));
    cr_design_free(design);
    cr_design_free(read);
}

TEST(labels_are_left_out_and_too_many_levels_refused) {
    enum { ROWS = 30000, FEW = 42 };
    static char texts[ROWS][8];
    static const char *names[ROWS];
    static int32_t ids[ROWS], pairs[ROWS];
    static double values[ROWS];
    for (int32_t i = 0; i < ROWS; i++) {
        cr_format(texts[i], sizeof *texts, "r%d", i);
        names[i] = texts[i];
        values[i] = ids[i] = i;
        pairs[i] = i % (FEW / 2);
    }
    credo_column columns[] = {NUMBERS("", values), NUMBERS("y", values), LEVELS("id", ids, ""),
                              LEVELS("pair", pairs, "")};
    columns[2].levels = columns[3].levels = (credo_strings){names, ROWS};
    static const struct {
        size_t rows;
        const char *note;
    } cases[] = {{20, "(unnamed)"}, {FEW - 1, "id, pair"}, {FEW, "id"}, {ROWS, "id"}};
    for (size_t i = 0; i < CR_COUNT(cases); i++) {
        cr_design *design = tidy_design((cr_design_spec){.formulas = STRINGS("y ~ .")},
                                        table_of(columns, 4, cases[i].rows));
        const char *note = cr_design_about(design)->notes.items[0];
        assert_string_equal(note + strlen(note) - strlen(cases[i].note), cases[i].note);
        cr_design_free(design);
    }
    credo_table *table = table_of(columns, 4, ROWS);
    cr_design *design = design_of((cr_design_spec){.formulas = STRINGS("y ~ pair + id")}, table);
    CHECK_FAILS(meet(design, table, NULL, err), CREDO_EDATA, "'id' has so many levels");
    cr_design_free(design);
    design = tidy_design((cr_design_spec){.formulas = STRINGS("y ~ pair"), .by = "id"}, table);
    assert_int_equal(cr_design_parts(design), ROWS);
    cr_design_free(design);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_columns_pass_through_untouched_until_a_visit_objects),
        cmocka_unit_test(gaps_in_predictors_can_be_kept),
        cmocka_unit_test(gaps_are_counted_and_bad_numbers_refused),
        cmocka_unit_test(new_rows_reach_cells_that_no_row_had_but_not_new_levels),
        cmocka_unit_test(classes_are_in_order_and_truth_words_have_one_spelling),
        cmocka_unit_test(absorbing_matches_columns_by_meaning_and_levels_by_name),
        cmocka_unit_test(designs_that_differ_are_refused_with_the_remedy),
        cmocka_unit_test(the_record_restores_the_design_and_survives_damage),
        cmocka_unit_test(labels_are_left_out_and_too_many_levels_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
