// libdevice, in terms of the host's libm. Results may differ from a GPU's in
// the last places.

#include "device.h"

#include <algorithm>
#include <cmath>
#include <limits>

#define UNARY(name, T, Result, expression)                                     \
  LIBDEVICE(Result, name)(T x) { return expression; }
#define BINARY(name, T, expression)                                            \
  LIBDEVICE(T, name)(T x, T y) { return expression; }
/// Both precisions of a function of doubles and its `f` form.
#define REAL1(name, expression)                                                \
  UNARY(name, double, double, expression)                                      \
  UNARY(name##f, float, float, expression)
#define LIBM1(name)                                                            \
  UNARY(name, double, double, name(x)) UNARY(name##f, float, float, name##f(x))
#define LIBM2(name)                                                            \
  BINARY(name, double, name(x, y)) BINARY(name##f, float, name##f(x, y))
#define LIBM_TO(Result, name)                                                  \
  UNARY(name, double, Result, name(x)) UNARY(name##f, float, Result, name##f(x))
#define LIBM_WITH(name, Double, Float)                                         \
  LIBDEVICE(double, name)(double x, Double y) { return name(x, y); }           \
  LIBDEVICE(float, name##f)(float x, Float y) { return name##f(x, y); }

// clang-format off
LIBM1(acos) LIBM1(acosh) LIBM1(asin) LIBM1(asinh) LIBM1(atan) LIBM1(atanh)
LIBM1(cbrt) LIBM1(ceil) LIBM1(cos) LIBM1(cosh) LIBM1(erf) LIBM1(erfc)
LIBM1(exp) LIBM1(exp10) LIBM1(exp2) LIBM1(expm1) LIBM1(fabs) LIBM1(floor)
LIBM1(j0) LIBM1(j1) LIBM1(log) LIBM1(log10) LIBM1(log1p) LIBM1(log2)
LIBM1(logb) LIBM1(nearbyint) LIBM1(rint) LIBM1(round) LIBM1(sin) LIBM1(sinh)
LIBM1(sqrt) LIBM1(tan) LIBM1(tanh) LIBM1(tgamma) LIBM1(trunc) LIBM1(y0) LIBM1(y1)
LIBM1(lgamma)
LIBM2(atan2) LIBM2(copysign) LIBM2(fdim) LIBM2(fmax) LIBM2(fmin) LIBM2(fmod)
LIBM2(hypot) LIBM2(nextafter) LIBM2(pow) LIBM2(remainder)
LIBM_TO(int, ilogb) LIBM_TO(long long, llrint) LIBM_TO(long long, llround)
LIBM_WITH(frexp, int *, int *) LIBM_WITH(ldexp, int, int)
LIBM_WITH(scalbn, int, int) LIBM_WITH(modf, double *, float *)

REAL1(rsqrt, 1 / std::sqrt(x))
REAL1(rcbrt, 1 / std::cbrt(x))
REAL1(sinpi, std::sin(M_PIl * std::remainder(x, 2)))
REAL1(cospi, std::cos(M_PIl * std::remainder(x, 2)))
REAL1(normcdf, std::erfc(-x * M_SQRT1_2) / 2)

#define FAST(name) UNARY(fast_##name, float, float, name(x))
FAST(cosf) FAST(sinf) FAST(tanf) FAST(expf) FAST(exp10f) FAST(logf) FAST(log2f)
FAST(log10f)
BINARY(fast_powf, float, powf(x, y))
BINARY(fast_fdividef, float, x / y)
UNARY(saturatef, float, float, fminf(fmaxf(x, 0), 1))
UNARY(frsqrt_rn, float, float, 1 / std::sqrt(double(x)))

// rounding.cpp has the forms that do not round to nearest.
#define ROUNDED(prefix, T)                                                     \
  BINARY(prefix##add_rn, T, x + y) BINARY(prefix##sub_rn, T, x - y)            \
  BINARY(prefix##mul_rn, T, x * y) BINARY(prefix##div_rn, T, x / y)            \
  UNARY(prefix##rcp_rn, T, T, 1 / x) UNARY(prefix##sqrt_rn, T, T, std::sqrt(x))
ROUNDED(f, float) ROUNDED(d, double)

#define FMA(name, T) LIBDEVICE(T, name)(T x, T y, T z) { return std::fma(x, y, z); }
FMA(fmaf_ieee_rn, float) FMA(fma, double) FMA(fma_rn, double) FMA(fmaf, float) FMA(fmaf_rn, float)

#define SINCOS(name, T)                                                        \
  LIBDEVICE(void, name)(T x, T *sine, T *cosine) {                             \
    *sine = std::sin(x), *cosine = std::cos(x);                                \
  }
SINCOS(sincos, double) SINCOS(sincosf, float) SINCOS(fast_sincosf, float)

#define SINCOSPI(name, T)                                                      \
  LIBDEVICE(void, name)(T x, T *sine, T *cosine) {                             \
    *sine = __ckpt_device___nv_sinpi(x), *cosine = __ckpt_device___nv_cospi(x);\
  }
SINCOSPI(sincospi, double) SINCOSPI(sincospif, float)

/// Returns the x from -28 to 28 for which \p decreasing gives \p y.
template <class F> static double solve(F decreasing, double y) {
  double low = -28, high = 28, x = 0;
  while (low < x && x < high) {
    (decreasing(x) > y ? low : high) = x;
    x = (low + high) / 2;
  }
  return high;
}
static double inverseErfc(double y) {
  return y > 0 && y < 2 ? solve([](double t) { return erfc(t); }, y) : y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
}
REAL1(erfcinv, inverseErfc(x))
REAL1(erfinv, std::fabs(x) < 0.5 ? solve([](double t) { return -erf(t); }, -x) : inverseErfc(1.0 - x))
REAL1(normcdfinv, -M_SQRT2 * inverseErfc(2.0 * x))
BINARY(rhypot, double, 1 / hypot(x, y)) BINARY(rhypotf, float, 1 / hypotf(x, y))
#define NORM(suffix, T)                                                        \
  LIBDEVICE(T, norm3d##suffix)(T x, T y, T z) { return std::hypot(x, y, z); }  \
  LIBDEVICE(T, rnorm3d##suffix)(T x, T y, T z) { return 1 / std::hypot(x, y, z); } \
  LIBDEVICE(T, nan##suffix)(const char *) { return NAN; }                      \
  LIBDEVICE(T, remquo##suffix)(T x, T y, int *quotient) { return std::remquo(x, y, quotient); }
NORM(, double) NORM(f, float)

LIBDEVICE(double, powi)(double x, int n) { return std::pow(x, n); }
LIBDEVICE(float, powif)(float x, int n) { return std::pow(x, n); }

UNARY(isnanf, float, int, std::isnan(x)) UNARY(isnand, double, int, std::isnan(x))
UNARY(isinff, float, int, std::isinf(x)) UNARY(isinfd, double, int, std::isinf(x))
UNARY(finitef, float, int, std::isfinite(x))
UNARY(isfinited, double, int, std::isfinite(x))
UNARY(signbitf, float, int, std::signbit(x))
UNARY(signbitd, double, int, std::signbit(x))

/// A GPU's conversions saturate.
template <class Integer> static Integer saturate(double x) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(x))
    return 0;
  return x <= double(Limits::min())   ? Limits::min()
         : x >= double(Limits::max()) ? Limits::max()
                                      : Integer(x);
}

#define TO_INTEGER(name, Real, Integer)                                        \
  UNARY(Real##2##name##_rn, Real, Integer, saturate<Integer>(std::rint(x)))    \
  UNARY(Real##2##name##_rz, Real, Integer, saturate<Integer>(x))               \
  UNARY(Real##2##name##_rd, Real, Integer, saturate<Integer>(std::floor(x)))   \
  UNARY(Real##2##name##_ru, Real, Integer, saturate<Integer>(std::ceil(x)))    \
  UNARY(name##2##Real##_rn, Integer, Real, x)
#define CONVERSIONS(name, Integer)                                             \
  TO_INTEGER(name, float, Integer) TO_INTEGER(name, double, Integer)
CONVERSIONS(int, int32_t) CONVERSIONS(uint, uint32_t)
CONVERSIONS(ll, int64_t) CONVERSIONS(ull, uint64_t)
UNARY(double2float_rn, double, float, x)

#define AS(name, From, To) UNARY(name, From, To, bitCast<To>(x))
AS(float_as_int, float, int) AS(int_as_float, int, float)
AS(float_as_uint, float, unsigned) AS(uint_as_float, unsigned, float)
AS(double_as_longlong, double, int64_t) AS(longlong_as_double, int64_t, double)
UNARY(double2hiint, double, int, bitCast<uint64_t>(x) >> 32)
UNARY(double2loint, double, int, bitCast<uint64_t>(x))
LIBDEVICE(double, hiloint2double)(uint32_t high, uint32_t low) {
  return bitCast<double>(uint64_t(high) << 32 | low);
}

#define MIN_MAX(prefix, T)                                                     \
  BINARY(prefix##min, T, std::min(x, y)) BINARY(prefix##max, T, std::max(x, y))
MIN_MAX(, int32_t) MIN_MAX(u, uint32_t) MIN_MAX(ll, int64_t) MIN_MAX(ull, uint64_t)
UNARY(abs, int, int, x < 0 ? -unsigned(x) : x)
UNARY(llabs, int64_t, int64_t, x < 0 ? -uint64_t(x) : x)
UNARY(popc, uint32_t, int, __builtin_popcount(x))
UNARY(popcll, uint64_t, int, __builtin_popcountll(x))
UNARY(clz, uint32_t, int, x ? __builtin_clz(x) : 32)
UNARY(clzll, uint64_t, int, x ? __builtin_clzll(x) : 64)
UNARY(ffs, int, int, __builtin_ffs(x))
UNARY(ffsll, int64_t, int, __builtin_ffsll(x))
UNARY(brev, uint32_t, uint32_t, __builtin_bitreverse32(x))
UNARY(brevll, uint64_t, uint64_t, __builtin_bitreverse64(x))
BINARY(hadd, int32_t, (int64_t(x) + y) >> 1) BINARY(rhadd, int32_t, (int64_t(x) + y + 1) >> 1)
BINARY(uhadd, uint32_t, (uint64_t(x) + y) >> 1) BINARY(urhadd, uint32_t, (uint64_t(x) + y + 1) >> 1)
#define SAD(name, T)                                                           \
  LIBDEVICE(uint32_t, name)(T x, T y, uint32_t z) { return std::abs(int64_t(x) - y) + z; }
SAD(sad, int32_t) SAD(usad, uint32_t)
BINARY(mulhi, int32_t, int64_t(x) * y >> 32)
BINARY(umulhi, uint32_t, uint64_t(x) * y >> 32)
BINARY(mul64hi, int64_t, __int128_t(x) * y >> 64)
BINARY(umul64hi, uint64_t, __uint128_t(x) * y >> 64)
BINARY(mul24, uint32_t, uint32_t(int32_t(x << 8) >> 8) * (int32_t(y << 8) >> 8))
BINARY(umul24, uint32_t, (x & 0xffffff) * (y & 0xffffff))

LIBDEVICE(uint32_t, byte_perm)(uint32_t low, uint32_t high, uint32_t selector) {
  uint64_t bytes = uint64_t(high) << 32 | low;
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i)
    result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return result;
}
// clang-format on
