// libdevice's operations that round up, down or towards zero.

#include "device.h"

#include <cfenv>
#include <cmath>

/// The operands and the result are volatile, which keeps the operation between
/// the two changes of the mode.
template <class Result, class T, class Operation>
static Result rounded(int mode, Operation operation, T x, T y = 0, T z = 0) {
  volatile T a = x, b = y, c = z;
  std::fesetround(mode);
  volatile Result result = operation(T(a), T(b), T(c));
  std::fesetround(FE_TONEAREST);
  return result;
}

#define IN_MODE(name, mode, Result, T, expression, parameters, ...)            \
  LIBDEVICE(Result, name) parameters {                                         \
    auto operation = []([[maybe_unused]] T a, [[maybe_unused]] T b,            \
                        [[maybe_unused]] T c) { return Result(expression); };  \
    return rounded<Result, T>(mode, operation, __VA_ARGS__);                   \
  }
#define DIRECTED(name, ...)                                                    \
  IN_MODE(name##_ru, FE_UPWARD, __VA_ARGS__)                                   \
  IN_MODE(name##_rd, FE_DOWNWARD, __VA_ARGS__)                                 \
  IN_MODE(name##_rz, FE_TOWARDZERO, __VA_ARGS__)
#define CONVERSION(name, From, To) DIRECTED(name, To, From, a, (From x), x)
#define BINARY(name, T, expression)                                            \
  DIRECTED(name, T, T, expression, (T x, T y), x, y)
#define FMA(name, T)                                                           \
  DIRECTED(name, T, T, std::fma(a, b, c), (T x, T y, T z), x, y, z)

// clang-format off
#define ARITHMETIC(prefix, T)                                                  \
  BINARY(prefix##add, T, a + b) BINARY(prefix##sub, T, a - b)                  \
  BINARY(prefix##mul, T, a * b) BINARY(prefix##div, T, a / b)                  \
  DIRECTED(prefix##rcp, T, T, 1 / a, (T x), x)                                 \
  DIRECTED(prefix##sqrt, T, T, std::sqrt(a), (T x), x)
ARITHMETIC(f, float) ARITHMETIC(d, double)
FMA(fma, double) FMA(fmaf, float) FMA(fmaf_ieee, float)

CONVERSION(double2float, double, float)
CONVERSION(int2float, int32_t, float) CONVERSION(uint2float, uint32_t, float)
CONVERSION(ll2float, int64_t, float) CONVERSION(ll2double, int64_t, double)
// The host converts an unsigned integer in two steps, unless it goes through a
// type that holds it exactly.
DIRECTED(ull2float, float, long double, a, (uint64_t x), x)
DIRECTED(ull2double, double, long double, a, (uint64_t x), x)
    // clang-format on
