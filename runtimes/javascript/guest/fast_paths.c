// Short cuts on values and objects, for the interpreter's common cases.

static force_inline JSValue hold(JSValue value) { return JS_DupValue(NULL, value); }

static no_inline void free_unused(JSValue value) { __JS_FreeValue(context, value); }

static force_inline void let_go(JSValue value) {
    if (JS_VALUE_HAS_REF_COUNT(value) && unlikely(--((JSRefCountHeader *)JS_VALUE_GET_PTR(value))->ref_count <= 0))
        free_unused(value);
}

static force_inline void let_go_all(const JSValue *values, const JSValue *end) {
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

// Says that value is an integer that can go up or down by one. The tag of an integer is 0.
static force_inline bool is_small_count(JSValue value) { return value < INT32_MAX; }

// The find functions lend a plain data property, or give JS_UNINITIALIZED when
// the lookup may run code or throw.
static force_inline JSValue find_inherited(JSObject *object, JSAtom name, JSValue absent) {
    do {
        JSProperty *property;
        JSShapeProperty *found = find_own_property(&property, object, name);
        if (found)
            return found->flags & JS_PROP_TMASK ? JS_UNINITIALIZED : property->u.value;
        if (object->is_exotic && object->class_id != JS_CLASS_ARRAY && object->class_id != JS_CLASS_STRING)
            return JS_UNINITIALIZED;
        object = object->shape->proto;
    } while (object);
    return absent;
}

static force_inline JSValue find_field(JSValue value, JSAtom name) {
    if (unlikely(!JS_IsObject(value))) {
        if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING || name == JS_ATOM_length)
            return JS_UNINITIALIZED;
        value = context->class_proto[JS_CLASS_STRING];
    }
    return __JS_AtomIsTaggedInt(name) ? JS_UNINITIALIZED : find_inherited(JS_VALUE_GET_OBJ(value), name, JS_UNDEFINED);
}

static no_inline JSValue find_global(JSAtom name) {
    if (unlikely(JS_VALUE_GET_OBJ(context->global_var_obj)->shape->prop_count))
        return JS_UNINITIALIZED;
    return find_inherited(JS_VALUE_GET_OBJ(context->global_obj), name, JS_UNINITIALIZED);
}

static force_inline JSValue *find_writable_field(JSValue value, JSAtom name) {
    JSProperty *property;
    JSShapeProperty *found = JS_IsObject(value) ? find_own_property(&property, JS_VALUE_GET_OBJ(value), name) : NULL;
    bool plain = found && (found->flags & (JS_PROP_TMASK | JS_PROP_WRITABLE | JS_PROP_LENGTH)) == JS_PROP_WRITABLE;
    return plain ? &property->u.value : NULL;
}

// Takes over value, if it returns true.
static no_inline bool add_literal_field(JSValue target, JSAtom name, JSValue value) {
    enum { MAX_KEPT_SHAPES = 1024, MAX_KEPT_FIELDS = 16 };
    static int kept_shapes;
    JSObject *object = JS_VALUE_GET_OBJ(target);
    if (!JS_IsObject(target) || object->class_id != JS_CLASS_OBJECT || !object->extensible ||
        find_own_property1(object, name))
        return false;
    add_property(context, object, name, JS_PROP_C_W_E)->u.value = value;
    // QuickJS grows a shape in place when one object has it, so the next object
    // from the same literal would find none of the steps and copy each. Keep them.
    JSShape *shape = object->shape;
    if (shape->header.ref_count == 1 && shape->is_hashed && shape->prop_count <= MAX_KEPT_FIELDS &&
        shape->proto == JS_VALUE_GET_OBJ(context->class_proto[JS_CLASS_OBJECT]) && kept_shapes < MAX_KEPT_SHAPES) {
        js_dup_shape(shape);
        kept_shapes++;
    }
    return true;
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
    JSValue *copy = count ? allocate(count * sizeof(JSValue)) : NULL;
    for (uint32_t i = 0; i < count; i++)
        copy[i] = ((const volatile JSValue *)values)[i]; // not memory.copy, which is slow for a few
    return new_array(copy, count, count);
}

static force_inline JSValue call_from_script(JSValue function, JSValue this_value, int count, JSValue *arguments) {
    if (JS_IsObject(function) && JS_VALUE_GET_OBJ(function)->class_id == JS_CLASS_C_FUNCTION)
        return js_call_c_function(context, function, this_value, count, arguments, 0);
    return JS_CallInternal(context, function, this_value, JS_UNDEFINED, count, arguments, 0);
}
