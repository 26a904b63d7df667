/* Models and results as capsules. Both are immutable, so threads may share them. */
#include "core.h"

static const char MODEL[] = "credo.model", RESULT[] = "credo.result";

static void free_model(PyObject *capsule) {
    credo_model_free(PyCapsule_GetPointer(capsule, MODEL));
}

static void free_result(PyObject *capsule) {
    credo_result_free(PyCapsule_GetPointer(capsule, RESULT));
}

static PyObject *wrap_model(bool ok, credo_model *model) {
    PyObject *capsule = ok ? PyCapsule_New(model, MODEL, free_model) : NULL;
    if (!capsule) credo_model_free(model);
    return capsule;
}

static PyObject *wrap_result(bool ok, credo_result *result) {
    PyObject *capsule = ok ? PyCapsule_New(result, RESULT, free_result) : NULL;
    if (!capsule) credo_result_free(result);
    return capsule;
}

PyObject *py_output(py_call *call, bool ok) {
    if (call->new_model) return wrap_model(ok, call->new_model);
    if (call->new_result) return wrap_result(ok, call->new_result);
    if (call->sink) return py_columns(ok, call->sink);
    return ok ? Py_NewRef(Py_None) : NULL;
}

bool py_model(PyObject *object, const credo_model **out) {
    *out = PyCapsule_GetPointer(object, MODEL);
    return *out != NULL;
}

bool py_result(PyObject *object, const credo_result **out) {
    *out = PyCapsule_GetPointer(object, RESULT);
    return *out != NULL;
}
