/* The calls that give a result, and those that write one. */
#include "core.h"

#include <string.h>

#pragma weak credo_path
#pragma weak credo_path_rows

FUNCTION(describe) {
    py_call call;
    const credo_model *model;
    credo_result *out = NULL;
    bool ok = py_begin(&call, args, n_args, 1, keywords) && py_model(args[0], &model) &&
              RUN(&call, credo_describe(model, call.level, &out, err));
    return py_end(&call, py_wrap_result(ok, out));
}

FUNCTION(check) {
    py_call call;
    const credo_model *model;
    credo_table *table;
    credo_result *out = NULL;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_model(args[0], &model) &&
              py_table(args[1], &table) &&
              RUN(&call, credo_check(model, table, &call.check, &out, err));
    return py_end(&call, py_wrap_result(ok, out));
}

FUNCTION(compare) {
    py_call call;
    credo_strings formulas;
    credo_table *table;
    credo_result *out = NULL;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_strings(&call, args[0], &formulas) &&
              py_table(args[1], &table) &&
              RUN(&call, credo_compare(formulas, table, &call.compare, &out, err));
    return py_end(&call, py_wrap_result(ok, out));
}

FUNCTION(path) {
    py_call call;
    const char *formula;
    credo_table *table;
    credo_result *out = NULL;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_string(args[0], &formula) &&
              py_table(args[1], &table) &&
              RUN(&call, credo_path(formula, table, &call.path, &out, err));
    return py_end(&call, py_wrap_result(ok, out));
}

FUNCTION(path_rows) {
    py_call call;
    const credo_result *result;
    credo_sink *sink = NULL;
    bool ok = py_begin(&call, args, n_args, 1, keywords) && py_result(args[0], &result) &&
              py_sink(&sink) && RUN(&call, credo_path_rows(result, sink, err));
    return py_end(&call, py_columns(ok, sink));
}

FUNCTION(rate) {
    py_call call;
    credo_result *out = NULL;
    Py_ssize_t count = py_begin(&call, args, n_args, 1, keywords) ? PyTuple_Size(args[0]) : -1;
    credo_arm *arms = count < 0 ? NULL : py_scratch(&call, count, sizeof *arms);
    bool ok = arms != NULL;
    for (Py_ssize_t i = 0; ok && i < count; i++)
        ok = PyArg_Parse(PyTuple_GetItem(args[0], i), "(zdd)", &arms[i].name, &arms[i].successes,
                         &arms[i].trials);
    ok = ok && RUN(&call, credo_rate(arms, (size_t)count, &call.rate, &out, err));
    return py_end(&call, py_wrap_result(ok, out));
}

FUNCTION(rate_text) {
    py_call call;
    credo_strings arms;
    credo_result *out = NULL;
    bool ok = py_begin(&call, args, n_args, 1, keywords) && py_strings(&call, args[0], &arms) &&
              RUN(&call, credo_rate_text(arms, &call.rate, &out, err));
    return py_end(&call, py_wrap_result(ok, out));
}

FUNCTION(rate_table) {
    py_call call;
    const char *formula;
    credo_table *table;
    credo_result *out = NULL;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_string(args[0], &formula) &&
              py_table(args[1], &table) &&
              RUN(&call, credo_rate_table(formula, table, &call.rate, &out, err));
    return py_end(&call, py_wrap_result(ok, out));
}

FUNCTION(write_result) {
    py_call call;
    const credo_result *result;
    const char *format;
    PyObject *text;
    if (!py_begin(&call, args, n_args, 2, keywords) || !py_result(args[0], &result) ||
        !py_string(args[1], &format) ||
        !py_borrow(&call, text = PyByteArray_FromStringAndSize(NULL, 0)))
        return py_end(&call, NULL);
    call.render.format = strcmp(format, "json") == 0   ? CREDO_JSON
                         : strcmp(format, "html") == 0 ? CREDO_HTML
                                                       : CREDO_TEXT;
    bool ok = py_check(credo_result_write(result, &call.render, py_writer(text), &call.error),
                       &call.error);
    return py_end(&call, ok ? PyUnicode_FromEncodedObject(text, "utf-8", "replace") : NULL);
}

static PyObject *notes(PyObject *module, PyObject *handle) {
    (void)module;
    const credo_result *result;
    PyObject *list = py_result(handle, &result) ? PyList_New(0) : NULL;
    const char *note;
    for (size_t i = 0; list && (note = credo_result_note(result, i)); i++) {
        PyObject *string = PyUnicode_FromString(note);
        if (!string || PyList_Append(list, string) < 0) Py_CLEAR(list);
        Py_XDECREF(string);
    }
    return list;
}

PyMethodDef py_result_functions[] = {METHOD("describe", describe, NULL),
                                     METHOD("check", check, NULL),
                                     METHOD("compare", compare, NULL),
                                     METHOD("path", path, NULL),
                                     METHOD("path_rows", path_rows, NULL),
                                     METHOD("rate", rate, NULL),
                                     METHOD("rate_text", rate_text, NULL),
                                     METHOD("rate_table", rate_table, NULL),
                                     METHOD("write", write_result, NULL),
                                     {"notes", notes, METH_O, NULL},
                                     {0}};
