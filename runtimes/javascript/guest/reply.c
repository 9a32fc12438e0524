// Takes the reply that a host call announced, with a NUL after it. If it is an
// error, this throws a TypeError and returns NULL.
static uint8_t *take_reply(int32_t size) {
    uint8_t *reply = allocate(abs(size) + 1);
    host_read_reply(reply);
    reply[abs(size)] = 0;
    if (size >= 0)
        return reply;
    JS_ThrowTypeError(context, "%s", reply);
    release(reply);
    return NULL;
}
