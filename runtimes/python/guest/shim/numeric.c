// What numpy and translated Fortran expect of the platform.

#include <math.h>

#include "glue.h"

// See patches/numpy/3-float-status.patch.
int npy_soft_fpstatus;

void fail_not_built(const char *routine) {
    fail_now(PyExc_NotImplementedError, "the routine %s is not part of Petri's Python", routine);
}

// Unlike libf2c's, these see the sign of a zero, as LAPACK requires.
double d_sign(double *size, double *sign) { return copysign(*size, *sign); }
double r_sign(float *size, float *sign) { return copysignf(*size, *sign); }

void s_stop(char *message, int length) { fail_now(PyExc_RuntimeError, "Fortran STOP %.*s", length, message); }
void sig_die(const char *message, int) { fail_now(PyExc_RuntimeError, "Fortran: %s", message); }
void exit_(int *status) { fail_now(PyExc_RuntimeError, "Fortran EXIT %d", *status); }

// libf2c asks for one when a scratch unit is opened.
FILE *tmpfile(void) {
    errno = EROFS;
    return NULL;
}
