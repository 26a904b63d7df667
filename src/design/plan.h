/* The inside of a design.
 *
 *     inputs      the table's columns           x, g
 *     variables   what terms are made of        poly(log(x), 2), poly(log(x), 3), g
 *     features    what is computed for a row    poly(log(x), 3), g
 *     values      products of features' columns, stored in the segment of the term's factors
 *
 * All of it follows from the formulas, the meaning of `.` and the inputs' types, so a copy or a
 * model file needs only those, the learned state and the levels. */
#ifndef CR_DESIGN_PLAN_H
#define CR_DESIGN_PLAN_H

#include "design/factor.h"
#include "design/function.h"
#include "design/layout.h"

#include <pthread.h>

enum { CR_MOST_ORDER = 32, CR_MOST_FORMULAS = 1000 };

typedef struct {
    const char *name;
    cr_column_type type; /* CR_EMPTY is unknown, and is taken for a number. */
    bool by_schema;      /* Taken for text without a look at its rows, which are on a cluster. */
    const cr_node *last_user; /* The argument that was last found to use it. */
} cr_design_input;

typedef enum {
    CR_ROLE_TERM,
    CR_ROLE_OFFSET,
    CR_ROLE_RESPONSE,
    CR_ROLE_WEIGHTS,
    CR_ROLE_COUNTS,
    CR_ROLE_GROUP
} cr_role;

typedef struct {
    const char *name;
    cr_role role;
    cr_node *node;
    const cr_formula_function *function; /* The outermost, if it is not arithmetic. */
    cr_node *argument; /* The arithmetic within; NULL if no term uses the variable. */
    cr_call call;      /* Its width is 1 unless it is a basis. */
    cr_ids inputs;
    int32_t feature;
} cr_variable;

/* Those from CR_CODED on are factors. */
typedef enum {
    CR_PLAIN,       /* An input's numbers. */
    CR_COMPUTED,    /* Arithmetic. */
    CR_EXPANDED,    /* A basis. */
    CR_YES_OR_NO,   /* A text response, as 1 and 0. */
    CR_CODED,       /* A factor of computed values, truth values or dates. */
    CR_LEVELS,      /* A factor that the table codes. */
    CR_CLASS_WORDS, /* A text response, as classes. */
} cr_encoding;

typedef struct {
    const cr_variable *variable; /* The widest of those that share it. */
    cr_encoding encoding;
    cr_call call;
    bool learned;
    size_t first_column; /* Among the columns of all features. */
    cr_factor factor;    /* Has levels if it is one. */
} cr_feature;

typedef struct {
    const char *name;
    int32_t key;        /* In term_keys. */
    cr_ids variables;   /* In the order in which the formula first names them. */
    uint32_t contrasts; /* A bit for each variable that, if a factor, leaves out its baseline. */
    uint32_t segment;
    uint32_t *values; /* As in cr_column, for each product; the first variable varies fastest. */
    size_t n_values;
    const size_t *margins;
    size_t n_margins;
} cr_term;

typedef struct {
    cr_node *response, *predictors;
    bool intercept;
    cr_term *terms;
    size_t n_terms;
    cr_ids offsets;          /* Variables, sorted. */
    const cr_layout *layout; /* If it has no factor, and so the same layout for any rows. */
} cr_formula;

typedef struct {
    cr_crossing crossing;
    size_t first_value;
    bool has_indicators; /* A term is its factors alone. */
} cr_segment_plan;

struct cr_design {
    cr_arena arena;
    cr_design_info info;
    bool classes;
    bool pi_is_column;
    bool has_dot;
    credo_strings dot, labels; /* What `.` stands for, and what it left out. */
    cr_node *dot_nodes;
    bool idle_power; /* Such as x^2, which is only x. */
    bool no_rows;    /* No scan with the response has found a usable row. */

