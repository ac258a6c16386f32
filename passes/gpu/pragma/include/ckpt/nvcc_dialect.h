// What nvcc gives each CUDA file, and Clang does not. The driver includes this,
// and it is not for direct use.
#if defined(__CUDA__) && defined(__CUDA_RUNTIME_H__) &&                        \
    !defined(CKPT_NVCC_DIALECT_H)
#define CKPT_NVCC_DIALECT_H

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <time.h>
#include <utility>

// Clang ignores this attribute, and the host would then use a copy of its own.
#undef __managed__
#define __managed__                                                            \
  _Pragma("GCC error \"__managed__ is not supported; use cudaMallocManaged\"")

// ckpt-nvcc passes for nvcc, but these headers must know that it is Clang.
#ifdef __CKPT_NVCC__
#include <cuda/std/__cccl/compiler.h>
#include <nv/target>
#define __NVCC__ 1
#endif

namespace __ckpt {

template <class T> struct Identity {
  using Type = T;
};

template <bool AreNumbers, class A, class B> struct Common {};
template <class A, class B>
struct Common<true, A, B> : Identity<decltype(A() + B())> {};
template <class A, class B>
using CommonNumber = typename Common<(__is_arithmetic(A) || __is_enum(A)) &&
                                         (__is_arithmetic(B) || __is_enum(B)),
                                     A, B>::Type;

} // namespace __ckpt

// These are templates so that a program's own functions, and those of namespace
// std, are preferred to them. As on the device, a number beats a NaN.
template <class A, class B> __ckpt::CommonNumber<A, B> min(A a, B b) {
  __ckpt::CommonNumber<A, B> x = a, y = b;
  return y < x || x != x ? y : x;
}
template <class A, class B> __ckpt::CommonNumber<A, B> max(A a, B b) {
  __ckpt::CommonNumber<A, B> x = a, y = b;
  return y > x || x != x ? y : x;
}

// Clang declares these for the device, but does not define them.
inline __device__ double nan(const char *) { return __builtin_nan(""); }
inline __device__ float nanf(const char *) { return __builtin_nanf(""); }

// Accesses with hints for the caches. They are templates so that the functions
// which a later Clang may have are preferred.
template <class T>
__device__ void __stcs(T *to, typename __ckpt::Identity<T>::Type value) {
  *to = value;
}
template <class T>
__device__ void __stcg(T *to, typename __ckpt::Identity<T>::Type value) {
  *to = value;
}
template <class T>
__device__ void __stwb(T *to, typename __ckpt::Identity<T>::Type value) {
  *to = value;
}
template <class T> __device__ T __ldca(const T *from) { return *from; }
template <class T> __device__ T __ldlu(const T *from) { return *from; }

#endif
