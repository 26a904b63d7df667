/* From parsed formulas to the variables that their terms use, and the columns that those read. */
#include "base/error.h"
#include "design/formula/arithmetic.h"
#include "design/plan.h"

#include <math.h>

credo_status cr_add_variable(cr_design *design, cr_node *node, cr_role role, cr_buffer *key,
                             int32_t *id, credo_error *err) {
    const cr_formula_function *function = NULL;
    if (node->kind == CR_NODE_CALL) CR_TRY(cr_function_of(node, &function, err));
    if (function && (function->kind == CR_SCALAR || function->kind == CR_AS_IS)) function = NULL;
    if (function && function->kind == CR_OFFSET) {
        if (role != CR_ROLE_TERM) return cr_fail_at(node, err, "an offset goes among the terms");
        role = CR_ROLE_OFFSET;
    }
    key->size = 0;
    cr_buffer_add(key, &(char){(char)('0' + role)}, 1);
    cr_print_node(key, node, true);
    size_t known = design->variable_keys.count;
    if (key->failed || !CR_RESERVE(design->variables, design->variable_capacity, known + 1))
        return cr_no_memory(err);
    *id = cr_keys_add(&design->variable_keys, key->data, key->size);
    if (*id == CR_GAP) return cr_no_memory(err);
    if ((size_t)*id < known) return CREDO_OK;
    const char *name = node->name;
    if (node->kind != CR_NODE_NAME) {
        key->size = 0;
        cr_print_node(key, node, false);
        name = cr_arena_string(&design->arena, cr_buffer_text(key));
    }
    design->variables[*id] = (cr_variable){name, role, node, function, .call.width = 1};
    return name && !key->failed ? CREDO_OK : cr_no_memory(err);
}

typedef struct {
    cr_design *design;
    const cr_node *argument;
    cr_buffer *inputs; /* Those that it uses, each once. */
} binder;

static credo_status bind_name(void *context, cr_node *node, credo_error *err) {
    const binder *b = context;
    cr_design *design = b->design;
    if (!design->pi_is_column && !strcmp(node->name, "pi")) {
        node->kind = CR_NODE_NUMBER;
        node->number = M_PI;
        return CREDO_OK;
    }
    if (!CR_RESERVE(design->inputs, design->input_capacity, design->input_keys.count + 1))
        return cr_no_memory(err);
    node->input = cr_keys_add(&design->input_keys, node->name, strlen(node->name));
    if (node->input == CR_GAP) return cr_no_memory(err);
    cr_design_input *input = &design->inputs[node->input];
    input->name = node->name;
    input->type = CR_EMPTY;
    if (input->last_user == b->argument) return CREDO_OK;
    input->last_user = b->argument;
    cr_buffer_add(b->inputs, &node->input, sizeof node->input);
    return b->inputs->failed ? cr_no_memory(err) : CREDO_OK;
}

static credo_status bind_variable(cr_design *design, int32_t id, cr_buffer *scratch,
                                  credo_error *err) {
    cr_variable *variable = &design->variables[id];
    if (variable->argument) return CREDO_OK;
    cr_node *node = variable->node;
    const cr_formula_function *function = variable->function;
    if (function && function->basis)
        CR_TRY(cr_call_create(function->basis, node, &variable->call, err));
    cr_node *argument = variable->argument = cr_unbracket(function ? node->first : node);
    scratch->size = 0;
    CR_TRY(cr_bind(argument, (cr_scope){bind_name, &(binder){design, argument, scratch}}, err));
    size_t count = scratch->size / sizeof(int32_t);
    if (!count && variable->role != CR_ROLE_OFFSET)
        return cr_fail_at(node, err, "%.200s uses no column", variable->name);
    variable->inputs.count = count;
    variable->inputs.items =
        argument->kind == CR_NODE_NAME
            ? &argument->input
            : cr_arena_copy(&design->arena, scratch->data, count, sizeof(int32_t));
    return variable->inputs.items ? CREDO_OK : cr_no_memory(err);
}

