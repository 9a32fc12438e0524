// The LAPACK and BLAS routines that f2c cannot translate, since they are
// Fortran 90 or ask the compiler about its numbers.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <limits>

namespace {

using std::complex;
template <class T> using limits = std::numeric_limits<T>;

// The norm of n elements of `parts` reals each. The plain sum of squares is
// redone at a power-of-two scale when it overflows or may have underflowed.
template <class T> double norm(int n, const T *x, int step, int parts) {
    auto sum_of_squares = [=](double scale) {
        double sum = 0;
        for (int part = 0; part < parts; part++) {
            for (int i = 0, at = part; i < n; i++, at += std::abs(step) * parts) {
                sum += (x[at] * scale) * (x[at] * scale);
            }
        }
        return sum;
    };
    double sum = sum_of_squares(1);
    if (sum >= 0x1p-900 && sum <= limits<double>::max()) {
        return std::sqrt(sum);
    }
    double scale = sum < 1 ? 0x1p600 : 0x1p-600;
    return std::sqrt(sum_of_squares(scale)) / scale;
}

// Adds more^2 to the value scale^2 * sum.
template <class T> void add_square(double more, T *scale, T *sum) {
    double before = *sum == 0 ? 0 : *scale * std::sqrt(double{*sum});
    double total = std::isnan(more + before) ? NAN : std::hypot(more, before);
    bool usable = total > 0 && total <= limits<T>::max();
    *scale = usable ? total : 1;
    *sum = usable ? 1 : total;
}

template <class T> T length(T f, T g) {
    T sum = f * f + g * g;
    return sum > limits<T>::min() / limits<T>::epsilon() && sum <= limits<T>::max() ? std::sqrt(sum) : std::hypot(f, g);
}

// The plane rotation (c, s) that takes (f, g) to (r, 0), with LAPACK's signs.
template <class T> void rotation(T f, T g, T *c, T *s, T *r) {
    if (g == 0) {
        *c = 1, *s = 0, *r = f;
    } else if (f == 0) {
        *c = 0, *s = std::copysign(T{1}, g), *r = std::abs(g);
    } else {
        *r = std::copysign(length(f, g), f);
        *c = f / *r, *s = g / *r;
    }
}

template <class T> void rotation(complex<T> f, complex<T> g, T *c, complex<T> *s, complex<T> *r) {
    T size_f = std::abs(f), size_g = std::abs(g), size = length(size_f, size_g);
    if (size_g == 0) {
        *c = 1, *s = 0, *r = f;
        return;
    }
    complex<T> direction = size_f == 0 ? complex<T>{1} : f / size_f;
    *c = size_f / size, *s = direction * (std::conj(g) / size), *r = direction * size;
}

// BLAS's rotation, whose r has the sign of the larger input, and which leaves
// in b a number from which c and s can be recovered.
template <class T> void blas_rotation(T *a, T *b, T *c, T *s) {
    if (*b == 0) {
        *c = 1, *s = 0;
        return;
    }
    bool a_is_larger = std::abs(*a) > std::abs(*b);
    T r = std::copysign(length(*a, *b), a_is_larger ? *a : *b);
    *c = *a / r, *s = *b / r, *a = r;
    *b = a_is_larger ? *s : *c != 0 ? 1 / *c : 1;
}

template <class T> T machine_constant(char which) {
    switch (which | 0x20) {
    case 'e':
        return limits<T>::epsilon() / 2;
    case 'p':
        return limits<T>::epsilon();
    case 's':
    case 'u':
        return limits<T>::min();
    case 'o':
        return limits<T>::max();
    case 'b':
        return limits<T>::radix;
    case 'n':
        return limits<T>::digits;
    case 'm':
        return limits<T>::min_exponent;
    case 'l':
        return limits<T>::max_exponent;
    case 'r':
        return 1;
    default:
        return 0;
    }
}

} // namespace

// R and C are the precision's real and complex letters.
#define DEFINE_ROUTINES(T, R, C)                                                                                       \
    T R##nrm2_(int *n, T *x, int *step) { return norm(*n, x, *step, 1); }                                              \
    T R##C##nrm2_(int *n, T *x, int *step) { return norm(*n, x, *step, 2); }                                           \
    void R##lassq_(int *n, T *x, int *step, T *scale, T *sum) { add_square(norm(*n, x, *step, 1), scale, sum); }       \
    void C##lassq_(int *n, T *x, int *step, T *scale, T *sum) { add_square(norm(*n, x, *step, 2), scale, sum); }       \
    void R##lartg_(T *f, T *g, T *c, T *s, T *r) { rotation(*f, *g, c, s, r); }                                        \
    void C##lartg_(complex<T> *f, complex<T> *g, T *c, complex<T> *s, complex<T> *r) { rotation(*f, *g, c, s, r); }    \
    void R##rotg_(T *a, T *b, T *c, T *s) { blas_rotation(a, b, c, s); }                                               \
    void C##rotg_(complex<T> *a, complex<T> *b, T *c, complex<T> *s) { rotation(*a, *b, c, s, a); }                    \
    T R##lamch_(char *which, int) { return machine_constant<T>(*which); }                                              \
    T R##lamc3_(T *a, T *b) { return *a + *b; }                                                                        \
    int ixmax##R##_(T *x, int *first, int *last) {                                                                     \
        return std::max_element(x + *first - 1, x + *last) - x + 2 - *first;                                           \
    }

extern "C" {

DEFINE_ROUTINES(float, s, c)
DEFINE_ROUTINES(double, d, z)

// The caller also returns the error, which numpy and scipy raise.
void xerbla_(char *routine, int *argument, int length) {
    std::fprintf(stderr, "LAPACK: argument %d of %.*s has an illegal value\n", *argument, length, routine);
}

// These choose block sizes for the two-stage routines, which are left out.
int iparam2stage_(int *, char *, char *, int *, int *, int *, int *, int, int) { return -1; }
}
