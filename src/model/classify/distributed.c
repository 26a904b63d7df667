/* The search of search.h, with its points and likelihoods as bytes. Both are doubles, and begin
 * with the number of the pass. */
#include "model/classify/distributed.h"
#include "base/error.h"
#include "base/threads.h"
#include "model/classify/families.h"
#include "model/classify/search.h"

#include <stdlib.h>
#include <string.h>

struct cr_distributed {
    credo_model *summary;
    cr_search search;
    double pass;
};

static credo_status require_summary(const credo_model *model, credo_error *err) {
    if (model->family == &cr_logistic_family &&
        !((const cr_logistic_state *)model->state)->likelihoods)
        return CREDO_OK;
    return cr_fail(err, CREDO_EARG,
                   "Newton passes start from a logistic model made with summary_only");
}

static credo_status copy_summary(const credo_model *summary, credo_model **out, credo_error *err) {
    credo_update_options options = CREDO_INIT(credo_update_options);
    options.summary_only = true;
    return credo_merge(&summary, 1, &options, out, err);
}

credo_status cr_distributed_create(const credo_model *summary, cr_distributed **out,
                                   credo_error *err) {
    *out = NULL;
    CR_TRY(require_summary(summary, err));
    cr_distributed *newton = calloc(1, sizeof *newton);
    if (!newton) return cr_no_memory(err);
    credo_status status = copy_summary(summary, &newton->summary, err);
    if (status == CREDO_OK)
        status = cr_search_create(newton->summary, NULL, 1, &newton->search, err);
    if (status == CREDO_OK)
        *out = newton;
    else
        cr_distributed_free(newton);
    return status;
}

void cr_distributed_free(cr_distributed *newton) {
    if (!newton) return;
    cr_arena_free(&newton->search.arena);
    credo_model_free(newton->summary);
    free(newton);
}

static credo_status send(cr_buffer *bytes, credo_writer to, credo_error *err) {
    credo_status status = cr_buffer_flush(bytes, to, err);
    cr_buffer_free(bytes);
    return status;
}

credo_status cr_distributed_point(const cr_distributed *newton, credo_writer to, credo_error *err) {
    const cr_search *search = &newton->search;
    cr_buffer bytes = {0};
    cr_pack(&bytes, newton->pass);
    for (size_t i = 0; i < search->n_curves * search->n_groups; i++) {
        const cr_quest *quest = &search->quests[i];
        if (!quest->newton.point) continue;
        cr_pack(&bytes, quest->newton.damping);
        cr_pack_array(&bytes, quest->newton.point, quest->layout->p + 1);
    }
    return send(&bytes, to, err);
}

static bool take(credo_bytes *bytes, double *values, size_t count) {
    if (bytes->size < count * sizeof *values) return false;
    memcpy(values, bytes->data, count * sizeof *values);
    *bytes = (credo_bytes){(const char *)bytes->data + count * sizeof *values,
                           bytes->size - count * sizeof *values};
    return true;
}

static credo_status move_to(cr_search *search, credo_bytes point, double *pass, credo_error *err) {
    bool fits = take(&point, pass, 1);
    for (size_t i = 0; fits && i < search->n_curves * search->n_groups; i++) {
        cr_newton *newton = &search->quests[i].newton;
        if (newton->point)
            fits = take(&point, &newton->damping, 1) &&
                   take(&point, newton->point, newton->problem.spread.p + 1);
    }
    if (fits && point.size == 0) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA, "the point was not made from this summary");
}

static credo_status send_answer(double pass, const cr_likelihoods *likelihoods, credo_writer to,
                                credo_error *err) {
    cr_buffer bytes = {0};
    cr_pack(&bytes, pass);
    cr_likelihoods_pack(likelihoods, &bytes);
    return send(&bytes, to, err);
}

credo_status cr_distributed_pass(const credo_model *summary, credo_bytes point, credo_table *table,
                                 const credo_run *run, credo_writer to, credo_error *err) {
    CR_TRY(require_summary(summary, err));
    cr_search search;
    cr_likelihoods *total = NULL;
    double pass = 0;
    credo_status status = cr_search_create(summary, NULL, cr_workers(run), &search, err);
    if (status == CREDO_OK) status = move_to(&search, point, &pass, err);
    if (status == CREDO_OK) status = cr_likelihoods_create(summary->design, &total, err);
    if (status == CREDO_OK) status = cr_search_pass(&search, table, 1, run, total, err);
    if (status == CREDO_OK) status = send_answer(pass, total, to, err);
    cr_likelihoods_free(total);
    cr_arena_free(&search.arena);
    return status;
}

/* `*pass` is the one that the answer must be for, or NaN for any. The caller frees `*out`. */
static credo_status read_answer(const cr_design *design, credo_bytes answer, double *pass,
                                cr_likelihoods **out, credo_error *err) {
    double expected = *pass;
    if (!take(&answer, pass, 1) || !(*pass == expected || isnan(expected)) ||
        answer.size % sizeof(double))
        return cr_fail(err, CREDO_EDATA, "an answer is damaged, or is for another point");
    CR_TRY(cr_likelihoods_create(design, out, err));
    size_t count = answer.size / sizeof(double);
    cr_arena arena = {0};
    const double *aligned = cr_arena_copy(&arena, answer.data, count, sizeof(double));
    credo_status status =
        aligned ? cr_likelihoods_unpack(*out, design, (cr_unpacking){aligned, count, false}, err)
                : cr_no_memory(err);
    if (status == CREDO_EDATA) cr_error_prefix(err, "an answer cannot be used: ");
    cr_arena_free(&arena);
    return status;
}

credo_status cr_distributed_add(const credo_model *summary, const credo_bytes *answers,
                                size_t count, credo_writer to, credo_error *err) {
    CR_TRY(require_summary(summary, err));
    if (count == 0) return cr_fail(err, CREDO_EARG, "there are no answers to add");
    cr_likelihoods *total = NULL;
    double pass = NAN;
    credo_status status = read_answer(summary->design, answers[0], &pass, &total, err);
    for (size_t i = 1; status == CREDO_OK && i < count; i++) {
        cr_likelihoods *added = NULL;
        status = read_answer(summary->design, answers[i], &pass, &added, err);
        if (status == CREDO_OK) status = cr_likelihoods_merge(total, added, NULL, err);
        cr_likelihoods_free(added);
    }
    if (status == CREDO_OK) status = send_answer(pass, total, to, err);
    cr_likelihoods_free(total);
    return status;
}

static credo_status conclude(const cr_distributed *newton, cr_likelihoods **total,
                             const credo_run *run, credo_model **model, credo_error *err) {
    CR_TRY(copy_summary(newton->summary, model, err));
    credo_status status = cr_search_finish(&newton->search, total, (*model)->state, err);
    if (status == CREDO_OK) status = cr_model_solve(*model, run, err);
    return cr_model_keep_if_ok(model, status);
}

credo_status cr_distributed_step(cr_distributed *newton, credo_bytes answer, const credo_run *run,
                                 credo_model **model, credo_error *err) {
    cr_likelihoods *total = NULL;
    *model = NULL;
    credo_status status =
        read_answer(newton->summary->design, answer, &(double){newton->pass}, &total, err);
    if (status == CREDO_OK) status = cr_search_step(&newton->search, total, run, err);
    newton->pass += status == CREDO_OK;
    if (status == CREDO_OK && !newton->search.searching)
        status = conclude(newton, &total, run, model, err);
    cr_likelihoods_free(total);
    return status;
}
