// Counts references to values, tells their types, and makes arrays.

static force_inline JSValue hold(JSValue value) { return JS_DupValue(NULL, value); }

static no_inline void free_unused(JSValue value) { __JS_FreeValue(context, value); }

static force_inline void let_go(JSValue value) {
    if (JS_VALUE_HAS_REF_COUNT(value) && unlikely(--((JSRefCountHeader *)JS_VALUE_GET_PTR(value))->ref_count <= 0))
        free_unused(value);
}

static force_inline void let_go_all(const JSValue *values, const JSValue *end) {
#pragma clang loop unroll(disable)
    for (; values < end; values++)
        let_go(*values);
}

static force_inline void store(JSValue *place, JSValue value) {
    JSValue old = *place;
    *place = value;
    let_go(old);
}

static force_inline bool is_number(JSValue value) {
    return JS_VALUE_GET_TAG(value) == JS_TAG_INT || JS_TAG_IS_FLOAT64(JS_VALUE_GET_TAG(value));
}

static force_inline double as_double(JSValue number) {
    return JS_VALUE_GET_TAG(number) == JS_TAG_INT ? JS_VALUE_GET_INT(number) : JS_VALUE_GET_FLOAT64(number);
}

// An operand that is lent still belongs to its variable.
static force_inline JSValue take(JSValue value, bool is_lent) { return is_lent ? hold(value) : value; }

static force_inline void use_up(JSValue value, bool is_lent) {
    if (!is_lent)
        let_go(value);
}

// Uses up value.
static force_inline bool take_truth(JSValue value) {
    return likely((uint32_t)JS_VALUE_GET_TAG(value) <= JS_TAG_UNDEFINED) ? (int32_t)value
                                                                         : JS_ToBoolFree(context, value);
}

static force_inline bool is_nullish(JSValue value) { return JS_IsUndefined(value) || JS_IsNull(value); }

static force_inline bool is_of_class(JSValue value, JSClassID class_id) {
    return JS_IsObject(value) && JS_VALUE_GET_OBJ(value)->class_id == class_id;
}

// The array takes over values, a block with room for capacity of them.
static JSValue new_array(JSValue *values, uint32_t count, uint32_t capacity) {
    JSValue array = JS_NewArray(context);
    JSObject *object = JS_VALUE_GET_OBJ(array);
    object->u.array.u.values = values;
    object->u.array.u1.size = capacity;
    object->u.array.count = count;
    object->prop[0].u.value = JS_NewInt32(context, count);
    return array;
}

// Takes over the values, but not their memory.
static no_inline JSValue array_of(const JSValue *values, uint32_t count) {
    size_t size = count * sizeof(JSValue);
    return new_array(count ? memcpy(allocate(size), values, size) : NULL, count, count);
}

// Takes over value. The array is one that no script has seen yet.
static void append(JSValue array, JSValue value) { add_fast_array_element(context, JS_VALUE_GET_OBJ(array), value, 0); }
