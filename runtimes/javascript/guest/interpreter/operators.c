// The common cases of the operators. Each gives NOT_COMMON for any other.

static force_inline JSValue truth_value(bool truth) { return JS_MKVAL(JS_TAG_BOOL, truth); }

static force_inline JSValue whole_number(int64_t whole) {
    return likely(whole == (int32_t)whole) ? JS_MKVAL(JS_TAG_INT, whole) : __JS_NewFloat64(NULL, whole);
}

static force_inline JSValue operate_on_bits(StepKind kind, int32_t a, int32_t b) {
    switch (kind) {
    case STEP_AND:
        return JS_MKVAL(JS_TAG_INT, a & b);
    case STEP_OR:
        return JS_MKVAL(JS_TAG_INT, a | b);
    case STEP_XOR:
        return JS_MKVAL(JS_TAG_INT, a ^ b);
    case STEP_SHIFT_LEFT:
        return JS_MKVAL(JS_TAG_INT, (uint32_t)a << (b & 31));
    case STEP_SHIFT_RIGHT:
        return JS_MKVAL(JS_TAG_INT, a >> (b & 31));
    default:
        return whole_number((uint32_t)a >> (b & 31));
    }
}

// Integers and doubles compare alike.
#define COMPARISONS                                                                                                    \
    case STEP_LESS:                                                                                                    \
        return truth_value(a < b);                                                                                     \
    case STEP_AT_MOST:                                                                                                 \
        return truth_value(a <= b);                                                                                    \
    case STEP_GREATER:                                                                                                 \
        return truth_value(a > b);                                                                                     \
    case STEP_AT_LEAST:                                                                                                \
        return truth_value(a >= b);                                                                                    \
    case STEP_SAME:                                                                                                    \
    case STEP_EQUAL:                                                                                                   \
        return truth_value(a == b);                                                                                    \
    case STEP_NOT_SAME:                                                                                                \
    case STEP_NOT_EQUAL:                                                                                               \
        return truth_value(a != b);

static force_inline JSValue operate_on_integers(StepKind kind, int32_t a, int32_t b) {
    switch (kind) {
    case STEP_ADD:
        return whole_number((int64_t)a + b);
    case STEP_SUBTRACT:
        return whole_number((int64_t)a - b);
    case STEP_MULTIPLY: {
        int64_t product = (int64_t)a * b;
        return likely(product || (a | b) >= 0) ? whole_number(product) : __JS_NewFloat64(NULL, -0.0);
    }
    case STEP_DIVIDE:
        return JS_NewFloat64(NULL, (double)a / b);
    case STEP_REMAINDER:
        return likely(a >= 0 && b > 0) ? JS_MKVAL(JS_TAG_INT, (uint32_t)a % (uint32_t)b) : NOT_COMMON;
        COMPARISONS
    default:
        return operate_on_bits(kind, a, b);
    }
}

// Hashes and random generators take remainders and bits of integers beyond 32 bits.
static no_inline JSValue operate_on_wide_integers(StepKind kind, double a, double b) {
    if (!(fabs(a) < 0x1p63 && fabs(b) < 0x1p63))
        return NOT_COMMON;
    int64_t whole_a = a, whole_b = b;
    if (kind != STEP_REMAINDER)
        return operate_on_bits(kind, whole_a, whole_b);
    return whole_a == a && whole_b == b && a > 0 && b > 0 ? whole_number(whole_a % whole_b) : NOT_COMMON;
}

static force_inline JSValue operate_on_doubles(StepKind kind, double a, double b) {
    switch (kind) {
    case STEP_ADD:
        return __JS_NewFloat64(NULL, a + b);
    case STEP_SUBTRACT:
        return __JS_NewFloat64(NULL, a - b);
    case STEP_MULTIPLY:
        return __JS_NewFloat64(NULL, a * b);
    case STEP_DIVIDE:
        return JS_NewFloat64(NULL, a / b);
        COMPARISONS
    default:
        return operate_on_wide_integers(kind, a, b);
    }
}

// Takes x and y, unless they are lent or it gives NOT_COMMON. They are not both numbers.
static no_inline JSValue operate_on_others(const Step *step, JSValue x, JSValue y) {
    StepKind kind = step->kind;
    if (kind < STEP_SAME || kind > STEP_NOT_EQUAL || JS_IsUninitialized(x) || JS_IsUninitialized(y))
        return NOT_COMMON;
    bool equal;
    if (is_flat_string(x) && is_flat_string(y))
        equal = same_string(JS_VALUE_GET_STRING(x), JS_VALUE_GET_STRING(y));
    else if (is_nullish(x) || is_nullish(y))
        equal = kind >= STEP_EQUAL ? is_nullish(x) && is_nullish(y) : x == y;
    else if (kind < STEP_EQUAL)
        equal = js_strict_eq2(context, hold(x), hold(y), JS_EQ_STRICT);
    else
        return NOT_COMMON;
    use_up(x, step->x_is_lent);
    use_up(y, step->y_is_lent);
    return truth_value(equal == (kind == STEP_SAME || kind == STEP_EQUAL));
}

static force_inline JSValue operate(const Step *step, StepKind kind, JSValue x, JSValue y) {
    if (likely(JS_VALUE_IS_BOTH_INT(x, y)))
        return operate_on_integers(kind, x, y);
    if (is_number(x) && is_number(y))
        return operate_on_doubles(kind, as_double(x), as_double(y));
    return operate_on_others(step, x, y);
}
