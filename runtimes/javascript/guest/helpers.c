// Binds the helpers whose arithmetic is the host's.

// No helper looks deeper than this into an argument.
enum { MAX_HELPER_DEPTH = 4 };

typedef struct {
    uint32_t tag, count;
} HelperHeader;

// Extends the message by a multiple of 8 bytes. The pointer lasts until the next call.
static void *extend(DynBuf *message, uint64_t size) {
    size = (size + 7) & ~7ull;
    if (size + message->size > MAX_BLOCK)
        host_fail(FAIL_MEMORY, NULL, 0, NULL, 0, 0);
    dbuf_realloc(message, message->size + size);
    message->size += size;
    return message->buf + message->size - size;
}

static void *put_header(DynBuf *message, HelperTag tag, uint32_t count, uint64_t payload_size) {
    HelperHeader *header = extend(message, sizeof(HelperHeader) + payload_size);
    *header = (HelperHeader){tag, count};
    return header + 1;
}

static bool put_numbers(DynBuf *message, const JSValue *values, uint32_t count) {
    size_t start = message->size;
    double *numbers = put_header(message, TAG_NUMBERS, count, (uint64_t)count * sizeof(double));
    for (uint32_t i = 0; i < count; i++) {
        if (!is_number(values[i])) {
            message->size = start;
            return false;
        }
        numbers[i] = as_double(values[i]);
    }
    return true;
}

// Each put function frees value, and returns false after an exception.
static bool put_value(DynBuf *message, JSValue value, int depth);

static bool put_list(DynBuf *message, JSValue array, int depth) {
    JSValue *values;
    uint32_t count;
    if (js_get_fast_array(context, array, &values, &count) && put_numbers(message, values, count))
        return true;
    if (js_get_length32(context, &count, array))
        return false;
    put_header(message, TAG_LIST, count, 0);
    for (uint32_t i = 0; i < count; i++)
        if (!put_value(message, JS_GetPropertyUint32(context, array, i), depth + 1))
            return false;
    return true;
}

static bool put_object(DynBuf *message, JSValue object, int depth) {
    JSPropertyEnum *keys;
    uint32_t count, i = 0;
    if (JS_GetOwnPropertyNames(context, &keys, &count, object, JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY))
        return false;
    put_header(message, TAG_OBJECT, count, 0);
    while (i < count && put_value(message, JS_AtomToString(context, keys[i].atom), depth) &&
           put_value(message, JS_GetProperty(context, object, keys[i].atom), depth + 1))
        i++;
    js_free_prop_enum(context, keys, count);
    return i == count;
}

static bool put_string(DynBuf *message, JSValue string) {
    size_t size;
    const char *text = JS_ToCStringLen(context, &size, string);
    if (text)
        memcpy(put_header(message, TAG_STRING, size, size), text, size);
    JS_FreeCString(context, text);
    return text;
}

static bool is_list(JSValue value) {
    JSClassID class_id = JS_VALUE_GET_OBJ(value)->class_id;
    return (class_id >= JS_CLASS_UINT8C_ARRAY && class_id <= JS_CLASS_FLOAT64_ARRAY) || JS_IsArray(context, value) > 0;
}

static bool put_value(DynBuf *message, JSValue value, int depth) {
    bool done = !JS_IsException(value);
    if (is_number(value))
        *(double *)put_header(message, TAG_NUMBER, 0, sizeof(double)) = as_double(value);
    else if (JS_IsString(value) || JS_IsBigInt(context, value))
        done = put_string(message, value);
    else if (JS_IsBool(value))
        put_header(message, TAG_BOOLEAN, JS_VALUE_GET_BOOL(value), 0);
    else if (is_nullish(value))
        put_header(message, TAG_NULL, 0, 0);
    else if (!JS_IsObject(value) || JS_IsFunction(context, value) || depth >= MAX_HELPER_DEPTH)
        put_header(message, TAG_OTHER, 0, 0);
    else
        done = (is_list(value) ? put_list : put_object)(message, value, depth);
    JS_FreeValue(context, value);
    return done;
}

static JSValue take_value(const uint8_t **at);

static JSValue take_array(const uint8_t **at, HelperHeader header) {
    JSValue *values = allocate(header.count * sizeof(JSValue));
    const double *numbers = (const double *)*at;
    if (header.tag == TAG_LIST) {
        for (uint32_t i = 0; i < header.count; i++)
            values[i] = take_value(at);
    } else {
        for (uint32_t i = 0; i < header.count; i++)
            values[i] = JS_NewFloat64(context, numbers[i]);
        *at += header.count * sizeof(double);
    }
    return new_array(values, header.count, header.count);
}

static JSValue take_value(const uint8_t **at) {
    HelperHeader header = *(const HelperHeader *)*at;
    const uint8_t *payload = *at += sizeof(HelperHeader);
    switch (header.tag) {
    case TAG_BOOLEAN:
        return JS_NewBool(context, header.count);
    case TAG_NUMBER:
    case TAG_INTEGER:
        *at += sizeof(double);
        return JS_NewFloat64(context, *(const double *)payload);
    case TAG_STRING:
        *at += (header.count + 7) & ~7u;
        return JS_NewStringLen(context, (const char *)payload, header.count);
    case TAG_NUMBERS:
    case TAG_INTEGERS:
    case TAG_LIST:
        return take_array(at, header);
    case TAG_OBJECT: {
        JSValue object = JS_NewObject(context);
        for (uint32_t i = 0; i < header.count; i++) {
            JSValue key = take_value(at);
            JS_DefinePropertyValueValue(context, object, key, take_value(at), JS_PROP_C_W_E);
        }
        return object;
    }
    default:
        return JS_NULL;
    }
}

static JSValue call_helper(JSContext *ctx, JSValue this_value, int argc, JSValue *argv, int id) {
    while (argc > 0 && JS_IsUndefined(argv[argc - 1]))
        argc--;
    DynBuf message;
    js_dbuf_init(ctx, &message);
    put_header(&message, TAG_LIST, argc, 0);
    int sent = 0;
    while (sent < argc && put_value(&message, JS_DupValue(ctx, argv[sent]), 0))
        sent++;
    int32_t size = sent == argc ? host_helper(id, message.buf, message.size) : 0;
    dbuf_free(&message);
    uint8_t *reply = sent == argc ? take_reply(size) : NULL;
    if (!reply)
        return JS_EXCEPTION;
    const uint8_t *at = reply;
    JSValue result = take_value(&at);
    release(reply);
    return result;
}

// A helper's position among names is its id.
static void add_helpers(JSValue names) {
    JSValue *values;
    uint32_t count;
    js_get_fast_array(context, names, &values, &count);
    for (uint32_t id = 0; id < count; id++) {
        const char *name = JS_ToCString(context, values[id]);
        JSValue helper = JS_NewCFunctionMagic(context, call_helper, name, 0, JS_CFUNC_generic_magic, id);
        JS_DefinePropertyValueStr(context, context->global_obj, name, helper, JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
    }
}
