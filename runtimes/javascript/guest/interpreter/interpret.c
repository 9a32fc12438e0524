// Runs a function's steps. The patched engine keeps the switch of its own loop, as
// run_opcode, for all but the common cases.
//
// wazero allocates registers badly in a function as large as that switch, so
// this loop keeps few variables and leaves what is seldom needed to others.

// Keeps a branch from becoming a select, which would wait for its condition where
// the processor could have guessed it.
#define KEEP_APART __asm__ volatile("")

static force_inline JSValue *slot(JSValue *slots, Operand operand) { return (JSValue *)((uintptr_t)slots + operand); }

// volatile keeps the two reads apart, where one read of either address would check bounds again.
static force_inline JSValue read_y(JSValue *slots, const Step *step) {
    JSValue y = ((volatile Step *)step)->constant;
    return step->y == CONSTANT ? y : *(volatile JSValue *)slot(slots, step->y);
}

// Runs a step's loads and operation as opcodes. It returns false if control went elsewhere.
static no_inline bool run_slowly(Call *call, JSValue *slots, const Step *step) {
    const uint8_t *pc = step->origin, *end = pc + step->size;
    JSValue *sp = call->sf->var_buf + call->b->var_count + step->depth;
    if (step->loads_size) {
        JSValue x = *slot(slots, step->x), y = step->y_is_lent ? read_y(slots, step) : JS_UNDEFINED;
        if (!JS_IsUninitialized(x) && !JS_IsUninitialized(y)) {
            if (step->x_is_lent)
                *sp++ = hold(x);
            if (step->y_is_lent)
                *sp++ = hold(y);
            pc += step->loads_size;
        }
    }
    call->pc = pc;
    call->sp = sp;
    while (call->pc != end) {
        run_opcode(call, false);
        if (call->state != CALL_GOES_ON || call->pc <= step->origin || call->pc > end)
            return false;
    }
    return true;
}

// Runs the opcode that takes a step's result, which throws since its variable is not initialised.
static no_inline void assign_too_early(Call *call, JSValue *top, const Step *step, JSValue value) {
    const uint8_t *pc = step->origin + step->size;
    *top = value;
    call->sp = top + 1;
    call->pc = pc + (*pc == OP_dup);
    run_opcode(call, false);
}

static force_inline JSValue call_from_script(JSValue function, JSValue this_value, int count, JSValue *arguments);

