// The common cases of the common opcodes. The patched engine includes this file
// before JS_CallInternal, and keeps its own switch, as run_rare_op, for the rest.
//
// wazero allocates registers badly in a function as large as that switch, and
// checks bounds at every new address. So this loop keeps few variables, reads an
// opcode together with its operands, and addresses the stack upwards from one base.
// A case that does not apply goes to `rare` before it has changed anything.

// The state of one JavaScript call.
typedef struct {
    JSValue this_obj, new_target, result;
    JSStackFrame *sf;
    JSFunctionBytecode *b;
    JSVarRef **var_refs;
    JSValue *arg_buf, *argv, *sp;
    const uint8_t *pc;
    int argc;
} Call;

typedef enum { CALL_GOES_ON, CALL_RETURNED, CALL_SUSPENDED } CallState;

// Runs the opcode at call->pc, or if throwing, unwinds for the pending exception.
static no_inline CallState run_rare_op(Call *call, bool throwing);

#include "fast_paths.c"

#define THIRD stack[0]
#define SECOND stack[1]
#define TOP stack[2]
#define ABOVE stack[3]
enum { STACK_BIAS = 3 };

#define OPERAND(type) ((type)(word >> 8))
#define BYTE_AT(position) ((uint8_t)(word >> 8 * (position)))

#define NEXT(size, growth)                                                                                             \
    {                                                                                                                  \
        pc += (size);                                                                                                  \
        stack += (growth);                                                                                             \
        continue;                                                                                                      \
    }
#define PUSH(size, value)                                                                                              \
    {                                                                                                                  \
        ABOVE = (value);                                                                                               \
        NEXT(size, 1)                                                                                                  \
    }
#define REPLACE_TWO(value)                                                                                             \
    {                                                                                                                  \
        SECOND = (value);                                                                                              \
        NEXT(1, -1)                                                                                                    \
    }
// An integer is usually the right side of the arithmetic that follows it.
#define CONSTANT(size, value)                                                                                          \
    {                                                                                                                  \
        ABOVE = JS_MKVAL(JS_TAG_INT, value);                                                                           \
        stack++;                                                                                                       \
        pc += (size);                                                                                                  \
        word >>= 8 * (size);                                                                                           \
        goto arithmetic_if_next;                                                                                       \
    }
#define GET(size, place) PUSH(size, hold(place))
#define PUT(size, place)                                                                                               \
    {                                                                                                                  \
        store(&(place), TOP);                                                                                          \
        NEXT(size, -1)                                                                                                 \
    }
#define SET(size, place)                                                                                               \
    {                                                                                                                  \
        store(&(place), hold(TOP));                                                                                    \
        NEXT(size, 0)                                                                                                  \
    }
#define CAPTURED(index) (*call->var_refs[index]->pvalue)

// A comparison is nearly always followed by a branch, which is taken here too.
#define CONCLUDE(truth, popped)                                                                                        \
    {                                                                                                                  \
        if (likely(BYTE_AT(1) == OP_if_false8)) {                                                                      \
            if (truth)                                                                                                 \
                NEXT(3, -(popped))                                                                                     \
            NEXT(2 + (int8_t)BYTE_AT(2), -(popped))                                                                    \
        }                                                                                                              \
        stack[STACK_BIAS - (popped)] = JS_MKVAL(JS_TAG_BOOL, truth);                                                   \
        NEXT(1, 1 - (popped))                                                                                          \
    }
#define COMPARE(operator, otherwise)                                                                                   \
    {                                                                                                                  \
        JSValue right = TOP, left = SECOND;                                                                            \
        bool truth;                                                                                                    \
        if (likely(JS_VALUE_IS_BOTH_INT(left, right)))                                                                 \
            truth = (int32_t)left operator(int32_t) right;                                                             \
        else if (is_number(left) && is_number(right))                                                                  \
            truth = as_double(left) operator as_double(right);                                                         \
        else                                                                                                           \
            otherwise;                                                                                                 \
        CONCLUDE(truth, 2)                                                                                             \
    }
#define ARITHMETIC(operator, exact)                                                                                    \
    {                                                                                                                  \
        JSValue right = TOP, left = SECOND;                                                                            \
        if (likely(JS_VALUE_IS_BOTH_INT(left, right))) {                                                               \
            int64_t whole = (int64_t)(int32_t)left operator(int32_t) right;                                            \
            if (likely(whole == (int32_t)whole && (exact)))                                                            \
                REPLACE_TWO(JS_MKVAL(JS_TAG_INT, whole))                                                               \
        }                                                                                                              \
        if (is_number(left) && is_number(right))                                                                       \
            REPLACE_TWO(__JS_NewFloat64(NULL, as_double(left) operator as_double(right)))                              \
        goto rare;                                                                                                     \
    }
