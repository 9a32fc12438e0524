// The shim starts CPython, and moves each item in and its result out. What is
// not on every item's path is written in Python, in ../lib/_petri.
#pragma once

#include "glue.h"
#include "host.h"

// Objects of the same names in _petri.values and _petri.errors.
typedef struct {
    PyObject *simplify, *with_text_keys, *NAN_value, *NoJSONFormError;
    PyTypeObject *ReadOnlyDict, *ReadOnlyList, *Digits;
    PyObject *report;
} Library;

extern Library library;

// Reads JSON that the host has validated and that ends in NUL.
PyObject *read_json(const void *text, bool read_only);

// Writes the item's result. It returns -1 if the script's own code raised.
int write_result(PyObject *result);

// The module _petri_host, and two of its functions.
PyObject *init_host_module(void);
PyObject *call_helper(PyObject *module, PyObject *args);
PyObject *seal(PyObject *module, PyObject *args);

// Takes the reply whose size a host call returned.
PyObject *take_reply(int32_t size);

// What seal was given: the compiled script, and random generators to refill.
extern PyObject *script_code;
void reseed(void);

// For results that are NULL only when memory is short.
static inline PyObject *must(PyObject *object) {
    if (__builtin_expect(object == NULL, 0))
        host_fail(FAIL_MEMORY, "", 0, "", 0, 0);
    return object;
}
