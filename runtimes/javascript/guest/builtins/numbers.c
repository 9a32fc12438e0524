// Converts decimals of up to 15 digits, such as prices and readings, without long
// arithmetic. They and the powers of ten are exact as doubles, so one division
// rounds rightly, and no two of them give the same double.

enum { MAX_SHORT_DECIMAL_SIZE = 17 };

// Returns the size of the text, or 0 if number has more than nine digits before the point or six after.
static int print_short_decimal(char *into, double number) {
    double millionths = rint(fabs(number) * 1e6);
    if (!(millionths >= 1 && millionths < 1e15) || millionths / 1e6 != fabs(number))
        return 0;
    uint32_t whole = (int64_t)millionths / 1000000, fraction = (int64_t)millionths % 1000000;
    *into = '-';
    int size = number < 0;
    size += u32toa(into + size, whole);
    if (fraction)
        into[size++] = '.';
    for (; fraction; fraction = fraction % 100000 * 10)
        into[size++] = '0' + fraction / 100000;
    return size;
}

// text is a valid number that ends in NUL.
static bool read_short_decimal(const char *text, double *number) {
    int64_t digits = 0, scale = 1;
    bool negative = *text == '-', past_point = false;
    const char *start = text + negative, *at = start;
    for (; at - start < 15 && (is_digit(*at) || *at == '.'); at++) {
        if (*at == '.') {
            past_point = true;
        } else {
            digits = digits * 10 + (*at - '0');
            scale *= past_point ? 10 : 1;
        }
    }
    *number = (negative ? -(double)digits : digits) / scale;
    return !*at;
}
