// The few things that the prelude cannot do in JavaScript. Only it can reach
// them, and it passes the types that they expect.

#include <wasi/api.h>

// Takes [url, base, field, value] as JSON, and replies with the URL's parts.
HOST_IMPORT("parse_url") int32_t host_parse_url(const void *request, size_t size);

#define NATIVE(name) static JSValue name(JSContext *ctx, JSValue this_value, int argc, JSValue *argv)

// Calls use with a string's UTF-8.
static JSValue with_text(JSValue string, JSValue *argv, JSValue (*use)(const char *, size_t, JSValue *)) {
    size_t size;
    const char *text = JS_ToCStringLen(context, &size, string);
    if (!text)
        return JS_EXCEPTION;
    JSValue result = use(text, size, argv);
    JS_FreeCString(context, text);
    return result;
}

static JSValue log_text(const char *text, size_t size, JSValue *argv) {
    host_log(text, size);
    return JS_UNDEFINED;
}

static JSValue text_to_buffer(const char *text, size_t size, JSValue *argv) {
    return JS_NewArrayBufferCopy(context, (const uint8_t *)text, size);
}

static JSValue parse_url_text(const char *request, size_t size, JSValue *argv) {
    uint8_t *reply = take_reply(host_parse_url(request, size));
    JSValue parts = reply ? read_json(reply, false) : JS_EXCEPTION;
    release(reply);
    return parts;
}

// Returns [head, body].
static JSValue fetch_text(const char *head, size_t head_size, JSValue *argv) {
    size_t body_size;
    uint8_t *body = JS_GetArrayBuffer(context, &body_size, argv[1]);
    if (!body)
        return JS_EXCEPTION;
    int32_t size = host_fetch(head, head_size, body, body_size);
    uint8_t *reply = take_reply(size);
    if (!reply)
        return JS_EXCEPTION;
    body = (uint8_t *)memchr(reply, '\n', size) + 1;
    JSValue pair[] = {read_json(reply, false), JS_NewArrayBufferCopy(context, body, reply + size - body)};
    release(reply);
    return array_of(pair, countof(pair));
}

NATIVE(native_log) { return with_text(argv[0], argv, log_text); }
NATIVE(native_encode) { return with_text(argv[0], argv, text_to_buffer); }
NATIVE(native_parse_url) { return with_text(argv[0], argv, parse_url_text); }
NATIVE(native_fetch) { return with_text(argv[0], argv, fetch_text); }

NATIVE(native_decode) {
    size_t size;
    uint8_t *bytes = JS_GetArrayBuffer(ctx, &size, argv[0]);
    return bytes ? JS_NewStringLen(ctx, (char *)bytes, size) : JS_EXCEPTION;
}

// Fills an ArrayBuffer from the item's random stream.
NATIVE(native_randomize) {
    size_t size;
    uint8_t *bytes = JS_GetArrayBuffer(ctx, &size, argv[0]);
    if (!bytes)
        return JS_EXCEPTION;
    (void)__wasi_random_get(bytes, size);
    return JS_UNDEFINED;
}

static JSValue new_natives(void) {
    static const JSCFunctionListEntry functions[] = {
        JS_CFUNC_DEF("log", 1, native_log),       JS_CFUNC_DEF("encode", 1, native_encode),
        JS_CFUNC_DEF("decode", 1, native_decode), JS_CFUNC_DEF("parseURL", 1, native_parse_url),
        JS_CFUNC_DEF("fetch", 2, native_fetch),   JS_CFUNC_DEF("randomize", 1, native_randomize),
    };
    JSValue natives = JS_NewObject(context);
    JS_SetPropertyFunctionList(context, natives, functions, countof(functions));
    return natives;
}
