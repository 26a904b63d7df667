/* Tables over files, buffers and Arrow streams. The package makes a fresh one for each call. */
#include "core.h"

#include <string.h>

static const char TABLE[] = "credo.table";

typedef struct source source;

/* Keeps one array's memory in place. */
typedef struct {
    Py_buffer view;
    PyObject *load; /* Makes the column, if it is not made yet. */
    source *owner;
} holder;

struct source {
    credo_table *table;
    py_call keeper; /* Its borrowed objects live as long as the table. */
    Py_ssize_t rows;
    PyObject *open, *select; /* They give an Arrow stream's capsule: the first, and any others. */
    Py_ssize_t n_holders;
    holder holders[];
};

static source *new_source(Py_ssize_t n_holders) {
    source *self = PyMem_Calloc(1, sizeof *self + (size_t)n_holders * sizeof(holder));
    if (!self) return (source *)PyErr_NoMemory();
    self->n_holders = n_holders;
    return self;
}

/* A producer's callbacks may wait on threads that want the GIL, or run Python code. */
static void free_source(source *self) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyThreadState *thread = self->open ? PyEval_SaveThread() : NULL;
    credo_table_free(self->table);
    if (thread) PyEval_RestoreThread(thread);
    for (Py_ssize_t i = 0; i < self->n_holders; i++) PyBuffer_Release(&self->holders[i].view);
    py_end(&self->keeper, NULL);
    PyMem_Free(self);
    PyErr_Restore(type, value, traceback);
}

static void free_capsule(PyObject *capsule) { free_source(PyCapsule_GetPointer(capsule, TABLE)); }

static PyObject *wrap(bool ok, source *self) {
    PyObject *capsule = ok ? PyCapsule_New(self, TABLE, free_capsule) : NULL;
    if (!capsule && self) free_source(self);
    return capsule;
}

PyObject *py_wrap_table(credo_table *table, PyObject *kept) {
    source *made = new_source(0);
    if (made)
        made->table = table;
    else
        credo_table_free(table);
    return wrap(made && py_borrow(&made->keeper, Py_NewRef(kept)), made);
}

bool py_table(PyObject *object, credo_table **out) {
    const source *self = PyCapsule_GetPointer(object, TABLE);
    *out = self ? self->table : NULL;
    return self != NULL;
}

static bool dtype_of(const Py_buffer *view, credo_dtype *out) {
    const char *format = view->format ? view->format : "B";
    char code = format[*format == '=' || *format == '@' || *format == (PY_BIG_ENDIAN ? '>' : '<')];
    int size = __builtin_ctzll((uint64_t)view->itemsize | 8);
    *out = code == 'd'             ? CREDO_FLOAT64
           : code == 'f'           ? CREDO_FLOAT32
           : code == '?'           ? CREDO_BOOL
           : strchr("bhilq", code) ? CREDO_INT8 + size
                                   : CREDO_UINT8 + size;
    return code && strchr("df?bhilqBHILQ", code);
}

static bool hold(holder *into, PyObject *array, int dimensions, credo_dtype *dtype) {
    PyBuffer_Release(&into->view);
    if (PyObject_GetBuffer(array, &into->view, PyBUF_RECORDS_RO) < 0) return false;
    return (into->view.ndim == dimensions && dtype_of(&into->view, dtype)) ||
           PyErr_Format(PyExc_TypeError, "expected plain numbers in %d dimensions", dimensions);
}

/* From an array, or from (array, levels, ticks per day, whether the levels are mere strings). */
static bool describe_column(holder *own, PyObject *given, credo_column *column) {
    PyObject *array = given, *levels = NULL;
    int strings = 0;
    if (PyTuple_Check(given) &&
        (!PyArg_ParseTuple(given, "OOdp", &array, &levels, &column->ticks_per_day, &strings) ||
         !py_strings(&own->owner->keeper, levels, &column->levels)))
        return false;
    if (!hold(own, array, 1, &column->dtype)) return false;
    column->strings = strings;
    column->data = own->view.buf;
    column->stride = own->view.strides[0];
    return own->view.shape[0] == own->owner->rows ||
           PyErr_Format(PyExc_ValueError, "column '%s' has %zd rows, and another has %zd",
                        column->name, own->view.shape[0], own->owner->rows);
}

