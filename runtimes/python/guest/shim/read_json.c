// Builds Python values from JSON.

#define Py_BUILD_CORE
#include "shim.h"

#include <internal/pycore_dict.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>

#include "json_scan.h"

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

// The script's constants are interned, and a dict finds the very same object fastest.
static PyObject *new_key(JsonString string) {
    PyObject *key = new_string(string);
    PyObject *interned = _Py_hashtable_get(_PyRuntime.cached_objects.interned_strings, key);
    if (interned == NULL)
        interned = PyDict_GetItem(PyInterpreterState_Get()->cached_objects.interned_strings, key);
    if (interned != NULL)
        Py_SETREF(key, Py_NewRef(interned));
    return key;
}

// Steps over the next key if it is written just as this one reads.
JSON_INLINE bool skip_key(Reader *r, PyObject *key) {
    if (!PyUnicode_IS_COMPACT_ASCII(key))
        return false;
    const uint8_t *text = (const uint8_t *)((PyASCIIObject *)key + 1), *end = text + PyUnicode_GET_LENGTH(key);
    JsonCursor at = r->at + 1;
    for (; text < end; text++, at++)
        if (*at != *text || *at == '"' || *at == '\\')
            return false;
    if (*at != '"')
        return false;
    r->at = at + 1;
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
        Py_XSETREF(*cached, new_key(string));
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

// model is the value in the same place of the previous record, or None. Records
// mostly have their model's keys, which then need no reading or hashing.
static PyObject *read_value(Reader *r, PyObject *model);

// Steps over an opening bracket or a comma, and says whether a member follows.
JSON_INLINE bool has_member(Reader *r, uint8_t closing) {
    JsonCursor at = json_skip_space(r->at);
    if (*at != closing)
        at = json_skip_space(at + 1);
    r->at = at + (*at == closing);
    return *at != closing;
}

static __attribute__((noinline)) PyObject *read_array(Reader *r, PyObject *model) {
    size_t first = r->next_member - r->members;
    model = PyList_Check(model) && PyList_GET_SIZE(model) > 0 ? PyList_GET_ITEM(model, 0) : Py_None;
    while (has_member(r, ']')) {
        model = *r->at <= '9' && *r->at != '"' ? read_number(r) : read_value(r, model);
        push(r, model);
    }
    size_t count = r->next_member - r->members - first;
    r->next_member -= count;
    PyObject *list = must(PyList_New(count));
    memcpy(((PyListObject *)list)->ob_item, r->next_member, count * sizeof(PyObject *));
    if (r->read_only)
        Py_SET_TYPE(list, (PyTypeObject *)Py_NewRef(library.ReadOnlyList));
    return list;
}

// Both of these take the references in pairs, which has each key and then its value.
static PyObject *new_dict(PyObject **pairs, size_t count) {
    PyObject *dict = must(_PyDict_FromItems(pairs, 2, pairs + 1, 2, count));
    for (size_t i = 0; i < 2 * count; i++)
        Py_DECREF(pairs[i]);
    return dict;
}

JSON_INLINE PyObject *new_dict_like(PyDictObject *model, PyObject **pairs) {
    size_t size = _PyDict_KeysSize(model->ma_keys);
    PyDictObject *dict = (PyDictObject *)must(PyDict_New());
    dict->ma_keys = memcpy(must(PyMem_Malloc(size)), model->ma_keys, size);
    dict->ma_used = model->ma_used;
    bool holds_containers = false;
    for (Py_ssize_t i = 0; i < dict->ma_used; i++) {
        PyObject *value = DK_UNICODE_ENTRIES(dict->ma_keys)[i].me_value = pairs[2 * i + 1];
        holds_containers |= PyType_IS_GC(Py_TYPE(value));
    }
    if (holds_containers)
        PyObject_GC_Track(dict);
    return (PyObject *)dict;
}

static __attribute__((noinline)) PyObject *read_object(Reader *r, PyObject *model) {
    size_t first = r->next_member - r->members;
    size_t expected = PyDict_Check(model) ? PyDict_GET_SIZE(model) : 0, matched = 0, count = 0;
    PyDictUnicodeEntry *entries = expected > 0 ? DK_UNICODE_ENTRIES(((PyDictObject *)model)->ma_keys) : NULL;
    for (; has_member(r, '}'); count++) {
        bool matches = count < expected && skip_key(r, entries[count].me_key);
        matched += matches;
        push(r, matches ? Py_NewRef(entries[count].me_key) : read_key(r));
        r->at = json_skip_space(json_skip_space(r->at) + 1);
        push(r, read_value(r, count < expected ? entries[count].me_value : Py_None));
    }
    PyObject **pairs = r->next_member = r->members + first;
    bool is_like_model = count > 0 && matched == count && count == expected;
    PyObject *dict = is_like_model ? new_dict_like((PyDictObject *)model, pairs) : new_dict(pairs, count);
    if (r->read_only) {
        // The subclasses add no fields, but their instances are expected to be tracked.
        Py_SET_TYPE(dict, (PyTypeObject *)Py_NewRef(library.ReadOnlyDict));
        if (!PyObject_GC_IsTracked(dict))
            PyObject_GC_Track(dict);
    }
    return dict;
}

static PyObject *read_value(Reader *r, PyObject *model) {
    JsonString string;
    switch (*r->at) {
    case '"':
        r->at = json_scan_string(r->at, &string);
        return new_string(string);
    case '[':
        return read_array(r, model);
    case '{':
        return read_object(r, model);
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
    PyObject *value = read_value(&r, Py_None);
    if (r.members != r.first_members)
        free(r.members);
    return value;
}
