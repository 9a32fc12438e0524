// The run-time half of tools/unwind.py: longjmp and C++ exceptions. A throw
// here only records what is thrown, sets __THREW__ and returns.

#include <cstdint>
#include <cstdlib>
#include <exception>
#include <typeinfo>

#include "glue.h"

namespace {

// libc++abi's private base of every type_info.
struct CatchableType : std::type_info {
    virtual void unused1() const = 0;
    virtual void unused2() const = 0;
    virtual bool can_catch(const std::type_info *thrown, void *&object) const = 0;
};

bool catches(const std::type_info *handler, const std::type_info *thrown, void *&object) {
    return static_cast<const CatchableType *>(handler)->can_catch(thrown, object);
}

// The header in front of each thrown object.
struct alignas(16) Exception {
    const std::type_info *type;
    void *(*destroy)(void *);
    void *as_caught;
    int references;

    static Exception *of(void *object) { return static_cast<Exception *>(object) - 1; }
    void *object() { return this + 1; }
};

struct Handler {
    Exception *exception;
    Handler *outer;
};

struct JumpTarget {
    void *invocation;
    uint32_t label;
};

Exception *in_flight;
Handler *handlers;
int second_result;

} // namespace

extern "C" {

uintptr_t __THREW__;
int __threwValue;

int getTempRet0() { return second_result; }
void setTempRet0(int value) { second_result = value; }

void __wasm_setjmp(JumpTarget *target, uint32_t label, void *invocation) { *target = {invocation, label}; }

uint32_t __wasm_setjmp_test(JumpTarget *target, void *invocation) {
    return target->invocation == invocation ? target->label : 0;
}

void emscripten_longjmp(uintptr_t target, int value) {
    __THREW__ = target;
    __threwValue = value == 0 ? 1 : value;
}

void *__cxa_allocate_exception(size_t size) noexcept {
    auto *exception = static_cast<Exception *>(::operator new(sizeof(Exception) + size));
    *exception = {};
    return exception->object();
}

void __cxa_free_exception(void *object) noexcept { ::operator delete(Exception::of(object)); }

void __cxa_increment_exception_refcount(void *object) noexcept {
    if (object != nullptr) {
        Exception::of(object)->references++;
    }
}

void __cxa_decrement_exception_refcount(void *object) noexcept {
    if (object == nullptr || --Exception::of(object)->references > 0) {
        return;
    }
    if (Exception::of(object)->destroy != nullptr) {
        Exception::of(object)->destroy(object);
    }
    __cxa_free_exception(object);
}

void __resumeException(void *object) {
    in_flight = Exception::of(object);
    __THREW__ = 1;
}

// A throw holds a reference, which passes to the handler that catches it.
static void throw_object(void *object) {
    __cxa_increment_exception_refcount(object);
    __resumeException(object);
}

void unwind_throw(void *object, const std::type_info *type, void *(*destroy)(void *)) {
    *Exception::of(object) = {type, destroy, object, 0};
    throw_object(object);
}

void unwind_rethrow() { throw_object(handlers->exception->object()); }
void unwind_throw_pointer(void **pointer) { throw_object(*pointer); }

int unwind_match(const int *types, int count) {
    in_flight->as_caught = in_flight->object();
    second_result = 0;
    for (int i = 0; i < count && types[i] != 0 && second_result == 0; i++) {
        void *adjusted = in_flight->object();
        if (catches(reinterpret_cast<const std::type_info *>(types[i]), in_flight->type, adjusted)) {
            in_flight->as_caught = adjusted;
            second_result = types[i];
        }
    }
    return reinterpret_cast<int>(in_flight->object());
}

int llvm_eh_typeid_for(int type) { return type; }
void *__cxa_get_exception_ptr(void *object) noexcept { return Exception::of(object)->as_caught; }

void *__cxa_begin_catch(void *object) noexcept {
    handlers = new Handler{Exception::of(object), handlers};
    return __cxa_get_exception_ptr(object);
}

void __cxa_end_catch() {
    Handler ended = *handlers;
    delete handlers;
    handlers = ended.outer;
    __cxa_decrement_exception_refcount(ended.exception->object());
}

void *__cxa_current_primary_exception() noexcept {
    void *object = handlers == nullptr ? nullptr : handlers->exception->object();
    __cxa_increment_exception_refcount(object);
    return object;
}

unsigned __cxa_uncaught_exceptions() noexcept { return 0; }

// Code that was not compiled for unwinding ends the item when it tries to.

void __cxa_throw(void *object, const std::type_info *type, void *(*)(void *)) {
    if (catches(&typeid(std::exception), type, object)) {
        fail_now(PyExc_RuntimeError, "%s", static_cast<std::exception *>(object)->what());
    }
    fail_now(PyExc_RuntimeError, "C++ exception of type %s", type->name());
}

void __cxa_rethrow_primary_exception(void *object) { __cxa_throw(object, Exception::of(object)->type, nullptr); }

int setjmp(long *) { return 0; }
void longjmp(long *, int) { fail_now(PyExc_RuntimeError, "a compiled routine gave up"); }

// The instance is thrown away before any thread ends.
int __cxa_thread_atexit(void (*)(void *), void *, void *) { return 0; }
}
