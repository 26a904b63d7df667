/* Puts the module together from the shares of the other files. */
#include "core.h"

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "credo._core", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && py_add_errors(module) && py_add_columns(module) && py_add_online(module) &&
        PyModule_AddFunctions(module, py_table_functions) == 0 &&
        PyModule_AddFunctions(module, py_cluster_functions) == 0 &&
        PyModule_AddFunctions(module, py_calls) == 0 &&
        PyModule_AddStringConstant(module, "version", credo_version()) == 0)
        return module;
    Py_XDECREF(module);
    return NULL;
}
