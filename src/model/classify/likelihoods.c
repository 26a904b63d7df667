#include "model/classify/likelihoods.h"

#include "base/error.h"
#include "infer/classify/classes.h"

#include <stdlib.h>
#include <string.h>

static size_t constant_count(const cr_likelihoods *self) { return self->n_curves * self->n_groups; }

static credo_status make_summaries(cr_likelihoods *self, const cr_design_info *about,
                                   credo_error *err) {
    static const size_t response_alone = 1;
    const cr_shape *shape = &about->shape;
    size_t *widths = cr_arena_copy(&self->arena, shape->widths, shape->n_segments, sizeof *widths);
    self->shapes = CR_NEW(&self->arena, cr_shape, self->n_curves);
    self->summaries = CR_NEW(&self->arena, cr_summary *, self->n_curves);
    self->constants = CR_NEW(&self->arena, double, constant_count(self));
    if (self->arena.failed) return cr_no_memory(err);
    widths[0]++;
    for (size_t c = 0; c < self->n_curves; c++) {
        self->shapes[c] = c < self->n_formulas
                              ? (cr_shape){shape->n_segments, widths, about->by != NULL}
                              : (cr_shape){1, &response_alone, about->by != NULL};
        CR_TRY(cr_summary_create(&self->shapes[c], &self->summaries[c], err));
    }
    return CREDO_OK;
}

credo_status cr_likelihoods_create(const cr_design *design, cr_likelihoods **out,
                                   credo_error *err) {
    const cr_design_info *about = cr_design_about(design);
    cr_likelihoods *self = *out = calloc(1, sizeof *self);
    if (!self) return cr_no_memory(err);
    self->n_formulas = about->formulas.count;
    self->n_curves = self->n_formulas + about->has_offset;
    self->n_groups = about->by ? cr_levels_count(about->groups) : 1;
    credo_status status = make_summaries(self, about, err);
    if (status == CREDO_OK) return status;
    cr_likelihoods_free(self);
    *out = NULL;
    return status;
}

void cr_likelihoods_free(cr_likelihoods *self) {
    if (!self) return;
    for (size_t c = 0; self->summaries && c < self->n_curves; c++)
        cr_summary_free(self->summaries[c]);
    cr_arena_free(&self->arena);
    free(self);
}

void cr_likelihoods_discount(cr_likelihoods *self, double factor) {
    for (size_t c = 0; c < self->n_curves; c++) cr_summary_discount(self->summaries[c], factor);
    for (size_t i = 0; i < constant_count(self); i++) self->constants[i] *= factor;
    self->rows *= factor;
}

credo_status cr_likelihoods_drain(cr_likelihoods *total, cr_likelihoods *worker, credo_error *err) {
    for (size_t c = 0; c < total->n_curves; c++)
        CR_TRY(cr_summary_drain(total->summaries[c], worker->summaries[c], err));
    for (size_t i = 0; i < constant_count(total); i++) total->constants[i] += worker->constants[i];
    memset(worker->constants, 0, constant_count(worker) * sizeof(double));
    total->rows += worker->rows;
    worker->rows = 0;
    return CREDO_OK;
}

credo_status cr_likelihoods_merge(cr_likelihoods *into, const cr_likelihoods *from,
                                  const cr_mapping *mapping, credo_error *err) {
    for (size_t c = 0; c < from->n_curves; c++) {
        CR_TRY(cr_summary_merge(into->summaries[c], from->summaries[c], mapping, 1, err));
        for (size_t g = 0; g < from->n_groups; g++) {
            size_t group = mapping && mapping->parts ? (size_t)mapping->parts[g] : g;
            into->constants[c * into->n_groups + group] += from->constants[c * from->n_groups + g];
        }
    }
    into->rows += from->rows;
    return CREDO_OK;
}

void cr_likelihoods_pack(const cr_likelihoods *self, cr_buffer *out) {
    for (size_t c = 0; c < self->n_curves; c++) {
        size_t begun = cr_begin_run(out);
        cr_summary_pack(self->summaries[c], out);
        cr_end_run(out, begun);
    }
    cr_pack(out, self->rows);
    cr_pack_array(out, self->constants, constant_count(self));
}

credo_status cr_likelihoods_unpack(cr_likelihoods *self, const cr_design *design, cr_unpacking in,
                                   credo_error *err) {
    size_t n_segments = self->shapes[0].n_segments;
    size_t *n_cells = CR_NEW(&self->arena, size_t, n_segments);
    if (!n_cells) return cr_no_memory(err);
    for (size_t s = 0; s < n_segments; s++) n_cells[s] = cr_design_cells(design, s);
    for (size_t c = 0; c < self->n_curves; c++) {
        cr_unpacking run = cr_unpack_run(&in);
        if (run.damaged) break;
        cr_summary_free(self->summaries[c]);
        self->summaries[c] = NULL;
        CR_TRY(cr_summary_unpack(&self->shapes[c], self->n_groups, n_cells, run.next, run.left,
                                 &self->summaries[c], err));
    }
    cr_unpack_array(&in, &self->rows, 1);
    cr_unpack_array(&in, self->constants, constant_count(self));
    if (!in.damaged && !in.left) return CREDO_OK;
    return cr_fail(err, CREDO_EDATA, "its logistic likelihood is damaged");
}

credo_status cr_likelihood_of(const cr_likelihoods *self, size_t curve, size_t group,
                              const cr_layout *layout, const cr_logistic_problem *problem,
                              cr_arena *arena, cr_quadratic *out, credo_error *err) {
    CR_TRY(cr_summary_moments(self->summaries[curve], (int32_t)group, layout, true,
                              problem->spread.pattern, arena, &out->moments, err));
    cr_scale_moments(&out->moments, 1 / problem->spread.mean_weight);
    out->moments.workers = problem->spread.workers;
    out->constant = self->constants[curve * self->n_groups + group] / problem->spread.mean_weight;
    return CREDO_OK;
}
