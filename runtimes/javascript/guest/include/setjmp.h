// dtoa.c includes this header without using it, and WASI's refuses to be included.
