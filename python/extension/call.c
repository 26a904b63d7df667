/* What every call does: borrow its arguments, heed Ctrl-C, and turn a failure into an exception. */
#include "core.h"

#include <errno.h>
#include <string.h>
#include <time.h>

/* Taking the GIL from a busy thread costs some milliseconds. */
static const double SECONDS_BETWEEN_POLLS = 0.1;

static PyObject *singular_error;

bool py_add_errors(PyObject *module) {
    singular_error = PyErr_NewExceptionWithDoc(
        "credo.SingularError", "The data and the prior leave the answer undetermined.",
        PyExc_ValueError, NULL);
    return singular_error && PyModule_AddObjectRef(module, "SingularError", singular_error) == 0;
}

/* Such a message ends with the system's reason, or with that of an Arrow stream, which can only
 * pass on as text an interrupt that arrived while it ran Python code. */
static PyObject *os_error_for(const char *message) {
    if (strstr(message, "\nKeyboardInterrupt")) return PyExc_KeyboardInterrupt;
    if (strstr(message, strerror(ENOENT))) return PyExc_FileNotFoundError;
    if (strstr(message, strerror(EACCES))) return PyExc_PermissionError;
    return PyExc_OSError;
}

bool py_check(credo_status status, const credo_error *err) {
    if (PyErr_Occurred()) return false; /* A callback's own exception says more. */
    if (status == CREDO_OK) return true;
    PyErr_SetString(status == CREDO_ENOMEM      ? PyExc_MemoryError
                    : status == CREDO_EIO       ? os_error_for(err->message)
                    : status == CREDO_ESINGULAR ? singular_error
                                                : PyExc_ValueError,
                    err->message);
    return false;
}

static bool poll_signals(void *context, const credo_progress *progress) {
    (void)progress;
    py_call *call = context;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (!call->last_poll) call->last_poll = now;
    if (now - call->last_poll < SECONDS_BETWEEN_POLLS) return true;
    PyEval_RestoreThread(call->thread);
    bool go_on = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    call->thread = PyEval_SaveThread();
    if (go_on) call->last_poll = now;
    return go_on;
}

bool py_begin(py_call *call, const char *signature, PyObject *const *args, Py_ssize_t n_args,
              PyObject *keywords) {
    *call = (py_call){
        .run = {sizeof call->run, .progress = poll_signals, .context = call},
        .prior = {.struct_size = sizeof call->prior},
        .fit = {sizeof call->fit, .prior = &call->prior, .run = &call->run},
        .update = {sizeof call->update, .run = &call->run},
        .load = {sizeof call->load, .run = &call->run},
        .predict = {sizeof call->predict, .run = &call->run},
        .sample = {sizeof call->sample, .run = &call->run},
        .check = {sizeof call->check, .run = &call->run},
        .compare = {sizeof call->compare, .fit = &call->fit},
        .select = {sizeof call->select, .fit = &call->fit},
        .path = {sizeof call->path, .fit = &call->fit},
        .rate = {sizeof call->rate, .run = &call->run},
        .describe = {.struct_size = sizeof call->describe, .run = &call->run},
        .csv = {.struct_size = sizeof call->csv},
        .online = {.struct_size = sizeof call->online},
        .render = {.struct_size = sizeof call->render},
    };
    if (!py_take_arguments(call, signature, args, n_args)) return false;
    for (Py_ssize_t i = 0, count = keywords ? PyTuple_Size(keywords) : 0; i < count; i++) {
        PyObject *value = args[n_args + i];
        if (value != Py_None && !py_set_option(call, PyTuple_GetItem(keywords, i), value))
            return false;
    }
    /* Several structs have these; options.c sets one of each. */
    call->update.summary_only = call->load.summary_only = call->fit.summary_only;
    call->update.forget = call->fit.forget;
    call->rate.counts = call->fit.counts;
    call->describe.level = call->predict.level = call->check.level = call->rate.level = call->level;
    call->sample.seed = call->prior.seed;
    call->sample.keep = call->predict.keep;
    call->sample.unseen = call->check.unseen = call->predict.unseen;
    call->check.top = call->select.top;
    return true;
}

PyObject *py_end(py_call *call, PyObject *result) {
    Py_XDECREF(call->borrowed);
    return result;
}

bool py_borrow(py_call *call, PyObject *object) {
    if (object && !call->borrowed) call->borrowed = PyList_New(0);
    bool kept = object && call->borrowed && PyList_Append(call->borrowed, object) == 0;
    Py_XDECREF(object);
    return kept;
}

void *py_scratch(py_call *call, Py_ssize_t count, size_t size) {
    Py_ssize_t bytes = (count + 1) * (Py_ssize_t)size;
    PyObject *room = PyByteArray_FromStringAndSize(NULL, bytes);
    return py_borrow(call, room) ? memset(PyByteArray_AsString(room), 0, (size_t)bytes) : NULL;
}

bool py_string(PyObject *object, const char **out) {
    if (!PyUnicode_Check(object))
        return PyErr_Format(PyExc_TypeError, "expected a string, not %.80R", object);
    Py_ssize_t size;
    if (!(*out = PyUnicode_AsUTF8AndSize(object, &size))) return false;
    return strlen(*out) == (size_t)size ||
           PyErr_Format(PyExc_ValueError, "%.80R holds a NUL character", object);
}

/* A lone string is a list of one. A tuple cannot change while the GIL is released. */
bool py_strings(py_call *call, PyObject *object, credo_strings *out) {
    PyObject *tuple = PyUnicode_Check(object) ? PyTuple_Pack(1, object) : PySequence_Tuple(object);
    if (!py_borrow(call, tuple)) return false;
    Py_ssize_t count = PyTuple_Size(tuple);
    const char **items = py_scratch(call, count, sizeof *items);
    for (Py_ssize_t i = 0; items && i < count; i++)
        if (!py_string(PyTuple_GetItem(tuple, i), &items[i])) return false;
    *out = (credo_strings){items, (size_t)count};
    return items != NULL;
}

static credo_status append(void *context, const void *bytes, size_t size, credo_error *err) {
    Py_ssize_t used = PyByteArray_Size(context);
    if (PyByteArray_Resize(context, used + (Py_ssize_t)size) < 0)
        return credo_fail(err, CREDO_ENOMEM, "out of memory");
    if (size) memcpy(PyByteArray_AsString(context) + used, bytes, size);
    return CREDO_OK;
}

credo_writer py_writer(PyObject *bytearray) { return (credo_writer){append, bytearray}; }
