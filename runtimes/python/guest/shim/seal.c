// Readies the interpreter for a snapshot. The host copies back each page that
// an item writes, so the aim is for items to write few.

#define Py_BUILD_CORE
#include "shim.h"

#include <internal/pycore_interp.h>
#include <wasi/api.h>

PyObject *script_code;

// Python's generator and numpy's are both the Mersenne Twister.
enum { TWISTER_WORDS = 624 };

typedef struct {
    PyObject_HEAD int position;
    uint32_t words[TWISTER_WORDS];
} PythonRandom;

typedef struct {
    uint32_t words[TWISTER_WORDS];
    int position;
} NumpyRandom;

static PythonRandom *python_random;
static NumpyRandom *numpy_random;

static void refill(uint32_t *words, int *position) {
    if (__wasi_random_get((uint8_t *)words, TWISTER_WORDS * sizeof *words) != 0)
        abort();
    *position = TWISTER_WORDS;
}

void reseed(void) {
    if (python_random != NULL)
        refill(python_random->words, &python_random->position);
    if (numpy_random != NULL)
        refill(numpy_random->words, &numpy_random->position);
}

// Immortal objects have no reference count to write to. pending is a list.
static int immortalize(PyObject *object, void *pending) {
    if (object == NULL || _Py_IsImmortal(object))
        return 0;
    object->ob_refcnt = _Py_IMMORTAL_REFCNT;
    return PyObject_IS_GC(object) || PyCode_Check(object) ? PyList_Append(pending, object) : 0;
}

static void immortalize_members(PyObject *object, PyObject *pending) {
    if (PyCode_Check(object)) {
        PyCodeObject *code = (PyCodeObject *)object;
        PyObject *members[] = {code->co_consts, code->co_names, code->co_name, code->co_qualname,
                               code->co_localsplusnames};
        for (size_t i = 0; i < Py_ARRAY_LENGTH(members); i++)
            immortalize(members[i], pending);
        return;
    }
    Py_TYPE(object)->tp_traverse(object, immortalize, pending);
    PyObject *key; // traversal skips keys that are strings
    for (Py_ssize_t position = 0; PyDict_Check(object) && PyDict_Next(object, &position, &key, NULL);)
        immortalize(key, pending);
}

// Earlier snapshots' objects are frozen, so this visits only the new ones.
static int immortalize_all(void) {
    PyGC_Collect();
    PyObject *gc = PyImport_ImportModule("gc");
    PyObject *objects = gc == NULL ? NULL : PyObject_CallMethod(gc, "get_objects", NULL);
    if (objects == NULL)
        return -1;
    PyObject *pending = must(PyList_New(0));
    immortalize(script_code, pending);
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(objects); i++)
        immortalize(PyList_GET_ITEM(objects, i), pending);
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(pending); i++)
        immortalize_members(PyList_GET_ITEM(pending, i), pending);
    Py_DECREF(pending);
    Py_DECREF(objects);
    return PyObject_CallMethod(gc, "freeze", NULL) == NULL ? -1 : 0;
}

// Fills the holes in the allocator's pools, which are all over the heap, so that
// an item's objects come to lie together on fresh pages.
static void fill_pools(void) {
    poolp *used = PyInterpreterState_Get()->obmalloc->pools.used;
    for (size_t class = 0; class < NB_SMALL_SIZE_CLASSES; class ++)
        while (used[2 * class] != used[2 * class]->nextpool)
            must(PyObject_Malloc(INDEX2SIZE(class)));
}

PyObject *seal(PyObject *, PyObject *args) {
    PyObject *code, *random, *capsule;
    if (!PyArg_ParseTuple(args, "OOO", &code, &random, &capsule))
        return NULL;
    script_code = Py_NewRef(code);
    python_random = random == Py_None ? NULL : (PythonRandom *)random;
    // The capsule holds a bitgen_t, which starts with a pointer to the state.
    NumpyRandom **generator = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, "BitGenerator");
    numpy_random = generator == NULL ? NULL : *generator;
    if (PyErr_Occurred() || immortalize_all() < 0)
        return NULL;
    fill_pools();
    return Py_None;
}
