// Reads QuickJS's bytecode for translate.c.

enum { UNREACHABLE = 0xffff };

typedef struct {
    JSFunctionBytecode *function;
    // Both have an entry for each byte of code. A step can be entered only at its start.
    const uint16_t *depths;
    bool *entries;
} Translation;

static const uint8_t *next_opcode(const uint8_t *pc) { return pc + short_opcode_info(*pc).size; }

static int depth_at(const Translation *t, const uint8_t *pc) { return t->depths[pc - t->function->byte_code_buf]; }

// Says whether the opcode at pc runs only after the one before it.
static bool can_join(const Translation *t, const uint8_t *pc) {
    int at = pc - t->function->byte_code_buf;
    return at < t->function->byte_code_len && !t->entries[at] && t->depths[at] != UNREACHABLE;
}

static bool joins(const Translation *t, const uint8_t *pc, OPCodeEnum opcode) {
    return can_join(t, pc) && *pc == opcode;
}

static Operand local_slot(const Translation *t, int index) {
    return (arguments_in_slots(t->function) + index) * sizeof(JSValue);
}

static Operand stack_slot(const Translation *t, int depth) { return local_slot(t, t->function->var_count + depth); }

// Gives NULL for an opcode without a label.
static const uint8_t *jump_target(const uint8_t *pc) {
    switch (short_opcode_info(*pc).fmt) {
    case OP_FMT_label8:
        return pc + 1 + get_i8(pc + 1);
    case OP_FMT_label16:
        return pc + 1 + get_i16(pc + 1);
    case OP_FMT_label:
        return pc + 1 + get_i32(pc + 1);
    case OP_FMT_atom_label_u8:
        return pc + 5 + get_i32(pc + 5);
    default:
        return NULL;
    }
}

static void find_entries(Translation *t) {
    const uint8_t *code = t->function->byte_code_buf;
    for (const uint8_t *pc = code; pc < code + t->function->byte_code_len; pc = next_opcode(pc)) {
        if (depth_at(t, pc) == UNREACHABLE)
            continue;
        if (jump_target(pc))
            t->entries[jump_target(pc) - code] = true;
        bool comes_back = *pc == OP_gosub || (*pc >= OP_initial_yield && *pc <= OP_await);
        if (comes_back)
            t->entries[next_opcode(pc) - code] = true;
    }
}

// An opcode on a variable, whichever of its long and short forms it has.
typedef struct {
    enum { ACCESS_NONE, ACCESS_GET, ACCESS_PUT, ACCESS_SET } kind;
    bool is_captured, is_checked;
    // The variable's slot, or its index if it is captured.
    uint32_t place;
} Access;

static Access read_access(const Translation *t, const uint8_t *pc) {
    enum { LOCAL, ARGUMENT, CAPTURED } space = LOCAL;
    Access access = {ACCESS_GET};
    int index;
    switch (*pc) {
    case OP_get_loc ... OP_set_var_ref:
        space = (*pc - OP_get_loc) / 3;
        access.kind += (*pc - OP_get_loc) % 3;
        index = get_u16(pc + 1);
        break;
    case OP_get_loc8 ... OP_set_loc8:
        access.kind += *pc - OP_get_loc8;
        index = pc[1];
        break;
    case OP_get_loc0 ... OP_set_var_ref3:
        space = (*pc - OP_get_loc0) / 12;
        access.kind += (*pc - OP_get_loc0) / 4 % 3;
        index = (*pc - OP_get_loc0) % 4;
        break;
    case OP_get_loc_check ... OP_put_loc_check:
    case OP_get_var_ref_check ... OP_put_var_ref_check:
        space = *pc >= OP_get_var_ref_check ? CAPTURED : LOCAL;
        access.kind += *pc == OP_put_loc_check || *pc == OP_put_var_ref_check;
        access.is_checked = true;
        index = get_u16(pc + 1);
        break;
    default:
        return (Access){ACCESS_NONE};
    }
    if (space == ARGUMENT && !arguments_in_slots(t->function))
        return (Access){ACCESS_NONE};
    access.is_captured = space == CAPTURED;
    access.place = space == LOCAL ? local_slot(t, index) : space == ARGUMENT ? index * sizeof(JSValue) : index;
    return access;
}

static bool read_constant(const Translation *t, const uint8_t *pc, JSValue *value) {
    switch (*pc) {
    case OP_push_minus1 ... OP_push_7:
        *value = JS_NewInt32(context, *pc - OP_push_0);
        return true;
    case OP_push_i8:
    case OP_push_i16:
    case OP_push_i32:
        *value = JS_NewInt32(context, *pc == OP_push_i8    ? get_i8(pc + 1)
                                      : *pc == OP_push_i16 ? get_i16(pc + 1)
                                                           : get_i32(pc + 1));
        return true;
    case OP_push_const8:
    case OP_push_const:
        *value = t->function->cpool[*pc == OP_push_const8 ? pc[1] : get_u32(pc + 1)];
        return true;
    case OP_push_empty_string:
    case OP_push_atom_value: {
        JSAtom atom = *pc == OP_push_atom_value ? get_u32(pc + 1) : JS_ATOM_empty_string;
        if (__JS_AtomIsTaggedInt(atom))
            return false;
        *value = JS_AtomToValue(context, atom);
        let_go(*value); // the bytecode holds the atom
        return true;
    }
    case OP_undefined:
    case OP_null:
        *value = *pc == OP_null ? JS_NULL : JS_UNDEFINED;
        return true;
    case OP_push_false:
    case OP_push_true:
        *value = JS_NewBool(context, *pc == OP_push_true);
        return true;
    default:
        return false;
    }
}
