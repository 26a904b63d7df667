/* The base of credo.Online. A row is too little work to release the GIL for, and holding it keeps
 * threads apart. */
#include "core.h"

#include <string.h>

enum { SHORT_ROW = 128 };

typedef struct {
    PyObject base;
    credo_online *model;
    Py_ssize_t features;
} online;

/* A row of doubles: where it lies if it can be, or else a copy. */
typedef struct {
    const double *values;
    Py_buffer view;
    double *allocated, room[SHORT_ROW];
} row;

static bool copy_row(PyObject *given, Py_ssize_t features, row *out) {
    PyObject *items = PySequence_Tuple(given);
    if (!items) return false;
    double *values = out->room;
    if (PyTuple_Size(items) != features)
        PyErr_Format(PyExc_ValueError, "x must have %zd values, not %zd", features,
                     PyTuple_Size(items));
    else if (features > SHORT_ROW && !(values = out->allocated = PyMem_New(double, features)))
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; values && i < features && !PyErr_Occurred(); i++)
        values[i] = PyFloat_AsDouble(PyTuple_GetItem(items, i));
    Py_DECREF(items);
    out->values = values;
    return !PyErr_Occurred();
}

/* Call close_row() whatever it returns. */
static bool open_row(const online *self, PyObject *given, row *out) {
    Py_buffer *view = &out->view;
    view->obj = NULL;
    out->allocated = NULL;
    if (!PyObject_CheckBuffer(given)) return copy_row(given, self->features, out);
    if (PyObject_GetBuffer(given, view, PyBUF_RECORDS_RO) < 0) return false;
    if (view->ndim != 1)
        return PyErr_Format(PyExc_ValueError, "x must be one row, not %d-dimensional", view->ndim);
    out->values = view->buf;
    bool in_place = strcmp(view->format, "d") == 0 && view->shape[0] == self->features &&
                    (!view->strides || view->strides[0] == sizeof(double)) &&
                    (uintptr_t)view->buf % sizeof(double) == 0;
    return in_place || copy_row(given, self->features, out);
}

static void close_row(row *done) {
    PyBuffer_Release(&done->view);
    PyMem_Free(done->allocated);
}

/* Puts the arguments in the order of `names`, of which the first `needed` must be there. */
static bool arrange(PyObject *const *args, Py_ssize_t n_args, PyObject *keywords,
                    const char *const names[2], int needed, PyObject *out[2]) {
    Py_ssize_t n_keywords = keywords ? PyTuple_Size(keywords) : 0, placed = 0;
    for (int i = 0; i < 2; i++) {
        out[i] = i < n_args ? args[i] : NULL;
        for (Py_ssize_t k = 0; k < n_keywords && !out[i]; k++)
            if (PyUnicode_CompareWithASCIIString(PyTuple_GetItem(keywords, k), names[i]) == 0)
                out[i] = args[n_args + k];
        placed += out[i] != NULL;
    }
    return (placed == n_args + n_keywords && out[0] && out[needed - 1]) ||
           PyErr_Format(PyExc_TypeError, "the arguments are %s and %s", names[0], names[1]);
}

