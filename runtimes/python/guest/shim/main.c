// The functions that the host calls.

#define Py_BUILD_CORE
#include "shim.h"

#include <internal/pycore_gc.h>
#include <stdarg.h>

Library library;

enum { NAME_JSON, NAME_DATA, NAME_INPUT_DATA, NAME_CTX, NAME_OUTPUT, NAME_COUNT };
static PyObject *names[NAME_COUNT];
static PyObject *scope;

// Reports the pending exception. frame is where it arose, if it has not unwound.
static _Noreturn void fail_with_exception(PyObject *frame) {
    PyObject *error = PyErr_GetRaisedException();
    if (library.report != NULL)
        PyObject_CallFunctionObjArgs(library.report, error, frame, NULL);
    else
        PyErr_DisplayException(error);
    // The script broke something that the report needs.
    const char *type = Py_TYPE(error)->tp_name;
    host_fail(FAIL_SCRIPT, type, strlen(type), "", 0, 0);
}

// Numeric code often runs with the interpreter's lock released.
static void take_lock(void) { PyGILState_Ensure(); }

void fail_now(PyObject *type, const char *format, ...) {
    take_lock();
    if (!PyErr_Occurred()) {
        va_list arguments;
        va_start(arguments, format);
        PyErr_FormatV(type, format, arguments);
        va_end(arguments);
    }
    PyObject *error = PyErr_GetRaisedException();
    PyObject *frame = (PyObject *)PyEval_GetFrame();
    PyErr_SetRaisedException(error);
    fail_with_exception(frame);
}

static PyObject *checked(PyObject *result) {
    if (result == NULL)
        fail_with_exception(NULL);
    return result;
}

static void *import_from(const char *module, const char *name) {
    return checked(PyObject_GetAttrString(checked(PyImport_ImportModule(module)), name));
}

static void check_status(PyStatus status) {
    if (PyStatus_Exception(status))
        host_fail(FAIL_SCRIPT, status.err_msg, strlen(status.err_msg), "", 0, 0);
}

static void start_interpreter(void) {
    PyImport_AppendInittab("_petri_host", init_host_module);
    PyImport_ExtendInittab(extension_modules);
    PyPreConfig before;
    PyPreConfig_InitIsolatedConfig(&before);
    before.utf8_mode = 1;
    check_status(Py_PreInitialize(&before));

    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = 0;
    config.write_bytecode = 0;
    config.buffered_stdio = 0;
    // So that the order of a set repeats on replay.
    config.use_hash_seed = 1;
    config.hash_seed = 0;
    // The host turns half a surrogate pair into U+FFFD.
    check_status(PyConfig_SetString(&config, &config.stdio_errors, L"surrogatepass"));
    check_status(PyConfig_SetString(&config, &config.home, L"/python"));
    config.module_search_paths_set = 1;
    check_status(PyWideStringList_Append(&config.module_search_paths, L"/python"));
    check_status(Py_InitializeFromConfig(&config));
}

GUEST_EXPORT("start") void start(void) {
    start_interpreter();
    library = (Library){
        .simplify = import_from("_petri.values", "simplify"),
        .with_text_keys = import_from("_petri.values", "with_text_keys"),
        .NAN_value = import_from("_petri.values", "NAN"),
        .NoJSONFormError = import_from("_petri.values", "NoJSONFormError"),
        .ReadOnlyDict = import_from("_petri.values", "ReadOnlyDict"),
        .ReadOnlyList = import_from("_petri.values", "ReadOnlyList"),
        .Digits = import_from("_petri.values", "Digits"),
        .report = import_from("_petri.errors", "report"),
    };
    scope = import_from("__main__", "__dict__");
    const char *spellings[NAME_COUNT] = {"json", "data", "input_data", "ctx", "output"};
    for (int i = 0; i < NAME_COUNT; i++) {
        names[i] = must(PyUnicode_InternFromString(spellings[i]));
        PyDict_SetItem(scope, names[i], Py_None);
    }
}

static char *read_input(size_t data_size, size_t context_size) {
    char *input = (char *)must(PyMem_Malloc(data_size + context_size + 2));
    host_read_input(input);
    return input;
}

// Does a step before a snapshot, by calling _petri.script.prepare(data, context).
GUEST_EXPORT("prepare") void prepare(size_t data_size, size_t context_size, uint64_t) {
    char *input = read_input(data_size, context_size);
    PyObject *settings = read_json(input + data_size + 1, false);
    checked(PyObject_CallFunction(import_from("_petri.script", "prepare"), "y#N", input, data_size, settings));
    PyMem_Free(input);
}

static void bind_input(size_t data_size, size_t context_size) {
    char *input = read_input(data_size, context_size);
    PyObject *data = read_json(input, false);
    const char *context = input + data_size + 1;
    PyObject *ctx = read_json(context_size > 0 ? context : "{}", true);
    PyObject *values[NAME_COUNT] = {data, data, data, ctx == Py_None ? read_json("{}", true) : ctx, must(PyDict_New())};
    PyMem_Free(input);
    // The input lives as long as the item, so the collector need not look through it.
    _PyGC_Freeze(PyInterpreterState_Get());
    for (int i = 0; i < NAME_COUNT; i++)
        PyDict_SetItem(scope, names[i], values[i]);
}

static bool is_mapping(PyObject *value) { return PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_MAPPING); }

// returned is None, or a tuple of the value of a top-level return.
static PyObject *choose_result(PyObject *returned) {
    PyObject *output = PyDict_GetItem(scope, names[NAME_OUTPUT]);
    if (returned == Py_None)
        return output == NULL ? Py_None : output;
    PyObject *value = PyTuple_GET_ITEM(returned, 0);
    if (output == NULL || !is_mapping(value) || !is_mapping(output) || PyObject_Size(output) == 0)
        return value;
    PyObject *merged = must(PyDict_New());
    return PyDict_Update(merged, output) < 0 || PyDict_Update(merged, value) < 0 ? NULL : merged;
}

// The host calls this after a trap, which leaves Python's frames as they were.
GUEST_EXPORT("report_crash") void report_crash(void) {
    take_lock();
    PyErr_Clear();
    PyFrameObject *frame = PyEval_GetFrame();
    if (frame != NULL)
        fail_now(PyExc_SystemError, "compiled code crashed when %U called it", PyFrame_GetCode(frame)->co_qualname);
}

// Nothing is released: the instance is thrown away.
GUEST_EXPORT("run") void run(size_t data_size, size_t context_size, uint64_t) {
    reseed();
    bind_input(data_size, context_size);
    PyObject *returned = checked(PyEval_EvalCode(script_code, scope, scope));
    if (write_result(checked(choose_result(returned))) < 0)
        fail_with_exception(NULL);
}
