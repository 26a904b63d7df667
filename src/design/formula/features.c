/* Decides, from the inputs' types, how each variable is computed. */
#include "base/error.h"
#include "design/formula/arithmetic.h"
#include "design/plan.h"

static credo_status check_numeric(const cr_design *design, const cr_variable *variable,
                                  credo_error *err) {
    for (size_t i = 0; i < variable->inputs.count; i++) {
        const cr_design_input *input = &design->inputs[variable->inputs.items[i]];
        if (input->type != CR_TEXT) continue;
        const char *user = variable->role == CR_ROLE_WEIGHTS  ? "--weights"
                           : variable->role == CR_ROLE_COUNTS ? "--counts"
                                                              : variable->name;
        return cr_fail(err, CREDO_EDATA, "%.200s needs numbers, but column '%.200s' holds text",
                       user, input->name);
    }
    return CREDO_OK;
}

static credo_status choose_encoding(const cr_design *design, cr_feature *feature,
                                    credo_error *err) {
    const cr_variable *variable = feature->variable;
    const cr_node *argument = variable->argument;
    bool bare = argument->kind == CR_NODE_NAME, response = variable->role == CR_ROLE_RESPONSE;
    cr_column_type type = bare                        ? design->inputs[argument->input].type
                          : cr_is_condition(argument) ? CR_BOOLEAN
                                                      : CR_NUMBER;
    if (response && !design->classes && cr_wants_levels(design, variable))
        return cr_fail_at(variable->node, err,
                          "the response is a factor, and a linear model needs numbers; to predict "
                          "a class, use fit with --family logistic, naive, lda or qda");
    if (response && feature->call.basis && (design->classes || feature->call.width > 1))
        return cr_fail_at(variable->node, err, "%.200s cannot be the response", variable->name);

    bool categorical = type == CR_TEXT || type == CR_BOOLEAN;
    if (feature->call.basis)
        feature->encoding = CR_EXPANDED;
    else if (response && type == CR_TEXT)
        feature->encoding = design->classes ? CR_CLASS_WORDS : CR_YES_OR_NO;
    else if (cr_wants_levels(design, variable) || (variable->role == CR_ROLE_TERM && categorical))
        feature->encoding = bare && type != CR_BOOLEAN && type != CR_DATE ? CR_LEVELS : CR_CODED;
    else
        feature->encoding = bare ? CR_PLAIN : CR_COMPUTED;

    if (cr_reads_numbers(feature)) CR_TRY(check_numeric(design, variable, err));
    if (feature->encoding < CR_CODED) return CREDO_OK;
    feature->factor =
        (cr_factor){cr_levels_create(), type, feature->encoding == CR_CLASS_WORDS, {{0}}};
    return feature->factor.levels ? CREDO_OK : cr_no_memory(err);
}

/* Variables with one key share a feature: poly(x, 2) is the start of poly(x, 3). */
static void write_key(const cr_design *design, size_t id, cr_buffer *key) {
    const cr_variable *variable = &design->variables[id];
    const cr_basis *basis = variable->call.basis;
    cr_text own = cr_keys_at(&design->variable_keys, id);
    key->size = 0;
    cr_buffer_add(key, own.data, basis ? 1 : own.size);
    if (!basis) return;
    cr_buffer_printf(key, "%s ", variable->function->name);
    cr_print_node(key, variable->argument, true);
    for (size_t i = 0; i < CR_MOST_PARAMETERS; i++)
        if (!basis->parameters[i].nested)
            cr_buffer_printf(key, " %.17g", variable->call.parameters[i]);
}

static bool share_features(cr_design *design) {
    cr_buffer key = {0};
    bool enough_memory = true;
    for (size_t id = 0; enough_memory && id < design->variable_keys.count; id++) {
        cr_variable *variable = &design->variables[id];
        if (!variable->argument) continue;
        write_key(design, id, &key);
        variable->feature =
            key.failed ? CR_GAP : cr_keys_add(&design->feature_keys, key.data, key.size);
        enough_memory = variable->feature != CR_GAP;
        cr_feature *feature = enough_memory ? &design->features[variable->feature] : NULL;
        if (!feature || feature->call.width >= variable->call.width) continue;
        feature->variable = variable;
        feature->call = variable->call;
    }
    cr_buffer_free(&key);
    return enough_memory;
}

credo_status cr_build_features(cr_design *design, credo_error *err) {
    design->features = CR_NEW(&design->arena, cr_feature, design->variable_keys.count);
    if (!design->features || !share_features(design)) return cr_no_memory(err);
    for (size_t i = 0; i < design->feature_keys.count; i++) {
        cr_feature *feature = &design->features[i];
        CR_TRY(choose_encoding(design, feature, err));
        feature->first_column = design->n_columns;
        design->n_columns += feature->call.width;
        if (design->n_columns > 2 * CR_MOST_COLUMNS) return cr_too_many_columns("the formula", err);
        feature->learned = !feature->call.n_state;
        if (feature->learned) continue;
        feature->call.state = CR_NEW(&design->arena, double, feature->call.n_state);
        if (!feature->call.state) return cr_no_memory(err);
    }
    return CREDO_OK;
}
