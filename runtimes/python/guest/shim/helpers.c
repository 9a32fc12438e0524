// Encodes the arguments of the host's helpers and decodes their results. The
// format is described at helpers.Tag.

#include <math.h>

#include "shim.h"

// No helper looks deeper into its arguments.
enum { MOST_DEPTH = 5 };

typedef union {
    struct {
        uint32_t tag, count;
    };
    double number;
} Word;

typedef struct {
    Word *words;
    size_t count, capacity;
} Encoder;

// Appends a header, and returns room for the payload.
static Word *put(Encoder *e, HelperTag tag, size_t count, size_t payload_words) {
    if (e->count + 1 + payload_words > e->capacity) {
        e->capacity = 2 * e->count + payload_words + 16;
        e->words = (Word *)must(PyMem_Realloc(e->words, e->capacity * sizeof(Word)));
    }
    Word *header = e->words + e->count;
    *header = (Word){.tag = tag, .count = count};
    e->count += 1 + payload_words;
    return header + 1;
}

static size_t words_for(size_t bytes) { return (bytes + sizeof(Word) - 1) / sizeof(Word); }

static bool is_number(PyObject *value) { return PyLong_Check(value) ? !PyBool_Check(value) : PyFloat_Check(value); }

static double as_double(PyObject *number) {
    if (!PyLong_Check(number))
        return PyFloat_AS_DOUBLE(number);
    double value = PyLong_AsDouble(number);
    if (value == -1 && PyErr_Occurred()) {
        PyErr_Clear();
        return _PyLong_Sign(number) * INFINITY;
    }
    return value;
}

static void encode_text(Encoder *e, PyObject *text) {
    PyObject *utf8 = must(PyUnicode_AsEncodedString(text, NULL, "replace"));
    size_t size = PyBytes_GET_SIZE(utf8);
    memcpy(put(e, TAG_STRING, size, words_for(size)), PyBytes_AS_STRING(utf8), size);
    Py_DECREF(utf8);
}

static void encode(Encoder *e, PyObject *value, int depth);

static void encode_members(Encoder *e, HelperTag tag, PyObject *tuple, int depth) {
    put(e, tag, PyTuple_GET_SIZE(tuple), 0);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(tuple); i++) {
        PyObject *member = PyTuple_GET_ITEM(tuple, i);
        if (tag == TAG_OBJECT) {
            PyObject *key = PyTuple_GET_ITEM(member, 0);
            encode_text(e, PyUnicode_Check(key) ? key : Py_GetConstantBorrowed(Py_CONSTANT_EMPTY_STR));
            member = PyTuple_GET_ITEM(member, 1);
        }
        encode(e, member, depth + 1);
    }
}

static void encode_sequence(Encoder *e, PyObject *sequence, int depth) {
    PyObject **members = PySequence_Fast_ITEMS(sequence);
    Py_ssize_t count = Py_SIZE(sequence), done = 0;
    size_t start = e->count;
    for (Word *numbers = put(e, TAG_NUMBERS, count, count); done < count && is_number(members[done]); done++)
        numbers[done].number = as_double(members[done]);
    if (done == count)
        return;
    e->count = start;
    // A copy, since simplify can run the script's code.
    PyObject *copy = must(PyList_Check(sequence) ? PyList_AsTuple(sequence) : Py_NewRef(sequence));
    encode_members(e, TAG_LIST, copy, depth);
    Py_DECREF(copy);
}

static void encode_dict(Encoder *e, PyObject *dict, int depth) {
    PyObject *items = must(PyDict_Items(dict));
    Py_SETREF(items, must(PyList_AsTuple(items)));
    encode_members(e, TAG_OBJECT, items, depth);
    Py_DECREF(items);
}

static void encode_simplified(Encoder *e, PyObject *value, int depth) {
    PyObject *simpler = PyObject_CallOneArg(library.simplify, value);
    if (simpler == NULL) {
        PyErr_Clear();
        put(e, TAG_OTHER, 0, 0);
        return;
    }
    bool is_container = PyList_Check(simpler) || PyDict_Check(simpler);
    encode(e, simpler == library.NAN_value ? Py_None : simpler, is_container ? depth : depth + 1);
    Py_DECREF(simpler);
}

static void encode(Encoder *e, PyObject *value, int depth) {
    if (value == Py_None)
        put(e, TAG_NULL, 0, 0);
    else if (PyBool_Check(value))
        put(e, TAG_BOOLEAN, value == Py_True, 0);
    else if (is_number(value))
        put(e, TAG_NUMBER, 0, 1)->number = as_double(value);
    else if (PyUnicode_Check(value))
        encode_text(e, value);
    else if (depth > MOST_DEPTH)
        put(e, TAG_OTHER, 0, 0);
    else if (PyList_Check(value) || PyTuple_Check(value))
        encode_sequence(e, value, depth);
    else if (PyDict_Check(value))
        encode_dict(e, value, depth);
    else
        encode_simplified(e, value, depth);
}

static PyObject *decode_number(const Word **at, bool whole) {
    double number = (*at)->number;
    ++*at;
    return must(whole ? PyLong_FromLongLong(number) : PyFloat_FromDouble(number));
}

static PyObject *decode(const Word **at) {
    Word header = *(*at)++;
    PyObject *value;
    switch (header.tag) {
    case TAG_BOOLEAN:
        return PyBool_FromLong(header.count);
    case TAG_NUMBER:
    case TAG_INTEGER:
        return decode_number(at, header.tag == TAG_INTEGER);
    case TAG_STRING:
        value = must(PyUnicode_DecodeUTF8((const char *)*at, header.count, "replace"));
        *at += words_for(header.count);
        return value;
    case TAG_NUMBERS:
    case TAG_INTEGERS:
    case TAG_LIST:
        value = must(PyList_New(header.count));
        for (uint32_t i = 0; i < header.count; i++)
            PyList_SET_ITEM(value, i,
                            header.tag == TAG_LIST ? decode(at) : decode_number(at, header.tag == TAG_INTEGERS));
        return value;
    case TAG_OBJECT:
        value = must(PyDict_New());
        for (uint32_t i = 0; i < header.count; i++) {
            PyObject *key = decode(at), *member = decode(at);
            PyDict_SetItem(value, key, member);
            Py_DECREF(key);
            Py_DECREF(member);
        }
        return value;
    default:
        return Py_None;
    }
}

PyObject *call_helper(PyObject *, PyObject *args) {
    int id;
    PyObject *arguments;
    if (!PyArg_ParseTuple(args, "iO!", &id, &PyTuple_Type, &arguments))
        return NULL;
    Encoder e = {0};
    encode_members(&e, TAG_LIST, arguments, 0);
    int32_t size = host_helper(id, e.words, e.count * sizeof(Word));
    PyMem_Free(e.words);
    PyObject *reply = take_reply(size);
    const Word *at = (const Word *)PyBytes_AS_STRING(reply);
    PyObject *result = size < 0 ? PyErr_Format(PyExc_ValueError, "%s", PyBytes_AS_STRING(reply)) : decode(&at);
    Py_DECREF(reply);
    return result;
}
