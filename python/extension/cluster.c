/* Tables on a cluster, and the shards' side of them. */
#define PY_SSIZE_T_CLEAN
#include "core.h"

#include <credo/cluster.h>

static bool take_bytes(PyObject *object, credo_bytes *out) {
    Py_ssize_t size;
    char *data;
    if (PyBytes_AsStringAndSize(object, &data, &size) < 0) return false;
    *out = (credo_bytes){data, (size_t)size};
    return true;
}

/* `context` is the tuple (outline, a function of the question and flags).
 * An exception stays set until the call that asked ends. */
static credo_status ask(void *context, credo_bytes question, credo_needed columns, credo_writer to,
                        credo_error *err) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *answer =
        PyObject_CallFunction(PyTuple_GetItem(context, 1), "y#y#", question.data,
                              (Py_ssize_t)question.size, columns.flags, (Py_ssize_t)columns.count);
    credo_bytes bytes;
    credo_status status = answer && take_bytes(answer, &bytes)
                              ? to.write(to.context, bytes.data, bytes.size, err)
                              : credo_fail(err, CREDO_EIO, "Python raised an exception");
    Py_XDECREF(answer);
    PyGILState_Release(gil);
    return status;
}

static PyObject *sharded_table(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *given, *function;
    credo_table *outline, *table;
    credo_error err;
    credo_cluster cluster = {sizeof cluster, ask, args};
    bool ok = PyArg_ParseTuple(args, "OO", &given, &function) && py_table(given, &outline) &&
              py_check(credo_table_from_shards(outline, &cluster, &table, &err), &err);
    return ok ? py_wrap_table(table, args) : NULL;
}

static credo_status append_with_gil(void *bytearray, const void *bytes, size_t size,
                                    credo_error *err) {
    PyGILState_STATE gil = PyGILState_Ensure();
    credo_status status = py_writer(bytearray).write(bytearray, bytes, size, err);
    PyGILState_Release(gil);
    return status;
}

static bool open_writer(py_call *call, credo_writer *out) {
    *out = (credo_writer){append_with_gil, PyByteArray_FromStringAndSize(NULL, 0)};
    return py_borrow(call, out->context);
}

FUNCTION(shard_answer) {
    py_call c;
    credo_writer to;
    bool ok =
        py_begin(&c, "bt", args, n_args, keywords) && open_writer(&c, &to) &&
        RUN(&c, credo_shard_answer((credo_bytes){c.items, c.count}, c.table, &c.run, to, err));
    return py_end(&c, ok ? PyBytes_FromObject(to.context) : NULL);
}

/* The question, and then the answers. */
FUNCTION(shard_add) {
    py_call c;
    credo_writer to;
    credo_bytes *answers;
    bool ok = py_begin(&c, "b", args, n_args > 0, NULL) && open_writer(&c, &to) &&
              (answers = py_scratch(&c, n_args, sizeof *answers));
    (void)keywords;
    for (Py_ssize_t i = 1; ok && i < n_args; i++) ok = take_bytes(args[i], &answers[i - 1]);
    ok = ok && RUN(&c, credo_shard_add((credo_bytes){c.items, c.count}, answers, (size_t)n_args - 1,
                                       to, err));
    return py_end(&c, ok ? PyBytes_FromObject(to.context) : NULL);
}

FUNCTION(prediction_columns) {
    py_call c;
    credo_writer to;
    bool ok = py_begin(&c, "mt", args, n_args, keywords) && open_writer(&c, &to) &&
              RUN(&c, credo_prediction_columns(c.model, c.table, to, err));
    return py_end(&c, ok ? PyBytes_FromObject(to.context) : NULL);
}

PyMethodDef py_cluster_functions[] = {{"sharded_table", sharded_table, METH_VARARGS, NULL},
                                      METHOD("shard_answer", shard_answer, NULL),
                                      METHOD("shard_add", shard_add, NULL),
                                      METHOD("prediction_columns", prediction_columns, NULL),
                                      {0}};
