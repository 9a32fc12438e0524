// wasi-libc has no setjmp. tools/unwind.py gives these two their meaning.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

typedef long jmp_buf[4];

int setjmp(jmp_buf target) __attribute__((returns_twice));
void longjmp(jmp_buf target, int value) __attribute__((noreturn));

#ifdef __cplusplus
}
#endif
