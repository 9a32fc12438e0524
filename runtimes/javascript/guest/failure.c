// Turns an exception into the item's error.

// Holds, as its stack, where the last value that is not an Error was thrown.
static JSValue throw_site = JS_UNDEFINED;

static void note_throw(void) {
    if (JS_IsUndefined(throw_site))
        throw_site = JS_NewObjectProto(context, JS_NULL);
    build_backtrace(context, throw_site, NULL, 0, 0, 0);
}

// Converts without leaving an exception behind; the text is never freed.
static const char *text_of(JSValue value, size_t *size) {
    const char *text = JS_IsException(value) ? NULL : JS_ToCStringLen(context, size, value);
    if (!text)
        JS_FreeValue(context, JS_GetException(context));
    return text;
}

static _Noreturn void fail_with(Failure failure, JSValue thrown) {
    bool is_error = JS_IsError(context, thrown);
    size_t message_size = 0, stack_size = 0;
    const char *message = NULL, *stack = NULL;

    JSValue site = is_error ? thrown : throw_site;
    if (JS_IsObject(site))
        stack = text_of(JS_GetProperty(context, site, JS_ATOM_stack), &stack_size);

    if (!is_error && JS_IsObject(thrown) && !JS_IsFunction(context, thrown))
        message = text_of(JS_JSONStringify(context, thrown, JS_UNDEFINED, JS_UNDEFINED), &message_size);
    if (!message)
        message = text_of(thrown, &message_size);
    if (!message || !message_size) {
        message = "the script threw a value that has no text";
        message_size = strlen(message);
    }
    host_fail(failure, message, message_size, stack, stack ? stack_size : 0, 0);
}

static _Noreturn void fail_with_text(Failure failure, const char *message) {
    host_fail(failure, message, strlen(message), NULL, 0, 0);
}

// Ends the item if value is an exception.
static inline JSValue must(JSValue value) {
    if (unlikely(JS_IsException(value)))
        fail_with(FAIL_SCRIPT, JS_GetException(context));
    return value;
}
