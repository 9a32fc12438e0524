// _petri_host, through which ../lib/_petri reaches the host.

#include "shim.h"

HOST_IMPORT("need_profile") _Noreturn void host_need_profile(const char *name, size_t size);

PyObject *take_reply(int32_t size) {
    PyObject *reply = must(PyBytes_FromStringAndSize(NULL, abs(size)));
    host_read_reply(PyBytes_AS_STRING(reply));
    return reply;
}

static PyObject *fail(PyObject *, PyObject *args) {
    int failure, line;
    const char *message, *stack;
    Py_ssize_t message_size, stack_size;
    if (!PyArg_ParseTuple(args, "iy#y#i", &failure, &message, &message_size, &stack, &stack_size, &line))
        return NULL;
    host_fail(failure, message, message_size, stack, stack_size, line);
}

static PyObject *warn(PyObject *, PyObject *args) {
    const char *text;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "y#", &text, &size))
        return NULL;
    host_warn(text, size);
    Py_RETURN_NONE;
}

static PyObject *fetch(PyObject *, PyObject *args) {
    const char *head, *body;
    Py_ssize_t head_size, body_size;
    if (!PyArg_ParseTuple(args, "s#y#", &head, &head_size, &body, &body_size))
        return NULL;
    int32_t size = host_fetch(head, head_size, body, body_size);
    return Py_BuildValue("ON", size >= 0 ? Py_True : Py_False, take_reply(size));
}

static PyObject *need_profile(PyObject *, PyObject *args) {
    const char *name;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "s#", &name, &size))
        return NULL;
    host_need_profile(name, size);
}

// ../lib/_petri_host.pyi describes these.
static PyMethodDef functions[] = {
    {"call_helper", call_helper, METH_VARARGS},
    {"fail", fail, METH_VARARGS},
    {"fetch", fetch, METH_VARARGS},
    {"need_profile", need_profile, METH_VARARGS},
    {"seal", seal, METH_VARARGS},
    {"warn", warn, METH_VARARGS},
    {0},
};

PyObject *init_host_module(void) {
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_petri_host", .m_methods = functions};
    return PyModuleDef_Init(&module);
}
