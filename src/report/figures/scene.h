/* A model and a sample of its rows, arranged for asking what the model predicts. */
#ifndef CR_REPORT_FIGURES_SCENE_H
#define CR_REPORT_FIGURES_SCENE_H

#include "model/linear/gaussian.h"
#include "report/figures/figure.h"
#include "table/sampler.h"

/* A column that predictions need. A factor's values are indices into its levels. */
typedef struct {
    const char *name;
    int32_t id; /* Among the design's inputs. */
    credo_strings levels;
    bool is_date, is_group, in_term;
    double low, typical, high; /* NaN if neither the rows nor the model tell. */
    double importance;         /* The variance of the terms that use it. */
    const double *sampled;     /* In each row of the sample. */
    double *level_rows;        /* The sample's rows with each level. */
} cr_scene_input;

typedef struct {
    const credo_model *model;
    credo_check_options options;
    cr_arena *arena;
    cr_scene_input *inputs;
    size_t n_inputs;
    size_t rows;      /* Of the sample; 0 without a table. */
    bool is_subset;   /* The table has more. */
    double *response; /* As the formula transforms it, or a class's code; NaN in an unused row. */
    const double *fitted, *sd; /* Of a numeric response. */
} cr_scene;

/* `sample` may be empty. Everything lives in `scene->arena`. */
credo_status cr_scene_prepare(cr_scene *scene, const cr_sample *sample, credo_error *err);
/* The part of that which fills in the inputs, once the response is known. */
credo_status cr_scene_find_inputs(cr_scene *scene, const cr_sample *sample, credo_error *err);

/* Another input that shares a term with `input`, a factor if there is one; or NULL. */
const cr_scene_input *cr_scene_partner(const cr_scene *scene, const cr_scene_input *input);

/* A group's fit as a linear regression, of the response or of the log odds; NULL if it is none. */
const cr_gaussian_fit *cr_linear_fit(const credo_model *model, const cr_group *group);

enum { CR_MOST_VARIED = 2 };

/* Rows in which one or two inputs vary, and the rest are typical. */
typedef struct {
    size_t rows;
    const cr_scene_input *inputs[CR_MOST_VARIED];
    const double *values[CR_MOST_VARIED];
} cr_probe;

/* Sets `out[i]` to the column `names[i]` of credo_predict(); `interval` is its option. */
credo_status cr_probe_predict(const cr_scene *scene, const cr_probe *probe, const char *interval,
                              credo_strings names, const double **out, credo_error *err);
/* Sets `out` to that many curves from the posterior. */
credo_status cr_probe_draw(const cr_scene *scene, const cr_probe *probe, size_t draws,
                           const double **out, credo_error *err);

/* The figures that need a scene. */
credo_status cr_draw_effects(cr_gallery *gallery, const cr_scene *scene, credo_error *err);
void cr_draw_residuals(cr_gallery *gallery, const cr_scene *scene);

#endif
