/* Hands the columns of a memory sink to Python: numbers where they lie, and text as strings. */
#include "core.h"

#include <string.h>

enum { RECENT_STRINGS = 256 };

static const char SINK[] = "credo.sink";

/* Bytes that a sink owns, for NumPy to wrap. */
typedef struct {
    PyObject base;
    PyObject *sink;
    void *data;
    Py_ssize_t size;
} block;

static PyTypeObject *block_type;

static int get_buffer(PyObject *object, Py_buffer *view, int flags) {
    const block *self = (block *)object;
    return PyBuffer_FillInfo(view, object, self->data, self->size, 0, flags);
}

static void free_block(PyObject *object) {
    Py_DECREF(((block *)object)->sink);
    PyObject_Free(object);
    Py_DECREF((PyObject *)block_type);
}

bool py_add_columns(PyObject *module) {
    PyType_Slot slots[] = {{Py_bf_getbuffer, get_buffer}, {Py_tp_dealloc, free_block}, {0, NULL}};
    PyType_Spec spec = {"credo._core.Block", sizeof(block), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    block_type = (PyTypeObject *)PyType_FromModuleAndSpec(module, &spec, NULL);
    return block_type != NULL;
}

static PyObject *numbers_of(const credo_output_column *column, PyObject *sink) {
    block *self = PyObject_New(block, block_type);
    if (!self) return NULL;
    self->sink = Py_NewRef(sink);
    self->data = column->numbers;
    self->size = (Py_ssize_t)(column->rows * sizeof(double));
    return (PyObject *)self;
}

/* Classes and groups repeat, so a string that was made lately is used again. */
static PyObject *strings_of(const credo_output_column *column) {
    struct {
        const char *text;
        size_t size;
        PyObject *string;
    } recent[RECENT_STRINGS] = {{0}};
    PyObject *list = PyList_New((Py_ssize_t)column->rows);
    for (size_t row = 0; list && row < column->rows; row++) {
        const char *text = column->text + column->offsets[row];
        size_t size = (size_t)(column->offsets[row + 1] - column->offsets[row]), hash = 0;
        for (size_t i = 0; i < size; i++) hash = 31 * hash + (uint8_t)text[i];
        __typeof__(*recent) *slot = &recent[hash % RECENT_STRINGS];
        if (slot->string && slot->size == size && memcmp(slot->text, text, size) == 0)
            Py_INCREF(slot->string);
        else
            slot->string =
                size ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "replace") : Py_NewRef(Py_None);
        slot->text = text;
        slot->size = size;
        if (!slot->string || PyList_SetItem(list, (Py_ssize_t)row, slot->string) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static void free_sink(PyObject *capsule) { credo_sink_free(PyCapsule_GetPointer(capsule, SINK)); }

PyObject *py_columns(bool ok, credo_sink *sink) {
    PyObject *owner = ok ? PyCapsule_New(sink, SINK, free_sink) : NULL;
    if (!owner) {
        credo_sink_free(sink);
        return NULL;
    }
    PyObject *columns = PyDict_New();
    credo_output_column column;
    for (size_t i = 0; columns && credo_sink_column(sink, i, &column); i++) {
        PyObject *cells = column.numbers ? numbers_of(&column, owner) : strings_of(&column);
        if (cells && PyDict_GetItemString(columns, column.name))
            PyErr_Format(PyExc_ValueError, "two output columns would be named '%s'", column.name);
        if (PyErr_Occurred() || PyDict_SetItemString(columns, column.name, cells) < 0)
            Py_CLEAR(columns);
        Py_XDECREF(cells);
    }
    Py_DECREF(owner);
    return columns;
}
