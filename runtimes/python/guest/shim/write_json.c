// Writes a Python value as the item's result.

#include <math.h>

#include "json_write.h"
#include "shim.h"

// CPython's own, which for most dicts reads one flag.
int _PyDict_HasOnlyStringKeys(PyObject *dict);

// A value that is still not JSON after so many rounds of simplify never will be.
enum { MOST_ROUNDS = 8, SHOWN_STEPS = 12 };

// The way from the result down to the value being written. A NULL key means an index.
static struct {
    PyObject *key;
    Py_ssize_t index;
} steps[JSON_MAX_DEPTH];

static PyObject *first_missing;
static int missing_count;

static PyObject *describe_place(int depth) {
    PyObject *place = must(PyUnicode_FromString("result"));
    for (int i = 0; i < depth && i < SHOWN_STEPS; i++)
        PyUnicode_AppendAndDel(&place, steps[i].key ? PyUnicode_FromFormat(".%.60U", steps[i].key)
                                                    : PyUnicode_FromFormat("[%zd]", steps[i].index));
    if (depth > SHOWN_STEPS)
        PyUnicode_AppendAndDel(&place, PyUnicode_FromString("..."));
    return must(place);
}

static PyObject *as_utf8(PyObject *text) { return must(PyUnicode_AsEncodedString(must(text), NULL, "surrogatepass")); }

static _Noreturn void refuse(int depth, PyObject *problem) {
    PyObject *message = as_utf8(PyUnicode_FromFormat("%U %S", describe_place(depth), must(problem)));
    host_fail(FAIL_OUTPUT, PyBytes_AS_STRING(message), PyBytes_GET_SIZE(message), "", 0, 0);
}

static void write_text(PyObject *text) {
    const void *units = PyUnicode_DATA(text);
    size_t count = PyUnicode_GET_LENGTH(text);
    switch (PyUnicode_KIND(text)) {
    case PyUnicode_1BYTE_KIND:
        return json_write_string(units, count, 1);
    case PyUnicode_2BYTE_KIND:
        return json_write_string(units, count, 2);
    default:
        return json_write_string(units, count, 4);
    }
}

static void write_ascii(PyObject *text) { json_write_raw(PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text)); }

static int write_integer(PyObject *value) {
    int overflow;
    long long integer = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (!overflow) {
        json_write_integer(integer);
        return 0;
    }
    PyObject *digits = PyLong_Type.tp_repr(value);
    if (digits == NULL)
        return -1;
    write_ascii(digits);
    Py_DECREF(digits);
    return 0;
}

// A float keeps its point, so that a Python caller reads a float again.
static void write_float(double value, int depth) {
    if (!isfinite(value)) {
        if (missing_count++ == 0)
            first_missing = describe_place(depth);
        json_write_literal("null");
    } else if (value == 0 && signbit(value)) {
        json_write_literal("-0.0");
    } else if (value != trunc(value) || fabs(value) >= 1e21) {
        json_write_double(value);
    } else {
        fabs(value) < 0x1p53 ? json_write_integer(value) : json_write_double(value);
        json_write_literal(".0");
    }
}

static int write_value(PyObject *value, int depth, int rounds);

static void check_depth(int depth) {
    if (depth == JSON_MAX_DEPTH)
        refuse(depth, PyUnicode_FromFormat("contains itself, or nests deeper than %d levels", JSON_MAX_DEPTH));
}

// The script's code may run meanwhile, so each member is held and the size is read again.
static int write_sequence(PyObject *sequence, int depth) {
    check_depth(depth);
    json_write_byte('[');
    steps[depth].key = NULL;
    for (Py_ssize_t i = 0; i < Py_SIZE(sequence); i++) {
        if (i > 0)
            json_write_byte(',');
        steps[depth].index = i;
        PyObject *member = Py_NewRef(PySequence_Fast_GET_ITEM(sequence, i));
        if (write_value(member, depth + 1, 0) < 0)
            return -1;
        Py_DECREF(member);
    }
    json_write_byte(']');
    return 0;
}

static int write_dict(PyObject *dict, int depth) {
    check_depth(depth);
    json_write_byte('{');
    PyObject *key, *member;
    for (Py_ssize_t position = 0, count = 0; PyDict_Next(dict, &position, &key, &member); count++) {
        if (!PyUnicode_Check(key))
            refuse(depth, PyUnicode_FromString("changed while it was being written"));
        if (count > 0)
            json_write_byte(',');
        write_text(key);
        json_write_byte(':');
        steps[depth].key = Py_NewRef(key);
        if (write_value(Py_NewRef(member), depth + 1, 0) < 0)
            return -1;
        Py_DECREF(member);
        Py_DECREF(key);
    }
    json_write_byte('}');
    return 0;
}

static int write_converted(PyObject *convert, PyObject *value, int depth, int rounds) {
    if (rounds == MOST_ROUNDS)
        refuse(depth, PyUnicode_FromFormat("is of type %T, which has no JSON form", value));
    PyObject *converted = PyObject_CallOneArg(convert, value);
    if (converted == NULL && PyErr_ExceptionMatches(library.NoJSONFormError))
        refuse(depth, PyErr_GetRaisedException());
    if (converted == NULL || write_value(converted, depth, rounds + 1) < 0)
        return -1;
    Py_DECREF(converted);
    return 0;
}

static int write_value(PyObject *value, int depth, int rounds) {
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyFloat_Type)
        write_float(PyFloat_AS_DOUBLE(value), depth);
    else if (PyUnicode_Check(value))
        type == library.Digits ? write_ascii(value) : write_text(value);
    else if (type == &PyBool_Type)
        value == Py_True ? json_write_literal("true") : json_write_literal("false");
    else if (PyLong_Check(value))
        return write_integer(value);
    else if (value == Py_None)
        json_write_literal("null");
    else if (PyList_Check(value) || PyTuple_Check(value))
        return write_sequence(value, depth);
    else if (type == &PyDict_Type || type == library.ReadOnlyDict) // a subclass may have an order of its own
        return _PyDict_HasOnlyStringKeys(value) ? write_dict(value, depth)
                                                : write_converted(library.with_text_keys, value, depth, rounds);
    else if (PyFloat_Check(value))
        write_float(PyFloat_AS_DOUBLE(value), depth);
    else
        return write_converted(library.simplify, value, depth, rounds);
    return 0;
}

static void warn_of_missing(void) {
    const char *format = missing_count == 1 ? "%U is NaN, infinite or NA, and became null"
                                            : "%U and %d more are NaN, infinite or NA, and became null";
    PyObject *warning = as_utf8(PyUnicode_FromFormat(format, first_missing, missing_count - 1));
    host_warn(PyBytes_AS_STRING(warning), PyBytes_GET_SIZE(warning));
}

int write_result(PyObject *result) {
    if (write_value(Py_NewRef(result), 0, 0) < 0)
        return -1;
    json_flush();
    if (missing_count > 0)
        warn_of_missing();
    return 0;
}
