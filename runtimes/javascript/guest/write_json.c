// Writes the script's result as JSON. Any failure ends the item, so nothing is
// freed on the way out.

#include "json_write.h"

// Where a value stands in the result. The key is a string, or else its index is.
typedef struct Place {
    const struct Place *parent;
    JSValue key;
    int depth;
} Place;

enum { MAX_NAMED_WARNINGS = 8, MAX_PLACE_SIZE = 200 };

static void write_value(JSValue value, const Place *place);

static void describe_place(DynBuf *text, const Place *place) {
    if (!place->parent) {
        dbuf_putstr(text, "result");
        return;
    }
    describe_place(text, place->parent);
    if (text->size > MAX_PLACE_SIZE)
        return;
    const char *key = JS_ToCString(context, place->key);
    dbuf_printf(text, JS_IsString(place->key) ? ".%.100s" : "[%s]", key);
    JS_FreeCString(context, key);
}

static DynBuf describe(const Place *place, const char *problem, const char *detail) {
    DynBuf text;
    js_dbuf_init(context, &text);
    describe_place(&text, place);
    dbuf_printf(&text, problem, detail);
    return text;
}

static _Noreturn void refuse(const Place *place, const char *problem, const char *detail) {
    DynBuf text = describe(place, problem, detail);
    host_fail(FAIL_OUTPUT, text.buf, text.size, NULL, 0, 0);
}

static void write_null_with_warning(const Place *place, const char *what) {
    static const char more[] = "more values were written as null";
    static int count;
    if (++count <= MAX_NAMED_WARNINGS) {
        DynBuf text = describe(place, " is %s, and was written as null", what);
        host_warn(text.buf, text.size);
    } else if (count == MAX_NAMED_WARNINGS + 1) {
        host_warn(more, sizeof(more) - 1);
    }
    json_write_literal("null");
}

static void write_string(JSValue value) {
    JSValue flat = must(JS_ToString(context, value));
    JSString *string = JS_VALUE_GET_STRING(flat);
    if (string->len < JSON_BUFFER_SIZE / 2 && is_plain_text(string)) {
        uint8_t *out = json_room(string->len + 2);
        json_end = out + string->len + 2;
        out[0] = out[string->len + 1] = '"';
        memcpy(out + 1, string->u.str8, string->len);
    } else if (string->is_wide_char) {
        json_write_string(string->u.str16, string->len, 2);
    } else {
        json_write_string(string->u.str8, string->len, 1);
    }
    let_go(flat);
}

