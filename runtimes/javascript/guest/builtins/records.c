// Short cuts for records: plain objects whose properties are all named, enumerable
// and plain data, so that a shape lists them in the order that scripts see.

static force_inline JSString *atom_text(JSAtom name) { return context->rt->atom_array[name]; }

// How many more shapes may be kept, of literals and of any object. Start-up keeps none of the latter.
enum { MAX_KEPT_SHAPES = 1024 };
static int literal_shapes_to_keep = MAX_KEPT_SHAPES, shapes_to_keep;

// QuickJS grows a shape in place when one object has it, so the next object with
// the same fields would find none of the steps and copy each. This keeps small ones.
static void keep_shape(JSShape *shape, int *allowance) {
    enum { MAX_FIELDS = 16, MAX_NAME_SIZE = 64 };
    if (!*allowance || shape->header.ref_count > 1 || !shape->is_hashed || shape->prop_count > MAX_FIELDS ||
        shape->proto != JS_VALUE_GET_OBJ(context->class_proto[JS_CLASS_OBJECT]))
        return;
    for (int i = 0; i < shape->prop_count; i++)
        if (!__JS_AtomIsTaggedInt(shape->prop[i].atom) && atom_text(shape->prop[i].atom)->len > MAX_NAME_SIZE)
            return;
    js_dup_shape(shape);
    --*allowance;
}

static void note_new_shape(JSShape *shape) { keep_shape(shape, &shapes_to_keep); }

static bool is_record(const JSObject *object) {
    const JSShape *shape = object->shape;
    if (object->class_id != JS_CLASS_OBJECT)
        return false;
    for (int i = 0; i < shape->prop_count; i++) {
        JSAtom name = shape->prop[i].atom;
        uint32_t index;
        if ((shape->prop[i].flags & (JS_PROP_TMASK | JS_PROP_ENUMERABLE)) != JS_PROP_ENUMERABLE ||
            name == JS_ATOM_NULL || __JS_AtomIsTaggedInt(name) || atom_text(name)->atom_type != JS_ATOM_TYPE_STRING ||
            is_num_string(&index, atom_text(name)))
            return false;
    }
    return true;
}

// Does what JS_GetOwnPropertyNamesInternal does for the names that are strings.
static bool list_record_keys(JSObject *object, JSPropertyEnum **keys, uint32_t *count) {
    if (!is_record(object))
        return false;
    JSShape *shape = object->shape;
    JSPropertyEnum *list = allocate(shape->prop_count * sizeof(*list));
    for (int i = 0; i < shape->prop_count; i++)
        list[i] = (JSPropertyEnum){.is_enumerable = TRUE, .atom = JS_DupAtom(context, shape->prop[i].atom)};
    *keys = list;
    *count = shape->prop_count;
    return true;
}

// Object.keys, values and entries.
static JSValue list_record(JSValue value, JSIteratorKindEnum kind) {
    JSObject *object = JS_VALUE_GET_OBJ(value);
    if (!JS_IsObject(value) || !is_record(object))
        return NOT_COMMON;
    int count = object->shape->prop_count;
    JSValue *list = allocate(count * sizeof(JSValue));
    for (int i = 0; i < count; i++) {
        JSValue entry[] = {JS_MKPTR(JS_TAG_STRING, atom_text(object->shape->prop[i].atom)), object->prop[i].u.value};
        if (kind == JS_ITERATOR_KIND_KEY_AND_VALUE) {
            hold(entry[0]);
            hold(entry[1]);
            list[i] = array_of(entry, 2);
        } else {
            list[i] = hold(entry[kind == JS_ITERATOR_KIND_VALUE]);
        }
    }
    return new_array(list, count, count);
}

// An empty object can take a record's shape at once, unless the record has been frozen or the like.
static bool clone_record(JSObject *target, const JSObject *source) {
    JSShape *shape = source->shape;
    if (target->shape->prop_count || !shape->is_hashed || shape->proto != target->shape->proto)
        return false;
    for (int i = 0; i < shape->prop_count; i++)
        if (shape->prop[i].flags != JS_PROP_C_W_E)
            return false;
    target->prop = reallocate(target->prop, shape->prop_size * sizeof(JSProperty));
    for (int i = 0; i < shape->prop_count; i++)
        target->prop[i].u.value = hold(source->prop[i].u.value);
    JSShape *empty = target->shape;
    target->shape = js_dup_shape(shape);
    js_free_shape(context->rt, empty);
    return true;
}

// Copies a record's fields, but for those that excluded has, into an object that is being made.
static bool spread_record(JSValue target, JSObject *source, JSObject *excluded) {
    if (!is_of_class(target, JS_CLASS_OBJECT) || !is_record(source))
        return false;
    if (!excluded && clone_record(JS_VALUE_GET_OBJ(target), source))
        return true;
    for (int i = 0; i < source->shape->prop_count; i++) {
        JSAtom name = source->shape->prop[i].atom;
        if (!excluded || !find_own_property1(excluded, name))
            JS_DefinePropertyValue(context, target, name, hold(source->prop[i].u.value), JS_PROP_C_W_E);
    }
    return true;
}