/* The library calls back on the calling thread, so an exception stays set until the call ends. */
static credo_status callback_status(bool ok, PyGILState_STATE gil, credo_error *err) {
    PyGILState_Release(gil);
    return ok ? CREDO_OK : credo_fail(err, CREDO_EIO, "Python raised an exception");
}

static credo_status load_column(void *context, credo_column *column, credo_error *err) {
    holder *own = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *made = PyErr_Occurred() ? NULL : PyObject_CallNoArgs(own->load);
    bool ok = made && describe_column(own, made, column);
    Py_XDECREF(made);
    return callback_status(ok, gil, err);
}

/* (data, indices, row starts, columns), all contiguous. */
static bool describe_sparse(holder *holders, PyObject *given, credo_matrix *matrix) {
    PyObject *parts[3];
    Py_ssize_t columns;
    credo_dtype dtypes[3] = {0};
    if (!PyArg_ParseTuple(given, "OOOn", parts, parts + 1, parts + 2, &columns)) return false;
    bool sound = columns >= 0;
    for (int i = 0; i < 3; i++) {
        if (!hold(&holders[i], parts[i], 1, &dtypes[i])) return false;
        sound = sound && PyBuffer_IsContiguous(&holders[i].view, 'C');
    }
    const Py_buffer *data = &holders[0].view, *indices = &holders[1].view,
                    *starts = &holders[2].view;
    sound = sound && dtypes[1] == dtypes[2] && starts->itemsize >= 4 &&
            starts->shape[0] == (Py_ssize_t)matrix->rows + 1;
    int64_t stored = !sound                  ? 0
                     : starts->itemsize == 8 ? ((int64_t *)starts->buf)[matrix->rows]
                                             : ((int32_t *)starts->buf)[matrix->rows];
    matrix->columns = (size_t)columns;
    matrix->dtype = dtypes[0];
    matrix->index_dtype = dtypes[1];
    matrix->data = data->buf;
    matrix->indices = indices->buf;
    matrix->row_starts = starts->buf;
    return (sound && stored <= data->shape[0] && stored <= indices->shape[0]) ||
           PyErr_Format(PyExc_ValueError, "the parts of the sparse matrix do not agree");
}

static bool describe_matrix(holder *holders, PyObject *given, credo_matrix *matrix) {
    if (given == Py_None) return true;
    if (PyTuple_Check(given)) return describe_sparse(holders, given, matrix);
    if (!hold(holders, given, 2, &matrix->dtype)) return false;
    const Py_buffer *view = &holders->view;
    matrix->columns = (size_t)view->shape[1];
    matrix->data = view->buf;
    matrix->row_stride = view->strides[0];
    matrix->column_stride = view->strides[1];
    return view->shape[0] == (Py_ssize_t)matrix->rows ||
           PyErr_Format(PyExc_ValueError, "the matrix has %zd rows, not %zu", view->shape[0],
                        matrix->rows);
}

static bool name_matrix(py_call *call, PyObject *given, credo_matrix *matrix) {
    credo_strings names;
    if (given == Py_None) return true;
    if (!py_strings(call, given, &names)) return false;
    matrix->names = names.items;
    return names.count == matrix->columns ||
           PyErr_Format(PyExc_ValueError, "the matrix needs a name for each column");
}

/* `given` is a tuple of (name, column), where a column may be a function that makes it. */
static bool describe_columns(source *self, PyObject *given, credo_column *columns) {
    for (Py_ssize_t i = 0, count = PyTuple_Size(given); i < count; i++) {
        holder *own = &self->holders[i];
        PyObject *pair = PyTuple_GetItem(given, i), *column = PyTuple_GetItem(pair, 1);
        own->owner = self;
        if (!column || !py_string(PyTuple_GetItem(pair, 0), &columns[i].name)) return false;
        if (PyCallable_Check(column)) {
            own->load = column;
            columns[i].load = load_column;
            columns[i].context = own;
        } else if (!describe_column(own, column, &columns[i])) {
            return false;
        }
    }
    return true;
}