static void write_double(double number, const Place *place) {
    int size = print_short_decimal((char *)json_room(MAX_SHORT_DECIMAL_SIZE), number);
    if (size)
        json_end += size;
    else if (isfinite(number))
        json_write_double(number);
    else
        write_null_with_warning(place, isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
}

// As JSON.stringify does, this leaves out a member that is undefined. It frees both.
static force_inline void write_member(JSValue key, JSValue value, const Place *parent, bool *first) {
    if (!JS_IsUndefined(value)) {
        if (!*first)
            json_write_byte(',');
        *first = false;
        write_string(key);
        json_write_byte(':');
        write_value(value, &(Place){parent, key, parent->depth + 1});
    }
    JS_FreeValue(context, value);
    JS_FreeValue(context, key);
}

// Frees value.
static void write_element(uint32_t index, JSValue value, const Place *parent) {
    if (index)
        json_write_byte(',');
    write_value(value, &(Place){parent, JS_NewUint32(context, index), parent->depth + 1});
    JS_FreeValue(context, value);
}

static void write_array(JSValue array, const Place *place) {
    uint32_t count;
    if (js_get_length32(context, &count, array))
        must(JS_EXCEPTION);
    json_write_byte('[');
    for (uint32_t i = 0; i < count; i++)
        write_element(i, must(JS_GetPropertyUint32(context, array, i)), place);
    json_write_byte(']');
}

// A shape that is held does not change, though a toJSON further down may give the record another.
static void write_record(JSValue record, const Place *place) {
    JSObject *object = JS_VALUE_GET_OBJ(record);
    JSShape *shape = js_dup_shape(object->shape);
    bool first = true;
    json_write_byte('{');
    for (int i = 0; i < shape->prop_count; i++) {
        JSAtom name = shape->prop[i].atom;
        JSValue value = likely(object->shape == shape) ? hold(object->prop[i].u.value)
                                                       : must(JS_GetProperty(context, record, name));
        write_member(hold(JS_MKPTR(JS_TAG_STRING, atom_text(name))), value, place, &first);
    }
    json_write_byte('}');
    js_free_shape(context->rt, shape);
}

static void write_plain_object(JSValue object, const Place *place) {
    JSPropertyEnum *keys;
    uint32_t count;
    if (JS_GetOwnPropertyNames(context, &keys, &count, object, JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
        must(JS_EXCEPTION);
    bool first = true;
    json_write_byte('{');
    for (uint32_t i = 0; i < count; i++) {
        JSValue value = must(JS_GetProperty(context, object, keys[i].atom));
        write_member(must(JS_AtomToString(context, keys[i].atom)), value, place, &first);
    }
    json_write_byte('}');
    js_free_prop_enum(context, keys, count);
}

// Copies the entries first, since a getter among them could change the collection.
static void write_collection(JSObject *collection, const Place *place) {
    bool is_map = collection->class_id == JS_CLASS_MAP, first = true;
    JSMapState *state = collection->u.map_state;
    JSValue *entries = allocate(2 * state->record_count * sizeof(JSValue));
    uint32_t count = 0;
    struct list_head *link;
    list_for_each(link, &state->records) {
        JSMapRecord *record = list_entry(link, JSMapRecord, link);
        if (!record->empty) {
            entries[2 * count] = JS_DupValue(context, record->key);
            entries[2 * count++ + 1] = JS_DupValue(context, record->value);
        }
    }
    json_write_byte(is_map ? '{' : '[');
    for (uint32_t i = 0; i < count; i++) {
        JSValue key = entries[2 * i];
        if (!is_map)
            write_element(i, key, place);
        else if (JS_IsObject(key) || JS_IsSymbol(key))
            refuse(place, " is a Map with %s as a key, which has no JSON form", "an object or symbol");
        else
            write_member(must(JS_ToStringFree(context, key)), entries[2 * i + 1], place, &first);
    }
    json_write_byte(is_map ? '}' : ']');
    release(entries);
}

static _Noreturn void refuse_class(JSValue value, const Place *place) {
    JSClassID class_id = JS_VALUE_GET_OBJ(value)->class_id;
    if (class_id == JS_CLASS_PROMISE)
        refuse(place, " is a %s, which has no JSON form: await it", "Promise");
    JSAtom name = JS_IsFunction(context, value) ? JS_ATOM_function : context->rt->class_array[class_id].class_name;
    refuse(place, " is of the type %s, which has no JSON form", JS_AtomToCString(context, name));
}

static void write_contents(JSValue value, const Place *place) {
    JSObject *object = JS_VALUE_GET_OBJ(value);
    switch (object->class_id) {
    case JS_CLASS_NUMBER:
    case JS_CLASS_STRING:
    case JS_CLASS_BOOLEAN:
    case JS_CLASS_BIG_INT:
        write_value(object->u.object_data, place);
        return;
    }
    if (place->depth >= JSON_MAX_DEPTH)
        fail_with_text(FAIL_OUTPUT, "the result nests deeper than 512 levels");
    if (object->tmp_mark)
        refuse(place, " is %s, which has no JSON form", "a circular reference");
    object->tmp_mark = TRUE;
    switch (object->class_id) {
    case JS_CLASS_OBJECT:
        (object->shape->is_hashed && is_record(object) ? write_record : write_plain_object)(value, place);
        break;
    case JS_CLASS_ARRAY:
    case JS_CLASS_ARGUMENTS:
    case JS_CLASS_MAPPED_ARGUMENTS:
    case JS_CLASS_UINT8C_ARRAY ... JS_CLASS_FLOAT64_ARRAY:
        write_array(value, place);
        break;
    case JS_CLASS_MAP:
    case JS_CLASS_SET:
        write_collection(object, place);
        break;
    case JS_CLASS_PROXY:
        if (JS_IsFunction(context, value))
            refuse_class(value, place);
        (JS_IsArray(context, value) > 0 ? write_array : write_plain_object)(value, place);
        break;
    default:
        refuse_class(value, place);
    }
    object->tmp_mark = FALSE;
}

static void write_object(JSValue value, const Place *place) {
    if (likely(JS_IsUndefined(find_field(value, JS_ATOM_toJSON)))) {
        write_contents(value, place);
        return;
    }
    JSValue to_json = must(JS_GetProperty(context, value, JS_ATOM_toJSON));
    if (!JS_IsFunction(context, to_json)) {
        JS_FreeValue(context, to_json);
        write_contents(value, place);
        return;
    }
    JSValue key = must(JS_ToString(context, place->key));
    JSValue replacement = must(JS_CallFree(context, to_json, value, 1, &key));
    if (JS_IsNull(replacement) && JS_VALUE_GET_OBJ(value)->class_id == JS_CLASS_DATE)
        write_null_with_warning(place, "an invalid date");
    else
        (JS_IsObject(replacement) ? write_contents : write_value)(replacement, place);
    JS_FreeValue(context, replacement);
    JS_FreeValue(context, key);
}

static void write_big_integer(JSValue value) {
    size_t size;
    const char *digits = JS_ToCStringLen(context, &size, value);
    if (!digits)
        must(JS_EXCEPTION);
    json_write_raw(digits, size);
    JS_FreeCString(context, digits);
}

static void write_value(JSValue value, const Place *place) {
    switch (JS_VALUE_GET_NORM_TAG(value)) {
    case JS_TAG_INT:
        json_write_integer(JS_VALUE_GET_INT(value));
        break;
    case JS_TAG_FLOAT64:
        write_double(JS_VALUE_GET_FLOAT64(value), place);
        break;
    case JS_TAG_STRING:
    case JS_TAG_STRING_ROPE:
        write_string(value);
        break;
    case JS_TAG_BOOL:
        if (JS_VALUE_GET_BOOL(value))
            json_write_literal("true");
        else
            json_write_literal("false");
        break;
    case JS_TAG_SHORT_BIG_INT:
    case JS_TAG_BIG_INT:
        write_big_integer(value);
        break;
    case JS_TAG_OBJECT:
        write_object(value, place);
        break;
    case JS_TAG_SYMBOL:
        refuse(place, " is of the type %s, which has no JSON form", "Symbol");
    default:
        json_write_literal("null");
    }
}

static void write_result(JSValue value) {
    write_value(value, &(Place){NULL, JS_AtomToString(context, JS_ATOM_empty_string), 0});
    json_flush();
}
