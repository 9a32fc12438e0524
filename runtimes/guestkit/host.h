// The calls that an interpreter's shim can make to the host. Their other half
// is sandbox.GuestCalls.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define GUEST_EXPORT(name) __attribute__((export_name(name)))
#define HOST_IMPORT(name) __attribute__((import_module("petri"), import_name(name)))

// Writes the item's data, a NUL, its context and a NUL.
HOST_IMPORT("read_input") void host_read_input(void *into);

// Appends to the item's result.
HOST_IMPORT("output") void host_output(const void *json, size_t size);
HOST_IMPORT("log") void host_log(const void *text, size_t size);
HOST_IMPORT("warn") void host_warn(const void *text, size_t size);

typedef enum { FAIL_SCRIPT, FAIL_COMPILE, FAIL_OUTPUT, FAIL_MEMORY } Failure;

// Ends the item. A line of 0 is unknown.
HOST_IMPORT("fail")
_Noreturn void host_fail(Failure failure, const void *message, size_t message_size, const void *stack,
                         size_t stack_size, int line);

// Both are exact, and several times faster than libc is under wazero.
enum { NUMBER_TEXT_SIZE = 32 };
HOST_IMPORT("format_number") size_t host_format_number(double finite, void *into);
HOST_IMPORT("parse_number") double host_parse_number(const void *text, size_t size);

// These return the size of a reply to take with host_read_reply. A negative size
// is that of an error's text.
HOST_IMPORT("helper") int32_t host_helper(uint32_t id, const void *args, size_t size);
// The head is {method, url, headers: [[name, value]]}. The reply is a line of
// {status, url, headers} and then the body.
HOST_IMPORT("fetch") int32_t host_fetch(const void *head, size_t head_size, const void *body, size_t body_size);
HOST_IMPORT("read_reply") void host_read_reply(void *into);

// The tags of the values that helpers take and give; see helpers.Tag.
typedef enum {
    TAG_NULL,
    TAG_BOOLEAN,
    TAG_NUMBER,
    TAG_STRING,
    TAG_NUMBERS,
    TAG_LIST,
    TAG_OBJECT,
    TAG_OTHER,
    TAG_INTEGERS,
    TAG_INTEGER
} HelperTag;