#define ON_INTEGERS(condition, expression)                                                                             \
    {                                                                                                                  \
        JSValue right = TOP, left = SECOND;                                                                            \
        int32_t a = left, b = right;                                                                                   \
        if (likely(JS_VALUE_IS_BOTH_INT(left, right) && (condition)))                                                  \
            REPLACE_TWO(JS_MKVAL(JS_TAG_INT, expression))                                                              \
        goto rare;                                                                                                     \
    }
#define BRANCH(size, distance, when)                                                                                   \
    {                                                                                                                  \
        JSValue test = TOP;                                                                                            \
        bool truth = likely((uint32_t)JS_VALUE_GET_TAG(test) <= JS_TAG_UNDEFINED) ? (int32_t)test != 0                 \
                                                                                  : JS_ToBoolFree(context, test);      \
        if (truth == (when))                                                                                           \
            NEXT(1 + (distance), -1)                                                                                   \
        NEXT(size, -1)                                                                                                 \
    }
// Reading a let or const is a third of most code, so it skips the switch.
#define GET_LOCAL_IF_NEXT                                                                                              \
    if (opaque((uint8_t)word) == OP_get_loc_check) {                                                                   \
        JSValue value = locals[OPERAND(uint16_t)];                                                                     \
        if (unlikely(JS_IsUninitialized(value)))                                                                       \
            goto rare;                                                                                                 \
        ABOVE = hold(value);                                                                                           \
        stack++;                                                                                                       \
        word = get_u64(pc += 3);                                                                                       \
    }

