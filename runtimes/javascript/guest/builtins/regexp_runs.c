// Scans runs of characters for the matcher, which would take a turn of its loop,
// or a call, for each. The patched libregexp.c includes this file.

enum { MAX_SCANNED_RANGES = 16, SEARCH_PREFIX_SIZE = 11 };

// Gives the size of the opcode at test if it matches one code unit of this text, and otherwise 0.
static int unit_test_size(const REExecContext *s, const uint8_t *test) {
    if (s->cbuf_type == 2) // it may have surrogate pairs
        return 0;
    if (*test == REOP_range && get_u16(test + 1) <= MAX_SCANNED_RANGES)
        return 3 + 4 * get_u16(test + 1);
    return *test == REOP_char || *test == REOP_dot || *test == REOP_any ? reopcode_info[*test].size : 0;
}

static force_inline BOOL in_ranges(const uint8_t *range, const uint8_t *end, uint32_t c) {
    for (; range < end; range += 4) {
        uint32_t bounds = get_u32(range);
        if (c <= bounds >> 16)
            return c >= (uint16_t)bounds;
    }
    return FALSE;
}

// Counts the code units, up to most, from at to the first for which test does not give outcome.
static size_t run_length(const REExecContext *s, const uint8_t *test, BOOL outcome, const uint8_t *at, size_t most) {
    int opcode = *test, wide = s->cbuf_type, folds = s->ignore_case;
    uint32_t operand = get_u16(test + 1);
    size_t count = 0, left = (s->cbuf_end - at) >> wide;
    for (most = left < most ? left : most; count < most; count++) {
        uint32_t c = wide ? ((const uint16_t *)at)[count] : at[count];
        BOOL matches;
        if (opcode == REOP_dot || opcode == REOP_any) {
            matches = opcode == REOP_any || !is_line_terminator(c);
        } else {
            c = folds ? lre_canonicalize(c, s->is_unicode) : c;
            matches = opcode == REOP_char ? c == operand : in_ranges(test + 3, test + 3 + 4 * operand, c);
        }
        if (matches != outcome)
            break;
    }
    return count;
}

static intptr_t lre_exec_backtrack(REExecContext *s, uint8_t **capture, StackInt *stack, int stack_len,
                                   const uint8_t *pc, const uint8_t *cptr, BOOL no_recurse);

// Matches a pattern that is not sticky. Its code begins with a loop over the
// starting places, which this replaces if it can rule most of them out.
static int search(REExecContext *s, uint8_t **capture, StackInt *stack, const uint8_t *code, const uint8_t *at) {
    const uint8_t *body = code + SEARCH_PREFIX_SIZE, *first = body;
    while (*first == REOP_save_start)
        first += reopcode_info[*first].size;
    if (*first == REOP_line_start && !s->multi_line)
        return lre_exec_backtrack(s, capture, stack, 0, body, at, FALSE);
    if (*first == REOP_simple_greedy_quant && get_u32(first + 5) > 0) // its least count
        first += reopcode_info[*first].size;
    if (!unit_test_size(s, first))
        return lre_exec_backtrack(s, capture, stack, 0, code, at, FALSE);

    for (;; at += 1 << s->cbuf_type) {
        at += run_length(s, first, FALSE, at, SIZE_MAX) << s->cbuf_type;
        if (at == s->cbuf_end)
            return 0;
        int outcome = lre_exec_backtrack(s, capture, stack, 0, body, at, FALSE);
        if (outcome)
            return outcome;
        memset(capture, 0, 2 * s->capture_count * sizeof(*capture));
    }
}