static credo_status add_option(cr_design *design, const char *column, cr_role role, cr_buffer *key,
                               int32_t *id, credo_error *err) {
    *id = CR_GAP;
    if (!column) return CREDO_OK;
    cr_node *node = CR_NEW(&design->arena, cr_node, 1);
    if (!node) return cr_no_memory(err);
    *node = (cr_node){.kind = CR_NODE_NAME, .name = column};
    CR_TRY(cr_add_variable(design, node, role, key, id, err));
    return bind_variable(design, *id, key, err);
}

/* Whether their keys are equal but for the role. */
static bool same_expression(const cr_design *design, int32_t a, int32_t b) {
    cr_text one = cr_keys_at(&design->variable_keys, (size_t)a);
    cr_text other = cr_keys_at(&design->variable_keys, (size_t)b);
    return one.size == other.size && !memcmp(one.data + 1, other.data + 1, one.size - 1);
}

static credo_status bind_term(cr_design *design, cr_term *term, cr_buffer *scratch,
                              credo_error *err) {
    cr_ids ids = term->variables;
    size_t columns = 1, name_size = 0;
    for (size_t i = 0; i < ids.count; i++) {
        const cr_variable *variable = &design->variables[ids.items[i]];
        CR_TRY(bind_variable(design, ids.items[i], scratch, err));
        name_size += strlen(variable->name);
        columns *= variable->call.width;
        if (columns > CR_MOST_COLUMNS) return cr_too_many_columns("the formula", err);
    }
    term->n_values = columns;
    CR_TRY(cr_spend(design, columns * name_size, err));
    const cr_variable *first = &design->variables[ids.items[0]];
    term->name = first->name;
    if (ids.count == 1 && same_expression(design, ids.items[0], design->response))
        return cr_fail_at(first->node, err, "%.200s is the response, so it cannot be a term too",
                          first->name);
    if (ids.count == 1) return CREDO_OK;
    scratch->size = 0;
    for (size_t i = 0; i < ids.count; i++) {
        cr_buffer_repeat(scratch, ":", i > 0);
        cr_buffer_puts(scratch, design->variables[ids.items[i]].name);
    }
    term->name = cr_arena_string(&design->arena, cr_buffer_text(scratch));
    return term->name && !scratch->failed ? CREDO_OK : cr_no_memory(err);
}

static credo_status expand_formula(cr_design *design, cr_formula *formula, cr_buffer *key,
                                   credo_error *err) {
    const cr_formula *first = design->formulas;
    int32_t response;
    CR_TRY(cr_add_variable(design, cr_unbracket(formula->response), CR_ROLE_RESPONSE, key,
                           &response, err));
    if (formula == first) design->response = response;
    if (response != design->response)
        return cr_fail_at(formula->response, err,
                          "models can be compared only on one response, and the first has %.200s",
                          design->variables[design->response].name);
    CR_TRY(bind_variable(design, response, key, err));
    CR_TRY(cr_expand_terms(design, formula, key, err));
    for (size_t t = 0; t < formula->n_terms; t++)
        CR_TRY(bind_term(design, &formula->terms[t], key, err));
    bool same_offsets = formula->offsets.count == first->offsets.count;
    for (size_t i = 0; same_offsets && i < formula->offsets.count; i++) {
        same_offsets = formula->offsets.items[i] == first->offsets.items[i];
        CR_TRY(bind_variable(design, formula->offsets.items[i], key, err));
    }
    if (same_offsets) return CREDO_OK;
    return cr_fail_at(formula->predictors, err,
                      "models can be compared only if they all have the same offset");
}

static credo_status expand_all(cr_design *design, cr_buffer *key, credo_error *err) {
    const cr_design_info *info = &design->info;
    for (size_t f = 0; f < info->formulas.count; f++)
        CR_TRY(expand_formula(design, &design->formulas[f], key, err));
    CR_TRY(add_option(design, info->weights, CR_ROLE_WEIGHTS, key, &design->weights, err));
    CR_TRY(add_option(design, info->counts, CR_ROLE_COUNTS, key, &design->counts, err));
    return add_option(design, info->by, CR_ROLE_GROUP, key, &design->by, err);
}

credo_status cr_design_expand(cr_design *design, credo_error *err) {
    cr_buffer key = {0};
    credo_status status = expand_all(design, &key, err);
    cr_buffer_free(&key);
    return status;
}
