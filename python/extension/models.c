/* The calls that make a model, keep it, or get rows from it. */
#include "core.h"

static credo_update_options update_options(py_call *call) {
    return (credo_update_options){sizeof(credo_update_options), .forget = call->fit.forget,
                                  .summary_only = call->fit.summary_only, .run = &call->run};
}

static credo_load_options load_options(py_call *call) {
    return (credo_load_options){sizeof(credo_load_options), .summary_only = call->fit.summary_only,
                                .run = &call->run};
}

FUNCTION(fit) {
    py_call call;
    const char *formula;
    credo_table *table;
    credo_model *out = NULL;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_string(args[0], &formula) &&
              py_table(args[1], &table) &&
              RUN(&call, credo_fit(formula, table, &call.fit, &out, err));
    return py_end(&call, py_wrap_model(ok, out));
}

FUNCTION(select_terms) {
    py_call call;
    const char *formula;
    credo_table *table;
    credo_model *out = NULL;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_string(args[0], &formula) &&
              py_table(args[1], &table) &&
              RUN(&call, credo_select(formula, table, &call.select, &out, err));
    return py_end(&call, py_wrap_model(ok, out));
}

FUNCTION(update) {
    py_call call;
    const credo_model *model;
    credo_table *table;
    credo_model *out = NULL;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_model(args[0], &model) &&
              py_table(args[1], &table);
    credo_update_options opts = update_options(&call);
    ok = ok && RUN(&call, credo_update(model, table, &opts, &out, err));
    return py_end(&call, py_wrap_model(ok, out));
}

FUNCTION(merge) {
    py_call call;
    credo_model *out = NULL;
    Py_ssize_t count = py_begin(&call, args, n_args, 1, keywords) ? PyTuple_Size(args[0]) : -1;
    const credo_model **models = count < 0 ? NULL : py_scratch(&call, count, sizeof(void *));
    bool ok = models != NULL;
    for (Py_ssize_t i = 0; ok && i < count; i++)
        ok = py_model(PyTuple_GetItem(args[0], i), &models[i]);
    credo_update_options opts = update_options(&call);
    ok = ok && RUN(&call, credo_merge(models, (size_t)count, &opts, &out, err));
    return py_end(&call, py_wrap_model(ok, out));
}

FUNCTION(with_prior) {
    py_call call;
    const credo_model *model;
    credo_model *out = NULL;
    bool ok = py_begin(&call, args, n_args, 1, keywords) && py_model(args[0], &model) &&
              RUN(&call, credo_with_prior(model, &call.prior, &call.run, &out, err));
    return py_end(&call, py_wrap_model(ok, out));
}

FUNCTION(save) {
    py_call call;
    const credo_model *model;
    const char *path;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_model(args[0], &model) &&
              py_path(&call, args[1], &path) && RUN(&call, credo_model_save(model, path, err));
    return py_end(&call, ok ? Py_NewRef(Py_None) : NULL);
}

FUNCTION(load) {
    py_call call;
    const char *path;
    credo_model *out = NULL;
    bool ok = py_begin(&call, args, n_args, 1, keywords) && py_path(&call, args[0], &path);
    credo_load_options opts = load_options(&call);
    ok = ok && RUN(&call, credo_model_load(path, &opts, &out, err));
    return py_end(&call, py_wrap_model(ok, out));
}

FUNCTION(model_bytes) {
    py_call call;
    const credo_model *model;
    PyObject *bytes;
    bool ok = py_begin(&call, args, n_args, 1, keywords) && py_model(args[0], &model) &&
              py_borrow(&call, bytes = PyByteArray_FromStringAndSize(NULL, 0)) &&
              py_check(credo_model_write(model, py_writer(bytes), &call.error), &call.error);
    return py_end(&call, ok ? PyBytes_FromObject(bytes) : NULL);
}

FUNCTION(read_model) {
    py_call call;
    char *bytes;
    Py_ssize_t size;
    credo_model *out = NULL;
    bool ok = py_begin(&call, args, n_args, 1, keywords) &&
              PyBytes_AsStringAndSize(args[0], &bytes, &size) == 0;
    credo_load_options opts = load_options(&call);
    ok = ok && RUN(&call, credo_model_read(bytes, (size_t)size, &opts, &out, err));
    return py_end(&call, py_wrap_model(ok, out));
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

FUNCTION(coefficients) {
    py_call call;
    const credo_model *model;
    credo_sink *sink = NULL;
    bool ok = py_begin(&call, args, n_args, 1, keywords) && py_model(args[0], &model) &&
              py_sink(&sink) && RUN(&call, credo_coefficients(model, call.level, sink, err));
    return py_end(&call, py_columns(ok, sink));
}

FUNCTION(covariance) {
    py_call call;
    const credo_model *model;
    credo_sink *sink = NULL;
    bool ok = py_begin(&call, args, n_args, 1, keywords) && py_model(args[0], &model) &&
              py_sink(&sink) && RUN(&call, credo_covariance(model, sink, err));
    return py_end(&call, py_columns(ok, sink));
}

FUNCTION(predict) {
    py_call call;
    const credo_model *model;
    credo_table *table;
    credo_sink *sink = NULL;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_model(args[0], &model) &&
              py_table(args[1], &table) && py_sink(&sink) &&
              RUN(&call, credo_predict(model, table, &call.predict, sink, err));
    return py_end(&call, py_columns(ok, sink));
}

FUNCTION(sample) {
    py_call call;
    const credo_model *model;
    credo_table *table = NULL;
    credo_sink *sink = NULL;
    bool ok = py_begin(&call, args, n_args, 2, keywords) && py_model(args[0], &model) &&
              (args[1] == Py_None || py_table(args[1], &table)) && py_sink(&sink) &&
              RUN(&call, credo_sample(model, table, &call.sample, sink, err));
    return py_end(&call, py_columns(ok, sink));
}

PyMethodDef py_model_functions[] = {METHOD("fit", fit, NULL),
                                    METHOD("select", select_terms, NULL),
                                    METHOD("update", update, NULL),
                                    METHOD("merge", merge, NULL),
                                    METHOD("with_prior", with_prior, NULL),
                                    METHOD("save", save, NULL),
                                    METHOD("load", load, NULL),
                                    METHOD("model_bytes", model_bytes, NULL),
                                    METHOD("read_model", read_model, NULL),
                                    {"about", about, METH_O, NULL},
                                    METHOD("coefficients", coefficients, NULL),
                                    METHOD("covariance", covariance, NULL),
                                    METHOD("predict", predict, NULL),
                                    METHOD("sample", sample, NULL),
                                    {0}};
