/* Keywords, and where each goes in the library's option structs. */
#include "core.h"

#include <limits.h>
#include <stddef.h>
#include <string.h>

/* To the library zero means "the default", so a zero that is no such wish is refused here. */
typedef enum { STRING, STRINGS, FLAG, POSITIVE, PENALTY, COUNT, SMALL_COUNT, WHOLE, MODEL } kind;

#define AT(field) offsetof(py_call, field)

static const struct {
    const char *name;
    kind kind;
    size_t offset;
} OPTIONS[] = {
    {"only", STRINGS, AT(predict.only)},
    {"summary_only", FLAG, AT(fit.summary_only)},
    {"prior", STRING, AT(prior.prior)},
    {"family", STRING, AT(fit.family)},
    {"level", POSITIVE, AT(level)},
    {"threads", SMALL_COUNT, AT(run.threads)},
    {"seed", WHOLE, AT(prior.seed)},
    {"coef", STRINGS, AT(prior.coef)},
    {"noise_sd", POSITIVE, AT(prior.noise_sd)},
    {"shrink_intercept", FLAG, AT(prior.shrink_intercept)},
    {"weights", STRING, AT(fit.weights)},
    {"counts", STRING, AT(fit.counts)},
    {"by", STRING, AT(fit.by)},
    {"like", MODEL, AT(fit.like)},
    {"forget", POSITIVE, AT(fit.forget)},
    {"brief", FLAG, AT(describe.brief)},
    {"interval", STRING, AT(predict.interval)},
    {"unseen", STRING, AT(predict.unseen)},
    {"keep", STRINGS, AT(predict.keep)},
    {"original_scale", FLAG, AT(predict.original_scale)},
    {"n", COUNT, AT(sample.draws)},
    {"noise", FLAG, AT(sample.noise)},
    {"new", FLAG, AT(check.new_rows)},
    {"top", COUNT, AT(select.top)},
    {"degrees", STRING, AT(compare.degrees)},
    {"model_prior", STRING, AT(select.model_prior)},
    {"always", STRINGS, AT(select.always)},
    {"ridge", FLAG, AT(path.ridge)},
    {"penalty", PENALTY, AT(penalty)},
    {"priors", STRINGS, AT(rate.priors)},
    {"next", COUNT, AT(rate.next)},
    {"figures", FLAG, AT(rate.figures)},
    {"trials", STRING, AT(rate.trials)},
    {"sep", STRING, AT(csv.separator)},
    {"decimal", STRING, AT(csv.decimal)},
    {"encoding", STRING, AT(csv.encoding)},
    {"skip", WHOLE, AT(csv.skip)},
    {"no_header", FLAG, AT(csv.no_header)},
    {"na", STRINGS, AT(csv.na)},
    {"alpha", POSITIVE, AT(online.alpha)},
    {"beta", POSITIVE, AT(online.beta)},
    {"width", SMALL_COUNT, AT(render.width)},
    {"colour", FLAG, AT(render.colour)},
};

static bool refuse(const char *name, const char *wanted, PyObject *value) {
    PyObject *type = PyErr_ExceptionMatches(PyExc_TypeError) ? PyExc_TypeError : PyExc_ValueError;
    PyErr_Clear();
    return PyErr_Format(type, "%s must be %s, not %.80R", name, wanted, value);
}

static bool set_whole(const char *name, kind as, PyObject *value, void *field) {
    PyObject *index = PyNumber_Index(value);
    uint64_t number = index ? PyLong_AsUnsignedLongLong(index) : 0;
    Py_XDECREF(index);
    if (PyErr_Occurred() || (as != WHOLE && number == 0))
        return refuse(name, as == WHOLE ? "a whole number, 0 or more" : "a whole number above 0",
                      value);
    if (as == SMALL_COUNT)
        *(int *)field = number > INT_MAX ? INT_MAX : (int)number;
    else
        *(uint64_t *)field = number;
    return true;
}

static bool set(py_call *call, const char *name, kind as, PyObject *value, void *field) {
    switch (as) {
    case STRING: return py_string(value, field) || refuse(name, "a string", value);
    case STRINGS: return py_strings(call, value, field) || refuse(name, "strings", value);
    case MODEL: return py_model(value, field);
    case FLAG: *(bool *)field = PyObject_IsTrue(value) > 0; return !PyErr_Occurred();
    case POSITIVE:
        *(double *)field = PyFloat_AsDouble(value);
        return *(double *)field > 0 || refuse(name, "a number above 0", value);
    case PENALTY:
        *(double *)field = PyFloat_AsDouble(value);
        call->path.penalty = field;
        return !PyErr_Occurred() || refuse(name, "a number", value);
    default: return set_whole(name, as, value, field);
    }
}

bool py_set_option(py_call *call, PyObject *keyword, PyObject *value) {
    const char *name;
    if (!py_string(keyword, &name)) return false;
    for (size_t i = 0; i < sizeof OPTIONS / sizeof *OPTIONS; i++)
        if (strcmp(name, OPTIONS[i].name) == 0)
            return set(call, name, OPTIONS[i].kind, value, (char *)call + OPTIONS[i].offset);
    return PyErr_Format(PyExc_TypeError, "unknown option %R", keyword);
}
