/* The functions of the formula language. To add one that makes columns, define a cr_basis in a
 * file under functions/ and list it in function.c. */
#ifndef CR_DESIGN_FUNCTION_H
#define CR_DESIGN_FUNCTION_H

#include "design/formula/syntax.h"
#include "design/learn/sketch.h"

enum { CR_MOST_PARAMETERS = 2 };

typedef struct {
    const char *name;
    double fallback;    /* NaN if it must be given. */
    double least, most; /* Of a whole number; if both are 0, it is any positive number. */
    bool nested;        /* Raising it only adds columns and state at the end, so calls share. */
} cr_parameter;

/* Evenly spread values reach this many standard deviations from their mean. */
#define CR_EVEN_REACH 1.7320508075688772

typedef struct cr_basis cr_basis;

/* One use of a basis. */
typedef struct {
    const cr_basis *basis;
    double parameters[CR_MOST_PARAMETERS];
    size_t width;
    cr_needs needs; /* What `learn` asks of the sketch. */
    size_t n_state;
    double *state; /* Any finite numbers must be safe to evaluate with: files hold them. */
} cr_call;

struct cr_basis {
    cr_parameter parameters[CR_MOST_PARAMETERS]; /* After the first argument, x. */
    /* Sets width, needs and n_state. Returns what is wrong with the parameters, or NULL. */
    const char *(*prepare)(cr_call *call);
    /* Sets the state. False if x has too few different values. */
    bool (*learn)(cr_call *call, const cr_sketch *sketch);
    /* Column j of row i goes to out[j * pitch + i]. Where x is not finite, anything may. */
    void (*evaluate)(const cr_call *call, const double *x, size_t rows, double *out, size_t pitch);
    /* The stretch of x that it was made for, to draw it over. Sets nothing if it cannot tell. */
    void (*span)(const cr_call *call, double *low, double *high);
};

typedef double cr_scalar(double);

typedef enum { CR_SCALAR, CR_BASIS, CR_AS_IS, CR_FACTOR, CR_OFFSET } cr_function_kind;

typedef struct {
    const char *name;
    cr_function_kind kind;
    cr_scalar *scalar;
    cr_scalar *inverse; /* Of one that increases, if predictions and figures are to undo it. */
    const cr_basis *basis;
} cr_formula_function;

/* The function that a call names, once it is known to have the arguments that it needs. */
credo_status cr_function_of(const cr_node *call, const cr_formula_function **out, credo_error *err);

/* NULL if the table of functions gives none. */
cr_scalar *cr_inverse_of(cr_scalar *scalar);
/* Reads a basis's parameters from the call's arguments, and prepares it. */
credo_status cr_call_create(const cr_basis *basis, cr_node *node, cr_call *out, credo_error *err);

#endif
