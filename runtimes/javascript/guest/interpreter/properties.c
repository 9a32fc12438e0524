// The common cases of reading and writing properties, in which no script runs and nothing throws.

// The find functions lend a plain data property, or give NOT_COMMON when
// the lookup may run code or throw.
static force_inline JSValue find_inherited(JSObject *object, JSAtom name, JSValue absent) {
    do {
        JSProperty *property;
        JSShapeProperty *found = find_own_property(&property, object, name);
        if (found)
            return found->flags & JS_PROP_TMASK ? NOT_COMMON : property->u.value;
        if (object->is_exotic && object->class_id != JS_CLASS_ARRAY && object->class_id != JS_CLASS_STRING)
            return NOT_COMMON;
        object = object->shape->proto;
    } while (object);
    return absent;
}

static force_inline JSValue find_field(JSValue value, JSAtom name) {
    if (unlikely(!JS_IsObject(value))) {
        if (JS_VALUE_GET_TAG(value) != JS_TAG_STRING || name == JS_ATOM_length)
            return NOT_COMMON;
        value = context->class_proto[JS_CLASS_STRING];
    }
    return __JS_AtomIsTaggedInt(name) ? NOT_COMMON : find_inherited(JS_VALUE_GET_OBJ(value), name, JS_UNDEFINED);
}

static no_inline JSValue find_global(JSAtom name) {
    if (unlikely(JS_VALUE_GET_OBJ(context->global_var_obj)->shape->prop_count))
        return NOT_COMMON;
    return find_inherited(JS_VALUE_GET_OBJ(context->global_obj), name, NOT_COMMON);
}

static force_inline JSValue *find_writable_field(JSValue value, JSAtom name) {
    JSProperty *property;
    JSShapeProperty *found = JS_IsObject(value) ? find_own_property(&property, JS_VALUE_GET_OBJ(value), name) : NULL;
    bool plain = found && (found->flags & (JS_PROP_TMASK | JS_PROP_WRITABLE | JS_PROP_LENGTH)) == JS_PROP_WRITABLE;
    return plain ? &property->u.value : NULL;
}

// Returns the place for the new field's value, which the caller must fill, or NULL.
static no_inline JSValue *add_literal_field(JSValue target, JSAtom name) {
    JSObject *object = JS_VALUE_GET_OBJ(target);
    if (as_fast_array(target) && name == __JS_AtomFromUInt32(object->u.array.count) && object->extensible &&
        add_fast_array_element(context, object, JS_UNDEFINED, 0) > 0)
        return &object->u.array.u.values[object->u.array.count - 1];
    if (!is_of_class(target, JS_CLASS_OBJECT) || !object->extensible || find_own_property1(object, name))
        return NULL;
    JSProperty *field = add_property(context, object, name, JS_PROP_C_W_E);
    keep_shape(object->shape, &literal_shapes_to_keep);
    return &field->u.value;
}

static force_inline JSValue get_length(JSValue value) {
    if (as_fast_array(value))
        return JS_VALUE_GET_OBJ(value)->prop[0].u.value;
    return is_flat_string(value) ? JS_NewInt32(context, JS_VALUE_GET_STRING(value)->len) : NOT_COMMON;
}

// An integer's tag is 0, so that any other key is out of range.
static force_inline bool has_dense_element(JSValue target, JSValue key) {
    return JS_IsObject(target) && JS_VALUE_GET_OBJ(target)->fast_array && key < JS_VALUE_GET_OBJ(target)->u.array.count;
}

// Gives the place of an object's own writable property, or NULL.
static JSValue *find_keyed_field(JSValue target, JSValue key) {
    if (!is_of_class(target, JS_CLASS_OBJECT) || (key > JS_ATOM_MAX_INT && !is_flat_string(key)))
        return NULL;
    JSAtom name =
        is_flat_string(key) ? JS_NewAtomStr(context, JS_VALUE_GET_STRING(hold(key))) : __JS_AtomFromUInt32(key);
    JSValue *field = find_writable_field(target, name);
    JS_FreeAtom(context, name);
    return field;
}

static no_inline JSValue get_other_element(JSValue target, JSValue key) {
    if (has_dense_element(target, key))
        return JS_GetPropertyValue(context, target, key);
    if (is_flat_string(target) && key < JS_VALUE_GET_STRING(target)->len)
        return js_new_string_char(context, string_get(JS_VALUE_GET_STRING(target), key));
    JSValue *field = find_keyed_field(target, key);
    return field ? hold(*field) : NOT_COMMON;
}

static force_inline JSValue get_element(JSValue target, JSValue key) {
    JSObject *array = as_fast_array(target);
    return array && key < array->u.array.count ? hold(array->u.array.u.values[key]) : get_other_element(target, key);
}

static no_inline bool put_other_element(JSValue target, JSValue key, JSValue value) {
    if (has_dense_element(target, key)) {
        JSClassID class_id = JS_VALUE_GET_OBJ(target)->class_id;
        bool takes_numbers = class_id != JS_CLASS_BIG_INT64_ARRAY && class_id != JS_CLASS_BIG_UINT64_ARRAY;
        return takes_numbers && is_number(value) && JS_SetPropertyValue(context, target, key, value, 0);
    }
    JSValue *field = find_keyed_field(target, key);
    if (field)
        store(field, hold(value));
    return field;
}

static force_inline bool put_element(JSValue target, JSValue key, JSValue value) {
    JSObject *array = as_fast_array(target);
    if (!array || key >= array->u.array.count)
        return put_other_element(target, key, value);
    store(&array->u.array.u.values[key], hold(value));
    return true;
}

// Advances a for-of loop or a destructuring over a dense array, short of its end.
static no_inline JSValue next_in_array(JSValue iterator, JSValue next) {
    if (!is_of_class(iterator, JS_CLASS_ARRAY_ITERATOR) || !is_of_class(next, JS_CLASS_C_FUNCTION) ||
        JS_VALUE_GET_OBJ(next)->u.cfunc.c_function.iterator_next != js_array_iterator_next)
        return NOT_COMMON;
    JSArrayIteratorData *position = JS_VALUE_GET_OBJ(iterator)->u.array_iterator_data;
    JSObject *array = as_fast_array(position->obj);
    if (!array || position->kind != JS_ITERATOR_KIND_VALUE || position->idx >= array->u.array.count)
        return NOT_COMMON;
    return hold(array->u.array.u.values[position->idx++]);
}