// Keeps the compiler from folding a test into the switch that follows it.
static force_inline uint32_t opaque(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

static force_inline CallState interpret(Call *call, JSValue *locals) {
    const uint8_t *pc = call->pc;
    volatile JSValue *stack = call->sp - STACK_BIAS;
    for (;;) {
        uint64_t word = get_u64(pc);
        GET_LOCAL_IF_NEXT
        GET_LOCAL_IF_NEXT
        int argument_count, callee_count;
        switch ((uint8_t)word) {
        case OP_push_minus1 ... OP_push_7:
            CONSTANT(1, (uint8_t)word - OP_push_0)
        case OP_push_i8:
            CONSTANT(2, OPERAND(int8_t))
        case OP_push_i16:
            CONSTANT(3, OPERAND(int16_t))
        case OP_push_i32:
            CONSTANT(5, OPERAND(int32_t))
        case OP_push_const8:
            GET(2, call->b->cpool[OPERAND(uint8_t)])
        case OP_push_atom_value:
            PUSH(5, JS_AtomToValue(context, OPERAND(uint32_t)))
        case OP_undefined:
            PUSH(1, JS_UNDEFINED)
        case OP_null:
            PUSH(1, JS_NULL)
        case OP_push_false ... OP_push_true:
            PUSH(1, JS_MKVAL(JS_TAG_BOOL, (uint8_t)word - OP_push_false))
        case OP_object:
            PUSH(1, JS_NewObject(context))
        case OP_array_from: {
            uint32_t count = OPERAND(uint16_t);
            stack -= count;
            PUSH(3, array_of((JSValue *)stack + STACK_BIAS, count))
        }
        case OP_drop:
            let_go(TOP);
            NEXT(1, -1)
        case OP_dup:
            // An assignment to a let, as a statement.
            if (BYTE_AT(1) == OP_put_loc_check && BYTE_AT(4) == OP_drop) {
                JSValue *local = &locals[(uint16_t)(word >> 16)];
                if (likely(!JS_IsUninitialized(*local)))
                    PUT(5, *local)
            }
            GET(1, TOP)

        case OP_get_loc_check:
            if (unlikely(JS_IsUninitialized(locals[OPERAND(uint16_t)])))
                goto rare;
            GET(3, locals[OPERAND(uint16_t)])
        case OP_put_loc_check:
            if (unlikely(JS_IsUninitialized(locals[OPERAND(uint16_t)])))
                goto rare;
            PUT(3, locals[OPERAND(uint16_t)])
        case OP_set_loc_uninitialized:
            store(&locals[OPERAND(uint16_t)], JS_UNINITIALIZED);
            NEXT(3, 0)
        case OP_get_loc8:
            GET(2, locals[OPERAND(uint8_t)])
        case OP_put_loc8:
            PUT(2, locals[OPERAND(uint8_t)])
        case OP_set_loc8:
            SET(2, locals[OPERAND(uint8_t)])
        case OP_get_loc0 ... OP_get_loc3:
            GET(1, locals[(uint8_t)word - OP_get_loc0])
        case OP_put_loc0 ... OP_put_loc3:
            PUT(1, locals[(uint8_t)word - OP_put_loc0])
        case OP_set_loc0 ... OP_set_loc3:
            SET(1, locals[(uint8_t)word - OP_set_loc0])
        case OP_get_arg0 ... OP_get_arg3:
            GET(1, call->arg_buf[(uint8_t)word - OP_get_arg0])
        case OP_get_var_ref0 ... OP_get_var_ref3:
            GET(1, CAPTURED((uint8_t)word - OP_get_var_ref0))
        case OP_get_var_ref:
            GET(3, CAPTURED(OPERAND(uint16_t)))
        case OP_get_var_ref_check: {
            JSValue value = CAPTURED(OPERAND(uint16_t));
            if (unlikely(JS_IsUninitialized(value)))
                goto rare;
            GET(3, value)
        }
        case OP_get_var: {
            JSValue value = find_global(OPERAND(uint32_t));
            if (unlikely(JS_IsUninitialized(value)))
                goto rare;
            GET(5, value)
        }

        case OP_get_field ... OP_get_field2: {
            JSValue object = TOP, value = find_field(object, OPERAND(uint32_t));
            if (unlikely(JS_IsUninitialized(value)))
                goto rare;
            if ((uint8_t)word == OP_get_field2)
                GET(5, value)
            TOP = hold(value);
            let_go(object);
            NEXT(5, 0)
        }
        case OP_put_field: {
            JSValue value = TOP, object = SECOND, *field = find_writable_field(object, OPERAND(uint32_t));
            if (!field)
                goto rare;
            store(field, value);
            let_go(object);
            NEXT(5, -2)
        }
        case OP_define_field:
            if (unlikely(!add_literal_field(SECOND, OPERAND(uint32_t), TOP)))
                goto rare;
            NEXT(5, -1)
        case OP_get_length: {
            JSValue object = TOP;
            JSObject *array = as_fast_array(object);
            if (!array)
                goto rare;
            TOP = array->prop[0].u.value;
            let_go(object);
            NEXT(1, 0)
        }
        case OP_get_array_el: {
            JSValue index = TOP, object = SECOND;
            JSObject *array = as_fast_array(object);
            if (!array || index >= array->u.array.count) // any other tag makes it too large
                goto rare;
            SECOND = hold(array->u.array.u.values[index]);
            let_go(object);
            NEXT(1, -1)
        }
        case OP_put_array_el: {
            JSValue value = TOP, index = SECOND, object = THIRD;
            JSObject *array = as_fast_array(object);
            if (!array || index >= array->u.array.count)
                goto rare;
            store(&array->u.array.u.values[index], value);
            let_go(object);
            NEXT(1, -3)
        }
        case OP_to_propkey2:
            if (JS_VALUE_GET_TAG(TOP) != JS_TAG_INT || !JS_IsObject(SECOND))
                goto rare;
            NEXT(1, 0)

        arithmetic_if_next:
            if ((uint8_t)word == OP_mul)
                goto multiply;
            if (opaque((uint8_t)word) == OP_mod)
                goto remainder;
            if (opaque((uint8_t)word) == OP_sub)
                goto subtract;
            if (opaque((uint8_t)word) != OP_add)
                continue;
        case OP_add:
            ARITHMETIC(+, true)
        case OP_sub:
        subtract:
            ARITHMETIC(-, true)
        case OP_mul:
        multiply:
            ARITHMETIC(*, whole || (int32_t)(left | right) >= 0) // or it is -0
        case OP_div: {
            JSValue right = TOP, left = SECOND;
            if (!is_number(left) || !is_number(right))
                goto rare;
            REPLACE_TWO(JS_NewFloat64(NULL, as_double(left) / as_double(right)))
        }
        case OP_mod:
        remainder:
            ON_INTEGERS(a >= 0 && b > 0, (uint32_t)a % (uint32_t)b)
        case OP_and:
            ON_INTEGERS(true, a & b)
        case OP_or:
            ON_INTEGERS(true, a | b)
        case OP_xor:
            ON_INTEGERS(true, a ^ b)
        case OP_shl:
            ON_INTEGERS(true, (uint32_t)a << (b & 31))
        case OP_sar:
            ON_INTEGERS(true, a >> (b & 31))
        case OP_post_dec ... OP_post_inc: {
            JSValue old = TOP;
            if (unlikely(!is_small_count(old)))
                goto rare;
            JSValue next = JS_MKVAL(JS_TAG_INT, (int32_t)old + ((uint8_t)word == OP_post_inc ? 1 : -1));
            // i++ on a let, as a statement. The variable was read just now.
            if (BYTE_AT(1) == OP_put_loc_check && BYTE_AT(4) == OP_drop && locals[(uint16_t)(word >> 16)] == old) {
                locals[(uint16_t)(word >> 16)] = next;
                NEXT(BYTE_AT(5) == OP_goto8 ? 6 + (int8_t)BYTE_AT(6) : 5, -1)
            }
            PUSH(1, next)
        }
        case OP_dec ... OP_inc:
            if (unlikely(!is_small_count(TOP)))
                goto rare;
            TOP = JS_MKVAL(JS_TAG_INT, (int32_t)TOP + ((uint8_t)word == OP_inc ? 1 : -1));
            NEXT(1, 0)
        case OP_inc_loc:
            if (unlikely(!is_small_count(locals[OPERAND(uint8_t)])))
                goto rare;
            locals[OPERAND(uint8_t)] = JS_MKVAL(JS_TAG_INT, (int32_t)locals[OPERAND(uint8_t)] + 1);
            NEXT(2, 0)

        case OP_lt:
            COMPARE(<, goto rare)
        case OP_lte:
            COMPARE(<=, goto rare)
        case OP_gt:
            COMPARE(>, goto rare)
        case OP_gte:
            COMPARE(>=, goto rare)
        case OP_strict_eq:
            COMPARE(==, truth = js_strict_eq2(context, left, right, JS_EQ_STRICT))
        case OP_strict_neq:
            COMPARE(!=, truth = !js_strict_eq2(context, left, right, JS_EQ_STRICT))
        case OP_is_undefined_or_null: {
            JSValue value = TOP;
            bool truth = JS_IsUndefined(value) || JS_IsNull(value);
            let_go(value);
            CONCLUDE(truth, 1)
        }
        case OP_if_false8:
            BRANCH(2, OPERAND(int8_t), false)
        case OP_if_true8:
            BRANCH(2, OPERAND(int8_t), true)
        case OP_if_false ... OP_if_true:
            BRANCH(5, OPERAND(int32_t), (uint8_t)word == OP_if_true)
        case OP_goto8:
            NEXT(1 + OPERAND(int8_t), 0)
        case OP_goto16:
            NEXT(1 + OPERAND(int16_t), 0)

        case OP_call0 ... OP_call3:
            argument_count = (uint8_t)word - OP_call0;
            callee_count = 1;
            pc += 1;
            break;
        case OP_call ... OP_tail_call_method:
            argument_count = OPERAND(uint16_t);
            callee_count = (uint8_t)word >= OP_call_method ? 2 : 1;
            pc += 3;
            break;
        case OP_return_undef:
            call->result = JS_UNDEFINED;
            call->sp = (JSValue *)stack + STACK_BIAS;
            return CALL_RETURNED;
        case OP_return:
            call->result = TOP;
            call->sp = (JSValue *)stack + STACK_BIAS - 1;
            return CALL_RETURNED;
        default:
            goto rare;
        }

        call->sf->cur_pc = pc;
        JSValue *arguments = (JSValue *)stack + STACK_BIAS - argument_count, *lowest = arguments - callee_count;
        JSValue result =
            call_from_script(arguments[-1], callee_count == 2 ? *lowest : JS_UNDEFINED, argument_count, arguments);
        bool throwing = JS_IsException(result);
        if (likely(!throwing)) {
            if ((uint8_t)word == OP_tail_call || (uint8_t)word == OP_tail_call_method) {
                call->result = result;
                call->sp = (JSValue *)stack + STACK_BIAS;
                return CALL_RETURNED;
            }
            let_go_all(lowest, arguments + argument_count);
            *lowest = result;
            stack = lowest + 1 - STACK_BIAS;
            continue;
        }
        if (false) {
        rare:
            throwing = false;
        }
        call->pc = pc;
        call->sp = (JSValue *)stack + STACK_BIAS;
        CallState state = run_rare_op(call, throwing);
        if (state != CALL_GOES_ON)
            return state;
        pc = call->pc;
        stack = call->sp - STACK_BIAS;
    }
}

#undef NEXT
#undef GET
#undef SET
