// Each routine of BLAS is undone, in each precision, layout and interface. Between
// a call and its rollback, untracked code changes every element that the routine
// left alone, so a backup that is too wide fails too.
// REQUIRES: openblas
// RUN: %cc -O0 %s -lopenblas -o %t && env OPENBLAS_NUM_THREADS=1 %t
#include "undo.h"

#include <cblas.h>

enum { Bytes = 16 * 100, M = 3, N = 5, K = 2, LD = 8, INC = -2 };
static _Alignas(16) unsigned char in[Bytes], out[2][Bytes], before[2][Bytes],
    expected[2][Bytes];
static void *const a = in, *const x = out[0], *const y = out[1];

/* Fills the arrays with numbers of `size` bytes. */
CKPT_UNTRACKED static void fill(size_t size) {
  for (size_t i = 0; i < Bytes / size; i++)
    for (int which = 0; which < 3; which++) {
      double wide =
          1.1 + 0.0137 * (double)((i * i + 7 * i) % 101) + 1.7 * which;
      float narrow = (float)wide;
      memcpy((which < 2 ? out[which] : in) + i * size,
             size == 4 ? (void *)&narrow : &wide, size);
    }
  memcpy(before, out, sizeof out);
}

CKPT_UNTRACKED static void mark_untouched(size_t size) {
  CHECK(memcmp(before, out, sizeof out) != 0);
  memcpy(expected, before, sizeof out);
  for (int which = 0; which < 2; which++)
    for (size_t at = 0; at < Bytes; at += size)
      if (memcmp(out[which] + at, before[which] + at, size) == 0)
        expected[which][at] = ++out[which][at];
}

#define UNDONE(call)                                                           \
  fill(real);                                                                  \
  start_ckpt();                                                                \
  call;                                                                        \
  mark_untouched(size);                                                        \
  try_commit(false);                                                           \
  CHECK(memcmp(expected, out, sizeof out) == 0);

/* `alpha` is how the precision passes a scalar, and `h` is the prefix of the
   routines that are symmetric for real numbers and Hermitian for complex ones. */
