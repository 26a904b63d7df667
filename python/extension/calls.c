/* The library's calls. arguments.c explains the letters of their signatures. */
#include "core.h"

#include <string.h>

/* Runs without the GIL, and returns the model, result or rows that it made. */
#define CALL(name, signature, expression)                                                          \
    FUNCTION(name) {                                                                               \
        py_call c;                                                                                 \
        bool ok = py_begin(&c, signature, args, n_args, keywords) && RUN(&c, expression);          \
        return py_end(&c, py_output(&c, ok));                                                      \
    }

CALL(fit, "st", credo_fit(c.text, c.table, &c.fit, &c.new_model, err))
CALL(select_terms, "st", credo_select(c.text, c.table, &c.select, &c.new_model, err))
CALL(update, "mt", credo_update(c.model, c.table, &c.update, &c.new_model, err))
CALL(merge, "M", credo_merge(c.items, c.count, &c.update, &c.new_model, err))
CALL(with_prior, "m", credo_with_prior(c.model, &c.prior, &c.run, &c.new_model, err))
CALL(save, "mp", credo_model_save(c.model, c.text, err))
CALL(load, "p", credo_model_load(c.text, &c.load, &c.new_model, err))
CALL(read_model, "b", credo_model_read(c.items, c.count, &c.load, &c.new_model, err))

CALL(coefficients, "m>", credo_coefficients(c.model, &c.describe, c.sink, err))
CALL(covariance, "m>", credo_covariance(c.model, c.sink, err))
CALL(predict, "mt>", credo_predict(c.model, c.table, &c.predict, c.sink, err))
CALL(sample, "mT>", credo_sample(c.model, c.table, &c.sample, c.sink, err))
CALL(path_rows, "r>", credo_path_rows(c.result, c.sink, err))

CALL(describe, "m", credo_describe(c.model, &c.describe, &c.new_result, err))
CALL(check, "mt", credo_check(c.model, c.table, &c.check, &c.new_result, err))
CALL(report, "mT", credo_report(c.model, c.table, &c.check, &c.new_result, err))
CALL(compare, "St", credo_compare(c.texts, c.table, &c.compare, &c.new_result, err))
CALL(path, "st", credo_path(c.text, c.table, &c.path, &c.new_result, err))
CALL(rate, "A", credo_rate(c.items, c.count, &c.rate, &c.new_result, err))
CALL(rate_text, "S", credo_rate_text(c.texts, &c.rate, &c.new_result, err))
CALL(rate_table, "st", credo_rate_table(c.text, c.table, &c.rate, &c.new_result, err))

FUNCTION(model_bytes) {
    py_call c;
    PyObject *bytes;
    bool ok = py_begin(&c, "m", args, n_args, keywords) &&
              py_borrow(&c, bytes = PyByteArray_FromStringAndSize(NULL, 0)) &&
              py_check(credo_model_write(c.model, py_writer(bytes), &c.error), &c.error);
    return py_end(&c, ok ? PyBytes_FromObject(bytes) : NULL);
}

static const char *const FORMATS[] = {
    [CREDO_TEXT] = "text", [CREDO_JSON] = "json",       [CREDO_HTML] = "html",
    [CREDO_SVG] = "svg",   [CREDO_FIGURES] = "figures",
};

FUNCTION(write_result) {
    py_call c;
    PyObject *text;
    if (!py_begin(&c, "rs", args, n_args, keywords) ||
        !py_borrow(&c, text = PyByteArray_FromStringAndSize(NULL, 0)))
        return py_end(&c, NULL);
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++)
        if (strcmp(c.text, FORMATS[i]) == 0) c.render.format = (credo_format)i;
    bool ok =
        py_check(credo_result_write(c.result, &c.render, py_writer(text), &c.error), &c.error);
    return py_end(&c, ok ? PyUnicode_FromEncodedObject(text, "utf-8", "replace") : NULL);
}

static PyObject *about(PyObject *module, PyObject *handle) {
    (void)module;
    const credo_model *model;
    if (!py_model(handle, &model)) return NULL;
    credo_model_info info = credo_model_about(model);
    PyObject *inputs = PyTuple_New((Py_ssize_t)info.inputs.count);
    for (size_t i = 0; inputs && i < info.inputs.count; i++) {
        PyObject *name = PyUnicode_FromString(info.inputs.items[i]);
        if (!name || PyTuple_SetItem(inputs, (Py_ssize_t)i, name) < 0) Py_CLEAR(inputs);
    }
    return Py_BuildValue("ssNdKO", info.formula, info.family, inputs, info.rows,
                         (unsigned long long)info.rows_dropped, info.solved ? Py_True : Py_False);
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

PyMethodDef py_calls[] = {METHOD("fit", fit, NULL),
                          METHOD("select", select_terms, NULL),
                          METHOD("update", update, NULL),
                          METHOD("merge", merge, NULL),
                          METHOD("with_prior", with_prior, NULL),
                          METHOD("save", save, NULL),
                          METHOD("load", load, NULL),
                          METHOD("read_model", read_model, NULL),
                          METHOD("coefficients", coefficients, NULL),
                          METHOD("covariance", covariance, NULL),
                          METHOD("predict", predict, NULL),
                          METHOD("sample", sample, NULL),
                          METHOD("path_rows", path_rows, NULL),
                          METHOD("describe", describe, NULL),
                          METHOD("check", check, NULL),
                          METHOD("report", report, NULL),
                          METHOD("compare", compare, NULL),
                          METHOD("path", path, NULL),
                          METHOD("rate", rate, NULL),
                          METHOD("rate_text", rate_text, NULL),
                          METHOD("rate_table", rate_table, NULL),
                          METHOD("model_bytes", model_bytes, NULL),
                          METHOD("write", write_result, NULL),
                          {"about", about, METH_O, NULL},
                          {"notes", notes, METH_O, NULL},
                          {0}};
