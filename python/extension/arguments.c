/* Positional arguments, by the letters of a signature. */
#include "core.h"

#include <string.h>

static void *room_for_tuple(py_call *call, PyObject *tuple, size_t item_size) {
    Py_ssize_t count = PyTuple_Size(tuple);
    void *items = count < 0 ? NULL : py_scratch(call, count, item_size);
    call->count = (size_t)count;
    call->items = items;
    return items;
}

static bool take_path(py_call *call, PyObject *object, const char **out) {
    PyObject *bytes = NULL;
    if (!PyUnicode_FSConverter(object, &bytes) || !py_borrow(call, bytes)) return false;
    *out = PyBytes_AsString(bytes);
    return true;
}

static bool take_models(py_call *call, PyObject *tuple) {
    const credo_model **models = room_for_tuple(call, tuple, sizeof(void *));
    for (size_t i = 0; models && i < call->count; i++)
        if (!py_model(PyTuple_GetItem(tuple, (Py_ssize_t)i), &models[i])) return false;
    return models != NULL;
}

static bool take_arms(py_call *call, PyObject *tuple) {
    credo_arm *arms = room_for_tuple(call, tuple, sizeof *arms);
    for (size_t i = 0; arms && i < call->count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, (Py_ssize_t)i), "(zdd)", &arms[i].name,
                         &arms[i].successes, &arms[i].trials))
            return false;
    return arms != NULL;
}

static bool take_paths(py_call *call, PyObject *tuple) {
    const char **paths = room_for_tuple(call, tuple, sizeof *paths);
    for (size_t i = 0; paths && i < call->count; i++)
        if (!take_path(call, PyTuple_GetItem(tuple, (Py_ssize_t)i), &paths[i])) return false;
    call->texts = (credo_strings){paths, call->count};
    return paths != NULL;
}

static bool take_bytes(py_call *call, PyObject *bytes) {
    call->count = (size_t)PyBytes_Size(bytes);
    return (call->items = PyBytes_AsString(bytes)) != NULL;
}

static bool take(py_call *call, char letter, PyObject *given) {
    switch (letter) {
    case 's': return py_string(given, &call->text);
    case 'S': return py_strings(call, given, &call->texts);
    case 'p': return take_path(call, given, &call->text);
    case 'P': return take_paths(call, given);
    case 't': return py_table(given, &call->table);
    case 'T': return given == Py_None || py_table(given, &call->table);
    case 'm': return py_model(given, &call->model);
    case 'M': return take_models(call, given);
    case 'r': return py_result(given, &call->result);
    case 'A': return take_arms(call, given);
    default: return take_bytes(call, given);
    }
}

/* A final '>' takes no argument: it makes a sink for the call's rows. */
bool py_take_arguments(py_call *call, const char *signature, PyObject *const *args,
                       Py_ssize_t n_args) {
    Py_ssize_t wanted = (Py_ssize_t)strcspn(signature, ">");
    if (n_args != wanted)
        return PyErr_Format(PyExc_TypeError, "expected %zd arguments, not %zd", wanted, n_args);
    for (Py_ssize_t i = 0; i < wanted; i++)
        if (!take(call, signature[i], args[i])) return false;
    return !signature[wanted] ||
           py_check(credo_sink_to_memory(&call->sink, &call->error), &call->error);
}
