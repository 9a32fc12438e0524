// The form in which a function runs. Choosing the code for an opcode costs more
// under wazero than most opcodes do, so translate.c joins a few into each step:
//
//     up to two loads of a variable or constant | one operation | what takes its result
//
// `total = price * 2` is four opcodes or more, and one step. The operand stack's
// depth is known at each opcode, so its slots are addressed as variables are.
// A step covers only the common case. Otherwise the engine runs the opcodes.
#pragma once

typedef enum {
    // x is the first operand, and y the second.
    STEP_COPY,
    STEP_CONSTANT,
    STEP_GET_FIELD,
    STEP_GET_METHOD,
    STEP_GET_ELEMENT,
    STEP_GET_CAPTURED, // x is the variable's index
    STEP_GET_GLOBAL,
    STEP_CALL,        // x is the function, and y the number of arguments above it
    STEP_CALL_METHOD, // and the receiver is below it
    STEP_SLOW,        // no common case
    STEP_GET_LENGTH,
    STEP_PUT_FIELD,
    STEP_PUT_ELEMENT,
    STEP_DEFINE_FIELD,
    STEP_KEY,
    STEP_TO_OBJECT,
    STEP_CLEAR, // x to y are lexical variables that come into scope
    STEP_ITERATE,
    STEP_NOT,
    STEP_THIS,
    STEP_GET_ARGUMENT, // x is the index of one that has no slot
    STEP_OBJECT,
    STEP_ARRAY, // x is the first of y elements
    STEP_JUMP,

    // Operators on x and y.
    STEP_ADD,
    STEP_SUBTRACT,
    STEP_MULTIPLY,
    STEP_DIVIDE,
    STEP_REMAINDER,
    STEP_LESS,
    STEP_AT_MOST,
    STEP_GREATER,
    STEP_AT_LEAST,
    STEP_SAME,
    STEP_NOT_SAME,
    STEP_EQUAL,
    STEP_NOT_EQUAL,
    STEP_AND,
    STEP_OR,
    STEP_XOR,
    STEP_SHIFT_LEFT,
    STEP_SHIFT_RIGHT,
    STEP_SHIFT_UNSIGNED,
} StepKind;

typedef enum {
    TO_STACK,
    TO_VARIABLE,
    TO_CHECKED_VARIABLE, // which must have been initialised
    TO_BRANCH,           // to the step `to` if the result is true, or else to `next`
    TO_CALLER,
    TO_NOWHERE,
    TO_CAPTURED,
    TO_CHECKED_CAPTURED,
} Destination;

// An offset in the call's slots, which hold its arguments, variables and operand stack.
typedef uint32_t Operand;
// In place of an offset, y can name the step's constant.
enum { CONSTANT = 1 };

typedef struct Step {
    JSValue constant;
    // The first opcode.
    const uint8_t *origin;
    const struct Step *next;
    // The destination's slot, the index of its captured variable, or its step.
    uintptr_t to;
    Operand x, y;
    JSAtom name;
    // The slot where the operation's opcode would leave the result.
    Operand top;
    // The values on the operand stack at origin.
    uint16_t depth;
    // The bytes from origin to the operation, and to its end.
    uint8_t loads_size, size;
    // Says that opcodes for the destination come after those.
    bool more_follows;
    // A load is only lent, where an operand on the stack is used up.
    bool x_is_lent, y_is_lent;
    uint8_t destination;
    // Read first and placed last, so that wazero checks a step's bounds once.
    uint8_t kind;
} Step;

// The arguments of a generator or async function lie apart from its slots.
static inline int arguments_in_slots(const JSFunctionBytecode *function) {
    return function->func_kind == JS_FUNC_NORMAL ? function->arg_count : 0;
}

// Finds the step that begins at pc.
static const Step *step_at(const JSFunctionBytecode *function, const uint8_t *pc) {
    const Step *step = function->steps;
    for (int count = function->step_count; count > 1; count -= count / 2)
        if (step[count / 2].origin <= pc)
            step += count / 2;
    return step;
}
