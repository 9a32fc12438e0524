// Builds Python values from JSON.

#include "json_scan.h"
#include "shim.h"

// CPython's own, for dict displays: it allocates the table once.
PyObject *_PyDict_FromItems(PyObject *const *keys, Py_ssize_t keys_step, PyObject *const *values,
                            Py_ssize_t values_step, Py_ssize_t count);

enum { KEY_CACHE_SIZE = 128, FIRST_MEMBERS = 256 };

typedef struct {
    JsonCursor at;
    bool read_only;
    // The members of the containers that are still open, so that each is made at its final size.
    PyObject **members, **members_end, **next_member;
    // Keys repeat, and one object for each saves memory and hashing.
    PyObject *keys[KEY_CACHE_SIZE];
    PyObject *first_members[FIRST_MEMBERS];
} Reader;

static __attribute__((noinline)) void grow_members(Reader *r) {
    size_t count = r->next_member - r->members;
    bool first = r->members == r->first_members;
    PyObject **larger = (PyObject **)must(realloc(first ? NULL : r->members, 2 * count * sizeof *larger));
    if (first)
        memcpy(larger, r->members, count * sizeof *larger);
    r->members = larger;
    r->next_member = larger + count;
    r->members_end = larger + 2 * count;
}

JSON_INLINE void push(Reader *r, PyObject *member) {
    if (__builtin_expect(r->next_member == r->members_end, 0))
        grow_members(r);
    *r->next_member++ = member;
}

static PyObject *new_string(JsonString string) {
    if (string.plain && string.size == 1)
        return PyUnicode_FromOrdinal(string.start[0]);
    if (string.plain) {
        PyObject *text = must(PyUnicode_New(string.size, 0x7f));
        memcpy(PyUnicode_1BYTE_DATA(text), string.start, string.size);
        return text;
    }
    uint8_t *utf8 = (uint8_t *)must(PyMem_Malloc(string.size));
    PyObject *text = must(PyUnicode_DecodeUTF8((char *)utf8, json_unescape(string, utf8), "replace"));
    PyMem_Free(utf8);
    return text;
}

JSON_INLINE bool spells(PyObject *ascii, JsonString string) {
    if ((uint32_t)PyUnicode_GET_LENGTH(ascii) != string.size)
        return false;
    const uint8_t *text = (const uint8_t *)((PyASCIIObject *)ascii + 1);
    for (uint32_t i = 0; i < string.size; i++)
        if (text[i] != string.start[i])
            return false;
    return true;
}

JSON_INLINE PyObject *read_key(Reader *r) {
    JsonString string;
    r->at = json_scan_string(r->at, &string);
    if (!string.plain || string.size == 0)
        return new_string(string);
    uint32_t hash =
        string.size * 29 + string.start[0] * 7 + string.start[string.size / 2] * 3 + string.start[string.size - 1];
    PyObject **cached = &r->keys[hash % KEY_CACHE_SIZE];
    if (*cached == NULL || !spells(*cached, string))
        Py_XSETREF(*cached, new_string(string));
    return Py_NewRef(*cached);
}

static PyObject *new_long_integer(JsonCursor start, JsonCursor end) {
    PyObject *digits = must(PyUnicode_FromStringAndSize((const char *)start, end - start));
    PyObject *integer = must(PyLong_FromUnicodeObject(digits, 10));
    Py_DECREF(digits);
    return integer;
}

JSON_INLINE PyObject *read_number(Reader *r) {
    JsonNumber number;
    JsonCursor start = r->at;
    r->at = json_scan_number(start, &number);
    if (number.kind == JSON_INTEGER)
        return must(PyLong_FromLongLong(number.integer));
    return number.kind == JSON_DOUBLE ? must(PyFloat_FromDouble(number.real)) : new_long_integer(start, r->at);
}

static PyObject *read_value(Reader *r);

// Steps over an opening bracket or a comma, and says whether a member follows.
JSON_INLINE bool has_member(Reader *r, uint8_t closing) {
    JsonCursor at = json_skip_space(r->at);
    if (*at != closing)
        at = json_skip_space(at + 1);
    r->at = at + (*at == closing);
    return *at != closing;
}

static PyObject *read_array(Reader *r) {
    size_t first = r->next_member - r->members;
    while (has_member(r, ']'))
        push(r, *r->at <= '9' && *r->at != '"' ? read_number(r) : read_value(r));
    size_t count = r->next_member - r->members - first;
    r->next_member -= count;
    PyObject *list = must(PyList_New(count));
    memcpy(((PyListObject *)list)->ob_item, r->next_member, count * sizeof(PyObject *));
    if (r->read_only)
        Py_SET_TYPE(list, (PyTypeObject *)Py_NewRef(library.ReadOnlyList));
    return list;
}

static PyObject *read_object(Reader *r) {
    size_t first = r->next_member - r->members;
    while (has_member(r, '}')) {
        push(r, read_key(r));
        r->at = json_skip_space(json_skip_space(r->at) + 1);
        push(r, read_value(r));
    }
    PyObject **pairs = r->members + first;
    PyObject *dict = must(_PyDict_FromItems(pairs, 2, pairs + 1, 2, (r->next_member - pairs) / 2));
    while (r->next_member > pairs)
        Py_DECREF(*--r->next_member);
    if (r->read_only) {
        // The subclasses add no fields, but their instances are expected to be tracked.
        Py_SET_TYPE(dict, (PyTypeObject *)Py_NewRef(library.ReadOnlyDict));
        if (!PyObject_GC_IsTracked(dict))
            PyObject_GC_Track(dict);
    }
    return dict;
}

static PyObject *read_value(Reader *r) {
    JsonString string;
    switch (*r->at) {
    case '"':
        r->at = json_scan_string(r->at, &string);
        return new_string(string);
    case '[':
        return read_array(r);
    case '{':
        return read_object(r);
    case 't':
        r->at += strlen("true");
        return Py_True;
    case 'f':
        r->at += strlen("false");
        return Py_False;
    case 'n':
        r->at += strlen("null");
        return Py_None;
    default:
        return read_number(r);
    }
}

// The cached keys are not released, since the values hold nearly all of them too.
PyObject *read_json(const void *text, bool read_only) {
    Reader r;
    r.at = json_skip_space(text);
    r.read_only = read_only;
    r.members = r.next_member = r.first_members;
    r.members_end = r.members + FIRST_MEMBERS;
    memset(r.keys, 0, sizeof r.keys);
    PyObject *value = read_value(&r);
    if (r.members != r.first_members)
        free(r.members);
    return value;
}
