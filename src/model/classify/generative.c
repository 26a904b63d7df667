#include "model/classify/generative.h"

#include "base/error.h"

#include <string.h>

credo_status cr_generative_check_prior(const credo_prior *prior, credo_error *err) {
    bool usual = !prior->prior || strcmp(prior->prior, "auto") == 0 ||
                 strcmp(prior->prior, "conjugate") == 0;
    if (usual && !prior->coef.count && prior->noise_sd == 0 && !prior->shrink_intercept)
        return CREDO_OK;
    return cr_fail(err, CREDO_EARG,
                   "naive, lda and qda have one prior, 'conjugate', which is scaled from the data; "
                   "leave out --prior, --coef, --noise-sd and --shrink-intercept");
}

credo_status cr_generative_classes(const credo_model *model, const cr_group *group, cr_arena *arena,
                                   cr_classes *out, credo_error *err) {
    if (cr_design_about(model->design)->has_offset)
        return cr_fail(err, CREDO_EARG,
                       "%s has no linear predictor for offset() to add to; remove it, or use "
                       "--family logistic",
                       model->family->name);
    return cr_list_classes(model, group, arena, out, err);
}

json_t *cr_by_class(const credo_model *model) {
    json_t *list = json_array();
    for (size_t k = cr_levels_count(cr_design_about(model->design)->classes); k > 0; k--)
        cr_json_append(&list, json_null());
    return list;
}

void cr_set_by_class(json_t **list, const cr_classes *classes, size_t k, json_t *value) {
    if (json_array_set_new(*list, (size_t)classes->codes[k], value) == 0) return;
    json_decref(*list);
    *list = NULL;
}

void cr_add_to_list(json_t **record, const char *key, json_t *item) {
    json_t *list = json_incref(json_object_get(*record, key));
    cr_json_append(&list, item);
    cr_json_set(record, key, list);
}

void cr_generative_describe(const credo_model *model, const cr_group *group, json_t **record) {
    const cr_classes *classes = &((const cr_classifier *)group->fit)->classes;
    json_t *rows = cr_by_class(model), *probabilities = cr_by_class(model);
    double total = classes->weight + CR_PRIOR_COUNT * (double)classes->count;
    for (size_t k = 0; k < classes->count; k++) {
        cr_set_by_class(&rows, classes, k,
                        cr_json_count(model->family->store->rows(model->state,
                                                                 group->first_part + (int32_t)k)));
        cr_set_by_class(&probabilities, classes, k,
                        cr_json_number((classes->weights[k] + CR_PRIOR_COUNT) / total));
    }
    cr_json_extend(record,
                   json_pack("{s{ss sf sf} so so so s[] s[] s[]}", "prior", "name", "conjugate",
                             "kappa", CR_PRIOR_ROWS, "dirichlet", CR_PRIOR_COUNT, "classes",
                             cr_class_names(model), "class_rows", rows, "class_probabilities",
                             probabilities, "columns", "levels", "aliased"));
}

void cr_describe_column(const credo_model *model, const cr_group *group, size_t column,
                        const cr_column_prior *prior, size_t index,
                        cr_class_column (*of_class)(const void *fit, size_t index, size_t k),
                        json_t **record) {
    const cr_classes *classes = &((const cr_classifier *)group->fit)->classes;
    const char *name = group->layout->names[column];
    if (prior->variance == 0) {
        cr_add_to_list(record, "aliased", json_string(name));
        return;
    }
    json_t *means = cr_by_class(model), *sds = cr_by_class(model);
    for (size_t k = 0; k < classes->count; k++) {
        cr_class_column own = of_class(group->fit, index, k);
        cr_set_by_class(&means, classes, k, cr_json_number(own.mean));
        cr_set_by_class(&sds, classes, k,
                        cr_json_number(sqrt(own.scatter / (own.posterior->covariance_rows + 1))));
    }
    cr_add_to_list(record, "columns",
                   json_pack("{ss so so so so}", "name", name, "prior_mean",
                             cr_json_number(prior->mean.hi), "prior_sd",
                             cr_json_number(sqrt(prior->variance)), "means", means, "sds", sds));
}
