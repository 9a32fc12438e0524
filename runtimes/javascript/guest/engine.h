// What the patched engine needs of the shim. It includes this file once its own types are declared.
#pragma once

typedef enum { CALL_GOES_ON, CALL_RETURNED, CALL_SUSPENDED } CallState;

// One JavaScript call. run_opcode reads and writes pc, sp, state and result.
typedef struct {
    JSValue this_obj, new_target, result;
    JSStackFrame *sf;
    JSFunctionBytecode *b;
    JSValue *argv, *sp;
    const uint8_t *pc;
    int argc;
    CallState state;
    JSVarRef **var_refs;
} Call;

// Runs the opcode at call->pc, or if throwing, unwinds for the pending exception.
static no_inline void run_opcode(Call *call, bool throwing);

// Gives a function its steps. depths has the operand stack's depth at each opcode.
static void translate(JSFunctionBytecode *function, const uint16_t *depths);

// Calls the function by which an array is sorted.
static JSValue call_comparator(JSValue function, JSValue pair[2]);

// Notes where a script throws what is not an Error.
static void note_throw(void);

// Gives an Array whose elements lie in one block, or NULL.
static force_inline JSObject *as_fast_array(JSValue value) {
    JSObject *object = JS_VALUE_GET_OBJ(value);
    return JS_IsObject(value) && object->class_id == JS_CLASS_ARRAY && object->fast_array ? object : NULL;
}

// The short cuts in built-in functions. One that does not apply has changed nothing,
// and gives false, 0 or NOT_COMMON, which no property or result has as its value.
#define NOT_COMMON JS_UNINITIALIZED

// builtins/strings.c
static bool same_string(const JSString *a, const JSString *b);
static force_inline JSValue new_short_string(const uint8_t *latin1, uint32_t size);
static JSValue change_ascii_case(const JSString *string, bool to_lower);

// builtins/numbers.c
static int print_short_decimal(char *into, double number);
static bool read_short_decimal(const char *text, double *number);

// builtins/records.c
static void note_new_shape(JSShape *shape);
static bool list_record_keys(JSObject *object, JSPropertyEnum **keys, uint32_t *count);
static JSValue list_record(JSValue value, JSIteratorKindEnum kind);
static bool spread_record(JSValue target, JSObject *source, JSObject *excluded);

// builtins/regexps.c
static JSValue plain_regexp_flags(JSValue regexp);
static JSValue test_plain_regexp(JSValue regexp, JSValue text);
static JSValue match_plain_regexp(JSValue regexp, JSValue text);
static JSValue replace_plain_regexp(JSValue regexp, JSValue text, JSString *replacement);
static JSValue split_by_plain_regexp(JSValue regexp, JSValue text);

// builtins/json.c
static JSValue parse_common_json(const char *text, size_t size);
static JSValue stringify_common_json(JSValue value);