// Runs until the call returns or suspends. A case that does not apply goes to `slow`
// before it has changed anything.
static force_inline void interpret(Call *call, JSValue *slots, const Step *step) {
#define X (*slot(slots, step->x))
#define Y read_y(slots, step)
#define REQUIRE(condition)                                                                                             \
    if (unlikely(!(condition)))                                                                                        \
    goto slow

    for (;;) {
        // Read here, these share one bounds check.
        const volatile Step *now = step;
        StepKind kind = now->kind;
        Destination destination = now->destination;
        uintptr_t to = now->to;
        const Step *next = now->next;
        JSValue x, y, result, *place;
        if (kind >= STEP_ADD) {
            result = operate(step, kind, X, Y);
            REQUIRE(result != NOT_COMMON);
            goto deliver;
        }
        switch (kind) {
        case STEP_COPY:
            REQUIRE(!JS_IsUninitialized(x = X));
            result = take(x, step->x_is_lent);
            goto deliver;
        case STEP_CONSTANT:
            result = hold(step->constant);
            goto deliver;
        case STEP_GET_FIELD:
            REQUIRE((result = find_field(x = X, step->name)) != NOT_COMMON);
            hold(result);
            use_up(x, step->x_is_lent);
            goto deliver;
        case STEP_GET_METHOD:
            REQUIRE((result = find_field(x = X, step->name)) != NOT_COMMON);
            hold(result);
            slot(slots, step->top)[-1] = take(x, step->x_is_lent);
            goto deliver;
        case STEP_GET_ELEMENT:
            REQUIRE((result = get_element(x = X, y = Y)) != NOT_COMMON);
            use_up(x, step->x_is_lent);
            use_up(y, step->y_is_lent);
            goto deliver;
        case STEP_GET_LENGTH:
            REQUIRE((result = get_length(x = X)) != NOT_COMMON);
            use_up(x, step->x_is_lent);
            goto deliver;
        case STEP_GET_CAPTURED:
            REQUIRE(!JS_IsUninitialized(result = *call->var_refs[step->x]->pvalue));
            hold(result);
            goto deliver;
        case STEP_GET_GLOBAL:
            REQUIRE((result = find_global(step->name)) != NOT_COMMON);
            hold(result);
            goto deliver;
        case STEP_CALL:
        case STEP_CALL_METHOD:
            call->sf->cur_pc = step->origin + step->size;
            place = slot(slots, step->x);
            result = call_from_script(*place, kind == STEP_CALL_METHOD ? place[-1] : JS_UNDEFINED, step->y, place + 1);
            place = slot(slots, step->x) + 1 + step->y;
            if (unlikely(JS_IsException(result))) {
                call->pc = call->sf->cur_pc;
                call->sp = place;
                run_opcode(call, true);
                goto diverted;
            }
            let_go_all(slot(slots, step->top), place);
            goto deliver;
        case STEP_PUT_FIELD:
            REQUIRE(!JS_IsUninitialized(y = Y) && (place = find_writable_field(x = X, step->name)));
            store(place, take(y, step->y_is_lent));
            use_up(x, step->x_is_lent);
            break;
        case STEP_PUT_ELEMENT:
            REQUIRE(!JS_IsUninitialized(y = Y) && put_element(*slot(slots, step->top), x = X, y));
            use_up(x, step->x_is_lent);
            use_up(y, step->y_is_lent);
            let_go(*slot(slots, step->top));
            break;
        case STEP_DEFINE_FIELD:
            REQUIRE(!JS_IsUninitialized(y = Y) && (place = add_literal_field(x = X, step->name)));
            *place = take(y, step->y_is_lent);
            result = take(x, step->x_is_lent);
            goto deliver;
        case STEP_KEY:
            x = X, y = Y;
            REQUIRE(JS_IsObject(x) && (JS_VALUE_GET_TAG(y) == JS_TAG_INT || is_flat_string(y)));
            slot(slots, step->top)[-1] = take(x, step->x_is_lent);
            result = take(y, step->y_is_lent);
            goto deliver;
        case STEP_TO_OBJECT:
            REQUIRE(JS_IsObject(x = X));
            result = take(x, step->x_is_lent);
            goto deliver;
        case STEP_CLEAR:
            for (place = slot(slots, step->x); place <= slot(slots, step->y); place++)
                store(place, JS_UNINITIALIZED);
            break;
        case STEP_ITERATE:
            place = slot(slots, step->x);
            REQUIRE((x = next_in_array(place[0], place[1])) != NOT_COMMON);
            slot(slots, step->top)[-1] = x;
            result = JS_FALSE; // not done
            goto deliver;
        case STEP_NOT:
            REQUIRE(!JS_IsUninitialized(x = X));
            result = truth_value(!take_truth(take(x, step->x_is_lent)));
            goto deliver;
        case STEP_THIS:
            REQUIRE(JS_IsObject(call->this_obj));
            result = hold(call->this_obj);
            goto deliver;
        case STEP_GET_ARGUMENT:
            result = hold(call->sf->arg_buf[step->x]);
            goto deliver;
        case STEP_OBJECT:
            result = JS_NewObject(context);
            goto deliver;
        case STEP_ARRAY:
            result = array_of(slot(slots, step->x), step->y);
            goto deliver;
        case STEP_JUMP:
            break;
        default:
            goto slow;
        }
        step = next;
        continue;

    slow:
        if (unlikely(!run_slowly(call, slots, step)))
            goto diverted;
        if (!step->more_follows) {
            step = next;
            continue;
        }
        result = call->sp[-1];

    deliver:
        if (likely(destination == TO_STACK)) {
            *slot(slots, to) = result;
            step = next;
            continue;
        }
        if (destination <= TO_CHECKED_VARIABLE) {
            place = slot(slots, to);
        } else if (destination == TO_BRANCH) {
            step = next;
            if (take_truth(result)) {
                KEEP_APART;
                step = (const Step *)to;
            }
            continue;
        } else if (destination == TO_CALLER) {
            call->result = result;
            call->sp = slot(slots, step->top);
            return;
        } else if (destination == TO_NOWHERE) {
            let_go(result);
            step = next;
            continue;
        } else {
            place = call->var_refs[to]->pvalue;
        }
        if (likely(!JS_IsUninitialized(*place)) ||
            (destination != TO_CHECKED_VARIABLE && destination != TO_CHECKED_CAPTURED)) {
            store(place, result);
            step = next;
            continue;
        }
        assign_too_early(call, slot(slots, step->top), step, result);

    diverted:
        if (call->state != CALL_GOES_ON)
            return;
        step = step_at(call->b, call->pc);
    }
#undef X
#undef Y
#undef REQUIRE
}