static PyObject *update(online *self, PyObject *const *args, Py_ssize_t n_args,
                        PyObject *keywords) {
    PyObject *given[2];
    if (!arrange(args, n_args, keywords, (const char *[]){"x", "y"}, 2, given)) return NULL;
    double y = PyFloat_AsDouble(given[1]);
    if (y == -1 && PyErr_Occurred()) return NULL;
    row x;
    credo_error err;
    bool ok = open_row(self, given[0], &x) &&
              py_check(credo_online_update(self->model, x.values, y, &err), &err);
    close_row(&x);
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *predict(online *self, PyObject *const *args, Py_ssize_t n_args,
                         PyObject *keywords) {
    PyObject *given[2];
    if (!arrange(args, n_args, keywords, (const char *[]){"x", "noise"}, 1, given)) return NULL;
    int noise = given[1] ? PyObject_IsTrue(given[1]) : 1;
    if (noise < 0) return NULL;
    row x;
    credo_error err;
    credo_online_prediction found;
    bool ok = open_row(self, given[0], &x) &&
              py_check(credo_online_predict(self->model, x.values, &found, &err), &err);
    close_row(&x);
    return ok ? Py_BuildValue("dd", found.mean, noise ? found.sd : found.sd_model) : NULL;
}

static PyObject *fill(online *self, PyObject *array, Py_ssize_t count,
                      void (*compute)(credo_online *, double *)) {
    Py_buffer view;
    if (PyObject_GetBuffer(array, &view, PyBUF_WRITABLE) < 0) return NULL;
    bool fits = view.len == count * (Py_ssize_t)sizeof(double);
    if (fits) compute(self->model, view.buf);
    PyBuffer_Release(&view);
    return fits ? Py_NewRef(array) : PyErr_Format(PyExc_ValueError, "expected %zd doubles", count);
}

static PyObject *fill_mean(online *self, PyObject *array) {
    return fill(self, array, self->features, credo_online_mean);
}

static PyObject *fill_draw(online *self, PyObject *array) {
    return fill(self, array, self->features, credo_online_sample);
}

static PyObject *fill_covariance(online *self, PyObject *array) {
    return fill(self, array, self->features * self->features, credo_online_covariance);
}

static PyObject *get_state(online *self, PyObject *unused) {
    (void)unused;
    credo_error err;
    PyObject *bytes = PyByteArray_FromStringAndSize(NULL, 0);
    if (bytes && !py_check(credo_online_write(self->model, py_writer(bytes), &err), &err))
        Py_CLEAR(bytes);
    return bytes;
}

static PyObject *set_state(online *self, PyObject *state) {
    Py_buffer view;
    credo_error err;
    credo_online *model;
    if (PyObject_GetBuffer(state, &view, PyBUF_SIMPLE) < 0) return NULL;
    bool ok = py_check(credo_online_read(view.buf, (size_t)view.len, &model, &err), &err);
    PyBuffer_Release(&view);
    if (ok && credo_online_features(model) != (size_t)self->features)
        ok = PyErr_Format(PyExc_ValueError, "that state is of another number of features");
    credo_online_free(ok ? self->model : model);
    if (ok) self->model = model;
    return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *get_features(PyObject *self, void *unused) {
    (void)unused;
    return PyLong_FromSsize_t(((online *)self)->features);
}

static PyObject *get_rows(PyObject *self, void *unused) {
    (void)unused;
    return PyLong_FromUnsignedLongLong(credo_online_rows(((online *)self)->model));
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    Py_ssize_t features;
    py_call call;
    if (!PyArg_ParseTuple(args, "n", &features) || !py_begin(&call, "", NULL, 0, NULL)) return NULL;
    PyObject *name, *value;
    bool ok = true;
    for (Py_ssize_t at = 0; ok && keywords && PyDict_Next(keywords, &at, &name, &value);)
        ok = value == Py_None || py_set_option(&call, name, value);
    call.online.forget = call.fit.forget;
    call.online.seed = call.prior.seed;
    online *self = ok ? (online *)PyType_GenericAlloc(type, 0) : NULL;
    if (!self) return py_end(&call, NULL);
    self->features = features;
    if (!RUN(&call, credo_online_create((size_t)features, &call.online, &self->model, err)))
        Py_CLEAR(self);
    return py_end(&call, (PyObject *)self);
}

static void destroy(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    credo_online_free(((online *)self)->model);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF((PyObject *)type);
}

static PyMethodDef methods[] = {
    METHOD("update", update,
           "update($self, x, y)\n--\n\nLearn from one row of features and its outcome."),
    METHOD("predict", predict,
           "predict($self, x, noise=True)\n--\n\nThe mean and standard deviation of the outcome at "
           "one row.\n\nWith `noise=False`, the deviation is that of the mean alone."),
    {"_fill_mean", (PyCFunction)fill_mean, METH_O, NULL},
    {"_fill_draw", (PyCFunction)fill_draw, METH_O, NULL},
    {"_fill_covariance", (PyCFunction)fill_covariance, METH_O, NULL},
    {"__getstate__", (PyCFunction)get_state, METH_NOARGS, NULL},
    {"__setstate__", (PyCFunction)set_state, METH_O, NULL},
    {0}};

static PyGetSetDef attributes[] = {{"n_features", get_features, NULL, "The length of a row.", NULL},
                                   {"rows", get_rows, NULL, "How many it has learned from.", NULL},
                                   {0}};

bool py_add_online(PyObject *module) {
    PyType_Slot slots[] = {{Py_tp_new, create},
                           {Py_tp_dealloc, destroy},
                           {Py_tp_methods, methods},
                           {Py_tp_getset, attributes},
                           {0, NULL}};
    PyType_Spec spec = {"credo._core.Online", sizeof(online), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    PyObject *type = PyType_FromModuleAndSpec(module, &spec, NULL);
    bool added = type && PyModule_AddObjectRef(module, "Online", type) == 0;
    Py_XDECREF(type);
    return added;
}