enum { MATRIX_PARTS = 3 };

static bool open_arrays(source *self, PyObject *const *args) {
    py_call *keeper = &self->keeper;
    Py_ssize_t count = self->n_holders - MATRIX_PARTS;
    credo_column *columns = py_scratch(keeper, count, sizeof *columns);
    if (!columns || !py_borrow(keeper, Py_NewRef(args[1]))) return false;
    self->rows = PyLong_AsSsize_t(args[0]);
    if (self->rows < 0) return PyErr_Format(PyExc_ValueError, "expected a number of rows");
    credo_matrix matrix = {sizeof matrix, .rows = (size_t)self->rows};
    return describe_columns(self, args[1], columns) &&
           describe_matrix(self->holders + count, args[2], &matrix) &&
           name_matrix(keeper, args[3], &matrix) &&
           py_check(credo_table_from_matrix(&matrix, columns, (size_t)count, &self->table,
                                            &keeper->error),
                    &keeper->error);
}

FUNCTION(array_table) {
    if (n_args != 4 || keywords || !PyTuple_Check(args[1]))
        return PyErr_Format(PyExc_TypeError, "expected rows, columns, a matrix and its names");
    source *made = new_source(PyTuple_Size(args[1]) + MATRIX_PARTS);
    return wrap(made && open_arrays(made, args), made);
}

static bool take_stream(source *self, PyObject *capsule, struct ArrowArrayStream **stream) {
    return py_borrow(&self->keeper, capsule) &&
           (*stream = PyCapsule_GetPointer(capsule, "arrow_array_stream"));
}

static credo_status select_columns(void *context, const size_t *columns, size_t count,
                                   struct ArrowArrayStream **stream, credo_error *err) {
    source *self = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *list = PyErr_Occurred() ? NULL : PyList_New((Py_ssize_t)count);
    bool ok = list;
    for (size_t i = 0; ok && i < count; i++) {
        PyObject *place = PyLong_FromSize_t(columns[i]);
        ok = place && PyList_SetItem(list, (Py_ssize_t)i, place) == 0;
    }
    ok = ok && take_stream(self, PyObject_CallFunctionObjArgs(self->select, list, NULL), stream);
    Py_XDECREF(list);
    return callback_status(ok, gil, err);
}

static bool open_arrow(source *self, PyObject *const *args) {
    credo_arrow_options opts = {sizeof opts, .rows = PyLong_AsUnsignedLongLong(args[1]),
                                .context = self,
                                .select = args[2] == Py_None ? NULL : select_columns};
    struct ArrowArrayStream *stream;
    self->open = args[0];
    self->select = args[2];
    return !PyErr_Occurred() && py_borrow(&self->keeper, Py_NewRef(args[0])) &&
           py_borrow(&self->keeper, Py_NewRef(args[2])) &&
           take_stream(self, PyObject_CallNoArgs(self->open), &stream) &&
           RUN(&self->keeper, credo_table_from_arrow(stream, &opts, &self->table, err));
}

FUNCTION(arrow_table) {
    if (n_args != 3 || keywords)
        return PyErr_Format(PyExc_TypeError, "expected an exporter, rows and a selector");
    source *made = new_source(0);
    return wrap(made && open_arrow(made, args), made);
}

FUNCTION(csv_table) {
    source *made = new_source(0);
    if (!made) return NULL;
    py_call *call = &made->keeper;
    bool ok = py_begin(call, "P", args, n_args, keywords) &&
              RUN(call, credo_table_open(call->texts, &call->csv, &made->table, err));
    return wrap(ok, made);
}

PyMethodDef py_table_functions[] = {METHOD("array_table", array_table, NULL),
                                    METHOD("arrow_table", arrow_table, NULL),
                                    METHOD("csv_table", csv_table, NULL),
                                    {0}};
