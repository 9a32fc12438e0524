// Turns a function's bytecode into steps, when it is compiled.

static Operand keep_constant(Step *step, JSValue value) {
    step->constant = value;
    return CONSTANT;
}

// The operands that a step's first opcodes would push.
typedef struct {
    Operand operands[2];
    int count;
    const uint8_t *end;
} Loads;

static Loads read_loads(const Translation *t, Step *step, int most) {
    Loads loads = {.end = step->origin};
    for (; loads.count < most && (!loads.count || can_join(t, loads.end)); loads.end = next_opcode(loads.end)) {
        Access access = read_access(t, loads.end);
        JSValue value;
        if (access.kind == ACCESS_GET && !access.is_captured) {
            loads.operands[loads.count++] = access.place;
        } else if (read_constant(t, loads.end, &value)) {
            loads.operands[loads.count++] = keep_constant(step, value);
            most = loads.count; // it can only be y
        } else if (!loads.count && *loads.end == OP_dup) {
            loads.operands[loads.count++] = stack_slot(t, step->depth - 1);
        } else if (!loads.count && most == 2 && *loads.end == OP_dup2) {
            loads.operands[loads.count++] = stack_slot(t, step->depth - 2);
            loads.operands[loads.count++] = stack_slot(t, step->depth - 1);
        } else {
            break;
        }
    }
    return loads;
}

// The operations that can take loads as operands. An operator on one value is
// an operator on two, with the second implied.
static const struct {
    uint8_t kind, operands;
    bool implies;
    JSValue implied;
} operations[OP_COUNT] = {
    [OP_get_field] = {STEP_GET_FIELD, 1},
    [OP_get_field2] = {STEP_GET_METHOD, 1},
    [OP_get_length] = {STEP_GET_LENGTH, 1},
    [OP_get_array_el] = {STEP_GET_ELEMENT, 2},
    [OP_put_field] = {STEP_PUT_FIELD, 2},
    [OP_put_array_el] = {STEP_PUT_ELEMENT, 2}, // the object is below them
    [OP_define_field] = {STEP_DEFINE_FIELD, 2},
    [OP_to_propkey2] = {STEP_KEY, 2},
    [OP_to_object] = {STEP_TO_OBJECT, 1},
    [OP_lnot] = {STEP_NOT, 1},
    [OP_add] = {STEP_ADD, 2},
    [OP_sub] = {STEP_SUBTRACT, 2},
    [OP_mul] = {STEP_MULTIPLY, 2},
    [OP_div] = {STEP_DIVIDE, 2},
    [OP_mod] = {STEP_REMAINDER, 2},
    [OP_lt] = {STEP_LESS, 2},
    [OP_lte] = {STEP_AT_MOST, 2},
    [OP_gt] = {STEP_GREATER, 2},
    [OP_gte] = {STEP_AT_LEAST, 2},
    [OP_strict_eq] = {STEP_SAME, 2},
    [OP_strict_neq] = {STEP_NOT_SAME, 2},
    [OP_eq] = {STEP_EQUAL, 2},
    [OP_neq] = {STEP_NOT_EQUAL, 2},
    [OP_and] = {STEP_AND, 2},
    [OP_or] = {STEP_OR, 2},
    [OP_xor] = {STEP_XOR, 2},
    [OP_shl] = {STEP_SHIFT_LEFT, 2},
    [OP_sar] = {STEP_SHIFT_RIGHT, 2},
    [OP_shr] = {STEP_SHIFT_UNSIGNED, 2},
    [OP_inc] = {STEP_ADD, 1, true, JS_MKVAL(JS_TAG_INT, 1)},
    [OP_dec] = {STEP_ADD, 1, true, JS_MKVAL(JS_TAG_INT, -1)},
    [OP_neg] = {STEP_MULTIPLY, 1, true, JS_MKVAL(JS_TAG_INT, -1)},
    [OP_not] = {STEP_XOR, 1, true, JS_MKVAL(JS_TAG_INT, -1)},
    [OP_is_undefined] = {STEP_SAME, 1, true, JS_UNDEFINED},
    [OP_is_null] = {STEP_SAME, 1, true, JS_NULL},
    [OP_is_undefined_or_null] = {STEP_EQUAL, 1, true, JS_NULL},
};

// Each read function below fills in the step and returns the end of what it has
// read, or NULL if the opcodes are not of its kind.

