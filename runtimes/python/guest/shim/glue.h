// What the glue.c that tools/link.py writes shares with the shim.
#pragma once

#include <Python.h>

#ifdef __cplusplus
extern "C" {
#endif

// The image's numpy, pandas and scipy modules.
extern struct _inittab extension_modules[];

// These end the item, with the script's line, from code that cannot raise.
// fail_now reports the pending Python exception if there is one.
__attribute__((noreturn)) void fail_now(PyObject *type, const char *format, ...);
__attribute__((noreturn)) void fail_not_built(const char *routine);

// Picks the first of a landing pad's types that catches the exception in flight.
int unwind_match(const int *types, int count);

#ifdef __cplusplus
}
#endif

// Unwinding skips the epilogues that would have popped the stack in memory.
__asm__(".globaltype __stack_pointer, i32");

static inline void *stack_top(void) {
    void *top;
    __asm__ volatile("global.get __stack_pointer\nlocal.set %0" : "=r"(top));
    return top;
}

static inline void set_stack_top(void *top) {
    __asm__ volatile("local.get %0\nglobal.set __stack_pointer" : : "r"(top));
}