    size_t effort;
    cr_formula *formulas;
    cr_design_input *inputs;
    cr_variable *variables;
    cr_feature *features;
    cr_segment_plan *segments;
    size_t input_capacity, variable_capacity;
    /* These number the above. A term's key is its variables and a segment's is its factors; a
     * value's is its segment and then its columns. All are sorted. */
    cr_keys input_keys, variable_keys, term_keys, feature_keys, segment_keys, value_keys;
    uint32_t *value_places; /* Each value's place in its segment. */
    size_t n_columns;       /* Of all features. */
    size_t n_values;        /* Of all segments, with a numeric response. */

    int32_t response, weights, counts, by; /* Variables, or CR_GAP. */
    cr_crossing parts;                     /* Of the group and the class. */
    int32_t part_features[2];
    pthread_mutex_t lock; /* Over the crossings' cells and the classes' spellings. */
};

/* A design is made in steps: parse; set `dot` and `pi_is_column`; expand; set the inputs' types;
 * build; set the features' state; conclude, which frees it unless `status` is CREDO_OK. */
credo_status cr_design_parse(const cr_design_spec *spec, cr_design **out, credo_error *err);
credo_status cr_design_expand(cr_design *design, credo_error *err);
credo_status cr_design_build(cr_design *design, credo_error *err);
credo_status cr_design_conclude(credo_status status, cr_design **design);

/* The parts of those steps. `key` is scratch space. */
credo_status cr_add_variable(cr_design *design, cr_node *node, cr_role role, cr_buffer *key,
                             int32_t *id, credo_error *err);
credo_status cr_expand_terms(cr_design *design, cr_formula *formula, cr_buffer *key,
                             credo_error *err);
credo_status cr_build_features(cr_design *design, credo_error *err);
credo_status cr_build_segments(cr_design *design, credo_error *err);

/* Reads the table once for the features that have state and have not learned it. */
credo_status cr_design_learn(cr_design *design, credo_table *table, const credo_run *run,
                             credo_error *err);

/* Clears each of `suspects`, by input, that the table does not show to be a label. */
credo_status cr_confirm_labels(const cr_design *design, credo_table *table, const credo_run *run,
                               bool *suspects, credo_error *err);

/* Fails if a cluster's column of strings with these values would not be a factor on one machine. */
credo_status cr_check_is_factor(const char *column, const cr_levels *values, credo_error *err);

/* Brings `info` up to date with the levels, types and state. */
void cr_design_refresh(cr_design *design);

/* Counts steps and bytes, even for terms that are later removed, so that no formula takes long or
 * much memory to expand. */
credo_status cr_spend(cr_design *design, size_t effort, credo_error *err);
credo_status cr_too_many_columns(const char *culprit, credo_error *err);

/* Whether it has neither rows nor, for lack of them, a settled shape. */
static inline bool cr_is_blank(const cr_design *design) {
    return design->no_rows && design->info.provisional;
}

static inline cr_feature *cr_feature_of(const cr_design *design, int32_t variable) {
    return &design->features[design->variables[variable].feature];
}

/* Whether it is a factor whatever the type of its values. */
static inline bool cr_wants_levels(const cr_design *design, const cr_variable *variable) {
    return (variable->function && variable->function->kind == CR_FACTOR) ||
           variable->role == CR_ROLE_GROUP ||
           (variable->role == CR_ROLE_RESPONSE && design->classes);
}

static inline bool cr_reads_numbers(const cr_feature *feature) {
    return feature->encoding <= CR_EXPANDED || feature->encoding == CR_CODED;
}

/* The segments' crossings, and last the parts'. */
static inline cr_crossing *cr_crossing_at(const cr_design *design, size_t index) {
    if (index < design->segment_keys.count) return &design->segments[index].crossing;
    return (cr_crossing *)&design->parts;
}

/* These may be called during a scan. A cell's `levels` are one code for each factor. */
size_t cr_count_cells(const cr_design *design, const cr_crossing *crossing);
void cr_cell_levels(const cr_design *design, const cr_crossing *crossing, int32_t cell,
                    int32_t *levels);
int32_t cr_find_cell(const cr_design *design, const cr_crossing *crossing, const int32_t *levels);
credo_status cr_add_cell(cr_design *design, cr_crossing *crossing, const int32_t *levels,
                         int32_t *cell, credo_error *err);

#endif