static const uint8_t *read_operation(const Translation *t, Step *step, Loads loads) {
    const uint8_t *pc = loads.end;
    int count = operations[*pc].operands, on_stack = count - loads.count;
    if (!count || on_stack < 0 || (loads.count && !can_join(t, pc)) || (!on_stack && loads.operands[0] == CONSTANT))
        return NULL;
    step->kind = operations[*pc].kind;
    step->loads_size = pc - step->origin;
    step->x_is_lent = !on_stack;
    step->x = step->x_is_lent ? loads.operands[0] : stack_slot(t, step->depth - on_stack);
    step->y_is_lent = count == 2 && loads.count;
    step->y = step->y_is_lent ? loads.operands[loads.count - 1] : stack_slot(t, step->depth - 1);
    if (operations[*pc].implies)
        step->y = keep_constant(step, operations[*pc].implied);
    if (short_opcode_info(*pc).fmt == OP_FMT_atom)
        step->name = get_u32(pc + 1);
    return next_opcode(pc);
}

static void send_to_variable(Step *step, Access access) {
    step->destination = (access.is_captured ? TO_CAPTURED : TO_VARIABLE) + access.is_checked;
    step->to = access.place;
}

// Reads the forms of v++, v-- and v += value whose own value is not used.
static const uint8_t *read_update(const Translation *t, Step *step) {
    const uint8_t *pc = step->origin, *end = next_opcode(pc);
    Access variable = read_access(t, pc);
    if (*pc >= OP_dec_loc && *pc <= OP_add_loc) {
        variable.place = local_slot(t, pc[1]);
    } else if (*pc == OP_get_loc_check && (joins(t, end, OP_post_inc) || joins(t, end, OP_post_dec)) &&
               joins(t, end + 1, OP_put_loc_check) && get_u16(end + 2) == get_u16(pc + 1) &&
               joins(t, end + 4, OP_drop)) {
        pc = end;
        end += 5;
    } else {
        return NULL;
    }
    step->kind = STEP_ADD;
    step->x = variable.place;
    step->y = *pc == OP_add_loc
                  ? stack_slot(t, step->depth - 1)
                  : keep_constant(step, JS_NewInt32(context, *pc == OP_inc_loc || *pc == OP_post_inc ? 1 : -1));
    send_to_variable(step, variable);
    return end;
}

// Reads any one opcode that takes no loads.
static const uint8_t *read_other(const Translation *t, Step *step) {
    const uint8_t *pc = step->origin, *end = next_opcode(pc);
    Access access = read_access(t, pc);
    step->kind = STEP_SLOW;
    step->x = stack_slot(t, step->depth - 1);
    switch (*pc) {
    case OP_call0 ... OP_call3:
    case OP_call ... OP_tail_call_method:
        step->kind = *pc == OP_call_method || *pc == OP_tail_call_method ? STEP_CALL_METHOD : STEP_CALL;
        step->y = *pc >= OP_call0 ? *pc - OP_call0 : get_u16(pc + 1);
        step->x = stack_slot(t, step->depth - step->y - 1);
        // A tail call has nothing after it whose depth would tell this.
        step->top = step->x - (step->kind == STEP_CALL_METHOD ? sizeof(JSValue) : 0);
        if (*pc == OP_tail_call || *pc == OP_tail_call_method)
            step->destination = TO_CALLER;
        break;
    case OP_return_undef:
        step->kind = STEP_CONSTANT;
        step->constant = JS_UNDEFINED;
        step->top = stack_slot(t, step->depth);
        step->destination = TO_CALLER;
        break;
    case OP_post_dec ... OP_post_inc: // a number that is used up is still in its slot
        step->kind = STEP_ADD;
        step->y = keep_constant(step, JS_NewInt32(context, *pc == OP_post_inc ? 1 : -1));
        break;
    case OP_set_loc_uninitialized:
        step->kind = STEP_CLEAR;
        while (joins(t, end, *pc) && get_u16(end + 1) + 1 == get_u16(end - 2))
            end = next_opcode(end);
        step->x = local_slot(t, get_u16(end - 2));
        step->y = local_slot(t, get_u16(pc + 1));
        break;
    case OP_get_var:
        step->kind = STEP_GET_GLOBAL;
        step->name = get_u32(pc + 1);
        break;
    case OP_array_from:
        step->kind = STEP_ARRAY;
        step->y = get_u16(pc + 1);
        step->x = stack_slot(t, step->depth - step->y);
        break;
    case OP_for_of_next:
        step->kind = STEP_ITERATE;
        step->x = stack_slot(t, step->depth - 3 - pc[1]);
        break;
    case OP_get_arg0 ... OP_get_arg3:
        step->kind = STEP_GET_ARGUMENT;
        step->x = *pc - OP_get_arg0;
        break;
    case OP_push_this:
        step->kind = STEP_THIS;
        break;
    case OP_object:
        step->kind = STEP_OBJECT;
        break;
    case OP_goto:
    case OP_goto8:
    case OP_goto16:
        step->kind = STEP_JUMP;
        break;
    default:
        if (access.kind == ACCESS_GET) {
            step->kind = STEP_GET_CAPTURED;
            step->x = access.place;
        } else if (access.kind == ACCESS_SET) {
            step->kind = STEP_COPY;
            step->x_is_lent = true;
            send_to_variable(step, access);
        }
    }
    return end;
}

