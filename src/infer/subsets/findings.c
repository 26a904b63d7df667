#include "infer/subsets/findings.h"

#include "base/error.h"
#include "base/packing.h"

credo_status cr_find_subsets(const cr_space *space, cr_arena *arena, cr_findings *out,
                             credo_error *err) {
    CR_TRY(cr_enumerate_subsets(space, arena, out, err));
    return out->sums ? CREDO_OK : cr_search_subsets(space, arena, out, err);
}

/* Each sampled model is solved and keeps a square root of its covariance. */
size_t cr_sample_size(double mean_square_width) {
    const double most_numbers = 2e7;
    return (size_t)fmax(4 * CR_CHAINS,
                        fmin(CR_MOST_SAMPLED, most_numbers / (mean_square_width + 1)));
}

static void put_list(const cr_space *space, const cr_shortlist *list, cr_buffer *out) {
    cr_pack(out, (double)list->count);
    for (const cr_subset *item = list->items; item < list->items + list->count; item++) {
        cr_pack(out, item->log_weight);
        cr_pack(out, isnan(item->probability) ? -1 : item->probability);
        cr_pack(out, (double)cr_model_size(space, item->model));
        for (size_t t = 0; t < space->n_terms; t++)
            if (cr_has(item->model, t)) cr_pack(out, (double)t);
    }
}

void cr_findings_pack(const cr_space *space, const cr_findings *findings, cr_buffer *out) {
    cr_pack(out, findings->evaluated);
    cr_pack(out, findings->sweeps);
    cr_pack_array(out, findings->inclusion, space->n_terms);
    cr_pack_array(out, findings->errors, space->n_terms);
    put_list(space, &findings->best, out);
    put_list(space, &findings->sample, out);
    if (findings->sums) cr_pack_array(out, findings->sums, cr_sums_row(space->p + 1));
}

static double *take_array(cr_unpacking *in, size_t count, double low, double high,
                          cr_arena *arena) {
    double *values = CR_NEW(arena, double, count);
    for (size_t i = 0; values && i < count; i++) values[i] = cr_unpack(in, low, high);
    return values;
}

static const double LARGEST = 1e300;

static cr_shortlist take_list(const cr_space *space, cr_unpacking *in, size_t most,
                              double least_share, cr_arena *arena) {
    size_t count = (size_t)cr_unpack(in, 1, (double)most);
    cr_shortlist list = cr_shortlist_create(count, space->words, arena);
    for (; !arena->failed && !in->damaged && list.count < count; list.count++) {
        cr_subset *item = &list.items[list.count];
        item->log_weight = cr_unpack(in, -LARGEST, LARGEST);
        item->probability = cr_unpack(in, least_share, 1);
        if (item->probability < 0) item->probability = NAN;
        size_t width = 0;
        for (size_t size = (size_t)cr_unpack(in, 0, (double)space->n_terms); size > 0; size--) {
            size_t term = (size_t)cr_unpack(in, 0, (double)space->n_terms - 1);
            cr_flip(item->model, term);
            width += space->terms[term].width;
        }
        in->damaged |= width > space->room;
    }
    return list;
}

credo_status cr_findings_unpack(const cr_space *space, const double *packed, size_t count,
                                cr_arena *arena, cr_findings *out, credo_error *err) {
    cr_unpacking in = {packed, count, false};
    *out = (cr_findings){.evaluated = cr_unpack(&in, 1, LARGEST)};
    out->sweeps = cr_unpack(&in, 0, LARGEST);
    out->inclusion = take_array(&in, space->n_terms, 0, 1, arena);
    out->errors = take_array(&in, space->n_terms, 0, 1, arena);
    out->best = take_list(space, &in, count, -1, arena);
    out->sample = take_list(space, &in, CR_MOST_SAMPLED, 0, arena);
    if (out->sweeps == 0)
        out->sums = take_array(&in, cr_sums_row(space->p + 1), -LARGEST, LARGEST, arena);
    if (arena->failed) return cr_no_memory(err);
    if (!in.damaged && !in.left) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA, "the model file's list of subsets is damaged");
}
