// QuickJS's allocator: free lists by size class over a bump pointer, and libc for
// large blocks. It never returns NULL, since the host ends an item that runs out.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "host.h"

enum { BLOCK_HEADER = 4, BLOCK_STEP = 8, MAX_SMALL_BLOCK = 508, SLAB_SIZE = 32 << 10, MAX_BLOCK = 0x7fff0000 };

// The bytes in use, which pace the cycle collector.
static size_t allocated_bytes;
static uint8_t *slab, *slab_end;
static void *free_blocks[(MAX_SMALL_BLOCK + BLOCK_HEADER) / BLOCK_STEP + 1];

#define SIZE_OF(block) (((uint32_t *)(block))[-1])

static size_t usable_size(const void *block) { return block ? SIZE_OF(block) : 0; }

static inline size_t size_class(size_t size) { return (size + BLOCK_HEADER + BLOCK_STEP - 1) / BLOCK_STEP; }

// Resizes libc's block, which starts one step before ours.
static __attribute__((noinline)) void *resize_large(void *block, size_t size) {
    uint8_t *raw = size > MAX_BLOCK ? NULL : realloc(block ? (uint8_t *)block - BLOCK_STEP : NULL, size + BLOCK_STEP);
    if (raw) {
        SIZE_OF(raw + BLOCK_STEP) = size;
        return raw + BLOCK_STEP;
    }
    host_fail(FAIL_MEMORY, NULL, 0, NULL, 0, 0);
}

static __attribute__((noinline)) void *allocate_slowly(size_t size);

static inline void *allocate(size_t size) {
    if (__builtin_expect(size > MAX_SMALL_BLOCK, 0))
        return allocate_slowly(size);
    size_t class = size_class(size), bytes = class * BLOCK_STEP;
    void *block = free_blocks[class];
    if (block) {
        free_blocks[class] = *(void **)block;
    } else {
        if (__builtin_expect(bytes > (size_t)(slab_end - slab), 0))
            return allocate_slowly(size);
        block = slab + BLOCK_HEADER;
        slab += bytes;
        SIZE_OF(block) = bytes - BLOCK_HEADER;
    }
    allocated_bytes += bytes - BLOCK_HEADER;
    return block;
}

static void start_slab(void) {
    uint8_t *raw = resize_large(NULL, SLAB_SIZE);
    slab = raw + BLOCK_STEP - BLOCK_HEADER;
    slab_end = raw + SLAB_SIZE;
}

static void *allocate_slowly(size_t size) {
    if (size > MAX_SMALL_BLOCK) {
        allocated_bytes += size;
        return resize_large(NULL, size);
    }
    start_slab();
    return allocate(size);
}

static inline void release(void *block) {
    if (!block)
        return;
    size_t size = SIZE_OF(block);
    allocated_bytes -= size;
    if (__builtin_expect(size > MAX_SMALL_BLOCK, 0)) {
        free((uint8_t *)block - BLOCK_STEP);
        return;
    }
    *(void **)block = free_blocks[size_class(size)];
    free_blocks[size_class(size)] = block;
}

static void *reallocate(void *block, size_t size) {
    if (!size) {
        release(block);
        return NULL;
    }
    size_t old = usable_size(block);
    if (size <= old && (old <= MAX_SMALL_BLOCK || size > old / 2))
        return block;
    if (old > MAX_SMALL_BLOCK && size > MAX_SMALL_BLOCK) {
        allocated_bytes += size - old;
        return resize_large(block, size);
    }
    void *moved = allocate(size);
    if (block)
        memcpy(moved, block, old < size ? old : size);
    release(block);
    return moved;
}

// Holes left by start-up are scattered over many pages, each of which would have
// to be restored after an item. New blocks lie together instead.
static void forget_free_blocks(void) {
    memset(free_blocks, 0, sizeof(free_blocks));
    start_slab();
}

struct JSMallocState;
static void *allocate_for_runtime(struct JSMallocState *state, size_t size) { return allocate(size); }