// Reads an opcode that takes the value on top of the stack.
static const uint8_t *read_destination(const Translation *t, Step *step, const uint8_t *pc) {
    // An assignment to a let, as a statement.
    if (*pc == OP_dup && can_join(t, pc + 1) && read_access(t, pc + 1).kind == ACCESS_PUT &&
        joins(t, next_opcode(pc + 1), OP_drop))
        return read_destination(t, step, pc + 1) + 1;
    if (read_access(t, pc).kind == ACCESS_PUT)
        send_to_variable(step, read_access(t, pc));
    else if (*pc == OP_if_false || *pc == OP_if_true || *pc == OP_if_false8 || *pc == OP_if_true8)
        step->destination = TO_BRANCH;
    else if (*pc == OP_return || *pc == OP_drop)
        step->destination = *pc == OP_return ? TO_CALLER : TO_NOWHERE;
    else
        return NULL;
    return next_opcode(pc);
}

static const uint8_t *read_step(const Translation *t, Step *step, const uint8_t *pc) {
    *step = (Step){.origin = pc, .depth = depth_at(t, pc), .kind = STEP_COPY};
    const uint8_t *end = read_destination(t, step, pc);
    if (end) {
        step->x = step->top = stack_slot(t, step->depth - 1);
        step->more_follows = true;
        return end;
    }

    end = read_update(t, step) ?: read_operation(t, step, read_loads(t, step, 2));
    if (!end) {
        Loads load = read_loads(t, step, 1);
        step->kind = load.operands[0] == CONSTANT ? STEP_CONSTANT : STEP_COPY;
        step->x = load.operands[0];
        step->x_is_lent = load.count;
        step->loads_size = load.end - pc;
        end = load.count ? load.end : read_other(t, step);
    }
    step->size = end - pc;
    if (step->kind == STEP_PUT_ELEMENT)
        step->top = stack_slot(t, depth_at(t, end)); // the object
    bool has_result = step->kind != STEP_PUT_FIELD && step->kind != STEP_PUT_ELEMENT && step->kind != STEP_CLEAR &&
                      step->kind != STEP_JUMP;
    if (!has_result || step->destination != TO_STACK || (step->kind == STEP_SLOW && !can_join(t, end)))
        return end;
    step->to = step->top = stack_slot(t, depth_at(t, end) - 1);
    const uint8_t *further = can_join(t, end) ? read_destination(t, step, end) : NULL;
    step->more_follows = further;
    return further ?: end;
}

// Writes the steps one after another, or if into is NULL, only counts them.
static int read_steps(const Translation *t, Step *into) {
    const uint8_t *pc = t->function->byte_code_buf, *end = pc + t->function->byte_code_len;
    Step unkept;
    int count = 0;
    while (pc < end) {
        if (depth_at(t, pc) == UNREACHABLE) {
            pc = next_opcode(pc);
            continue;
        }
        pc = read_step(t, into ? &into[count] : &unkept, pc);
        count++;
    }
    return count;
}

static const Step *past_jump(const JSFunctionBytecode *function, const Step *step) {
    return step->kind == STEP_JUMP ? step_at(function, jump_target(step->origin)) : step;
}

static void link_steps(JSFunctionBytecode *function) {
    for (Step *step = function->steps, *end = step + function->step_count; step < end; step++) {
        if (step->kind == STEP_JUMP)
            step->next = past_jump(function, step);
        else if (step + 1 < end)
            step->next = past_jump(function, step + 1);
        if (step->destination == TO_BRANCH) {
            const uint8_t *branch = step->origin + step->size;
            const Step *target = past_jump(function, step_at(function, jump_target(branch)));
            bool jumps_if_true = *branch == OP_if_true || *branch == OP_if_true8;
            step->to = (uintptr_t)(jumps_if_true ? target : step->next);
            step->next = jumps_if_true ? step->next : target;
        }
    }
}

static void translate(JSFunctionBytecode *function, const uint16_t *depths) {
    Translation t = {function, depths, js_mallocz(context, function->byte_code_len + 1)};
    find_entries(&t);
    function->step_count = read_steps(&t, NULL);
    function->steps = allocate(function->step_count * sizeof(Step));
    read_steps(&t, function->steps);
    link_steps(function);
    release(t.entries);
}