#define CBLAS(p, h, hb, hp, ger, alpha)                                        \
  UNDONE(cblas_##p##swap(N, x, INC, y, 3))                                     \
  UNDONE(cblas_##p##scal(N, alpha, x, 2))                                      \
  UNDONE(cblas_##p##copy(N, a, 1, y, INC))                                     \
  UNDONE(cblas_##p##axpy(N, alpha, a, 1, y, INC))                              \
  UNDONE(cblas_##p##axpby(N, alpha, a, 1, alpha, y, 3))                        \
  UNDONE(                                                                      \
      cblas_##p##gemv(order, trans, M, N, alpha, a, LD, a, 1, alpha, y, INC))  \
  UNDONE(cblas_##p##gbmv(order, trans, M, N, 1, 1, alpha, a, LD, a, 1, alpha,  \
                         y, INC))                                              \
  UNDONE(cblas_##h##mv(order, uplo, N, alpha, a, LD, a, 1, alpha, y, INC))     \
  UNDONE(cblas_##hb##mv(order, uplo, N, K, alpha, a, LD, a, 1, alpha, y, INC)) \
  UNDONE(cblas_##hp##mv(order, uplo, N, alpha, a, a, 1, alpha, y, INC))        \
  UNDONE(cblas_##p##trmv(order, uplo, trans, CblasNonUnit, N, a, LD, x, INC))  \
  UNDONE(                                                                      \
      cblas_##p##tbsv(order, uplo, trans, CblasNonUnit, N, K, a, LD, x, INC))  \
  UNDONE(cblas_##p##tpmv(order, uplo, trans, CblasNonUnit, N, a, x, INC))      \
  UNDONE(cblas_##ger(order, M, N, alpha, a, 1, a, 2, y, LD))                   \
  UNDONE(cblas_##h##r(order, uplo, N, 2, a, 1, y, LD))                         \
  UNDONE(cblas_##h##r2(order, uplo, N, alpha, a, 1, a, 2, y, LD))              \
  UNDONE(cblas_##hp##r(order, uplo, N, 2, a, 1, y))                            \
  UNDONE(cblas_##hp##r2(order, uplo, N, alpha, a, 1, a, 2, y))                 \
  UNDONE(cblas_##p##gemm(order, trans, trans, M, N, K, alpha, a, LD, a, LD,    \
                         alpha, y, LD))                                        \
  UNDONE(cblas_##h##mm(order, CblasLeft, uplo, M, N, alpha, a, LD, a, LD,      \
                       alpha, y, LD))                                          \
  UNDONE(                                                                      \
      cblas_##p##syrk(order, uplo, trans, N, K, alpha, a, LD, alpha, y, LD))   \
  UNDONE(cblas_##p##syr2k(order, uplo, trans, N, K, alpha, a, LD, a, LD,       \
                          alpha, y, LD))                                       \
  UNDONE(cblas_##p##trsm(order, CblasLeft, uplo, trans, CblasNonUnit, M, N,    \
                         alpha, a, LD, y, LD))

static void test_cblas(CBLAS_ORDER order, CBLAS_TRANSPOSE trans,
                       CBLAS_UPLO uplo) {
  size_t real = 4, size = 4;
  CBLAS(s, ssy, ssb, ssp, sger, 2)
  UNDONE(cblas_srot(N, x, 2, y, INC, 0.6F, 0.8F))
  size = 8;
  CBLAS(c, che, chb, chp, cgerc, in + 400)
  UNDONE(cblas_cdotc_sub(N, a, 1, a, 2, y))
  real = 8;
  CBLAS(d, dsy, dsb, dsp, dger, 2)
  UNDONE(cblas_drotg(x, y, (double *)x + 1, (double *)y + 1))
  size = 16;
  CBLAS(z, zhe, zhb, zhp, zgeru, in + 400)
  UNDONE(cblas_zdscal(N, 2, x, 3))
  UNDONE(cblas_zherk(order, uplo, CblasNoTrans, N, K, 2, a, LD, 2, y, LD))
}

typedef const void *P;
void daxpy_(P, P, P, P, P, P), dswap_(P, P, P, P, P),
    dgemv_(P, P, P, P, P, P, P, P, P, P, P), dtrsv_(P, P, P, P, P, P, P, P),
    dger_(P, P, P, P, P, P, P, P, P), dspr_(P, P, P, P, P, P),
    dsyr2_(P, P, P, P, P, P, P, P, P), dsyrk_(P, P, P, P, P, P, P, P, P, P),
    dtrmm_(P, P, P, P, P, P, P, P, P, P, P),
    zgemm_(P, P, P, P, P, P, P, P, P, P, P, P, P);

static void test_fortran(const char *trans, const char *uplo) {
  const int m = M, n = N, k = K, ld = LD, one = 1, inc = INC;
  size_t real = 8, size = 8;
  UNDONE(daxpy_(&n, a, a, &one, y, &inc))
  UNDONE(dswap_(&n, x, &k, y, &inc))
  UNDONE(dgemv_(trans, &m, &n, a, a, &ld, a, &one, a, y, &inc))
  UNDONE(dtrsv_(uplo, trans, "N", &n, a, &ld, x, &inc))
  UNDONE(dger_(&m, &n, a, a, &one, a, &k, y, &ld))
  UNDONE(dspr_(uplo, &n, a, a, &one, y))
  UNDONE(dsyr2_(uplo, &n, a, a, &one, a, &k, y, &ld))
  UNDONE(dsyrk_(uplo, trans, &n, &k, a, a, &ld, a, y, &ld))
  UNDONE(dtrmm_("L", uplo, trans, "N", &m, &n, a, a, &ld, y, &ld))
  size = 16;
  UNDONE(zgemm_(trans, trans, &m, &n, &k, a, a, &ld, a, &ld, a, y, &ld))
}

int main(void) {
  for (int i = 0; i < 8; i++)
    test_cblas(i & 1 ? CblasRowMajor : CblasColMajor,
               i & 2 ? CblasTrans : CblasNoTrans,
               i & 4 ? CblasUpper : CblasLower);
  test_fortran("n", "U");
  test_fortran("T", "l");
}
