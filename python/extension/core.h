/* credo._core: the public C API, call for call. Handles travel as capsules, and every option is a
 * keyword for which None means the library's default. python/credo/_core.pyi lists the calls. */
#ifndef CREDO_PYTHON_CORE_H
#define CREDO_PYTHON_CORE_H

#define Py_LIMITED_API 0x030B0000
#include <Python.h>

#include <credo/credo.h>

#define FUNCTION(name)                                                                             \
    static PyObject *name(PyObject *self __attribute__((unused)), PyObject *const *args,           \
                          Py_ssize_t n_args, PyObject *keywords)
#define METHOD(name, function, doc)                                                                \
    { name, (PyCFunction)(void (*)(void))(function), METH_FASTCALL | METH_KEYWORDS, doc }

/* One call into the library: its arguments, the options of every kind, and what it made. */
typedef struct {
    const char *text;
    credo_strings texts;
    credo_table *table;
    const credo_model *model;
    const credo_result *result;
    const void *items; /* Models, arms or bytes. */
    size_t count;

    credo_run run;
    credo_prior prior;
    credo_fit_options fit;
    credo_update_options update;
    credo_load_options load;
    credo_describe_options describe;
    credo_predict_options predict;
    credo_sample_options sample;
    credo_check_options check;
    credo_compare_options compare;
    credo_select_options select;
    credo_path_options path;
    credo_rate_options rate;
    credo_csv_options csv;
    credo_online_options online;
    credo_render_options render;
    double level, penalty;

    credo_model *new_model;
    credo_result *new_result;
    credo_sink *sink;
    credo_error error;
    PyObject *borrowed; /* A list, or NULL. */
    PyThreadState *thread;
    double last_poll;
} py_call;

/* call.c. Functions that return false or NULL have set an exception. */
bool py_begin(py_call *call, const char *signature, PyObject *const *args, Py_ssize_t n_args,
              PyObject *keywords);
PyObject *py_end(py_call *call, PyObject *result); /* After py_begin(), whatever it returned. */

/* Runs a library call, which may name `err`, without the GIL. True if it succeeded. */
#define RUN(call, expression)                                                                      \
    __extension__({                                                                                \
        credo_error *err = &(call)->error;                                                         \
        (call)->thread = PyEval_SaveThread();                                                      \
        credo_status status_ = (expression);                                                       \
        PyEval_RestoreThread((call)->thread);                                                      \
        py_check(status_, err);                                                                    \
    })
bool py_check(credo_status status, const credo_error *err);

/* These last until py_end(). py_borrow() takes over a new reference, which may be NULL. */
bool py_borrow(py_call *call, PyObject *object);
void *py_scratch(py_call *call, Py_ssize_t count, size_t size);
bool py_string(PyObject *object, const char **out);
bool py_strings(py_call *call, PyObject *object, credo_strings *out);

/* A writer that appends to a bytearray. It needs the GIL. */
credo_writer py_writer(PyObject *bytearray);

/* arguments.c and options.c */
bool py_take_arguments(py_call *call, const char *signature, PyObject *const *args,
                       Py_ssize_t n_args);
bool py_set_option(py_call *call, PyObject *name, PyObject *value);

/* handles.c. py_output() takes over what the call made, and frees it if `ok` is false. */
PyObject *py_output(py_call *call, bool ok);
bool py_model(PyObject *object, const credo_model **out);
bool py_result(PyObject *object, const credo_result **out);

/* tables.c */
bool py_table(PyObject *object, credo_table **out);
PyObject *py_wrap_table(credo_table *table, PyObject *kept); /* Takes it over; holds `kept`. */

/* columns.c: a dict of a memory sink's columns. It takes over the sink in the same way. */
PyObject *py_columns(bool ok, credo_sink *sink);

/* Each file's share of the module. */
bool py_add_errors(PyObject *module);
bool py_add_columns(PyObject *module);
bool py_add_online(PyObject *module);
extern PyMethodDef py_table_functions[], py_cluster_functions[], py_calls[];

#endif
