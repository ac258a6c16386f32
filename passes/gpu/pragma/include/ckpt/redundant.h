// CKPT_REDUNDANT(clauses...) is `#pragma redundant clauses...`, but a compiler
// that would ignore the pragma gives an error for it.
//
// The rest is what the pragma expands to, and is not for direct use. The driver
// includes this in each CUDA file. The markers have no definitions: the
// ckpt-redundant pass reads their operands and removes them.
#ifndef CKPT_REDUNDANT_H
#define CKPT_REDUNDANT_H

#ifndef __CKPT_PRAGMA_REDUNDANT__

#define CKPT_REDUNDANT(...)                                                    \
  static_assert(false, "CKPT_REDUNDANT needs a CUDA file, and ckpt-nvcc or "   \
                       "ckpt-c++: this launch would not be guarded");

#elif defined(__CUDA__)

#define __CKPT_PRAGMA(...) _Pragma(#__VA_ARGS__)
#define CKPT_REDUNDANT(...) __CKPT_PRAGMA(redundant __VA_ARGS__)

struct __half;
struct __half2;
struct __nv_bfloat16;
struct __nv_bfloat162;

namespace __ckpt {

enum class Mode { dmr, tmr };

/// Takes ckpt::gpu::Mode too.
template <class M> constexpr bool isTmr(M mode) {
  static_assert(__is_enum(M), "'mode' takes dmr, tmr or a ckpt::gpu::Mode");
  return mode == M::tmr;
}

/// A T is voted on in parts of `size` bytes. `kind` is an abi::Element.
template <class T> struct Element {
  static constexpr long long size = sizeof(T);
  static constexpr int kind = __is_same(T, float)    ? 1
                              : __is_same(T, double) ? 2
                                                     : 0;
};
template <int Kind> struct ShortElement {
  static constexpr long long size = 2;
  static constexpr int kind = Kind;
};
template <> struct Element<__half> : ShortElement<3> {};
template <> struct Element<__half2> : ShortElement<3> {};
template <> struct Element<__nv_bfloat16> : ShortElement<4> {};
template <> struct Element<__nv_bfloat162> : ShortElement<4> {};
#ifdef __VECTOR_TYPES_H__
template <> struct Element<float2> : Element<float> {};
template <> struct Element<float3> : Element<float> {};
template <> struct Element<float4> : Element<float> {};
template <> struct Element<double2> : Element<double> {};
template <> struct Element<double3> : Element<double> {};
#endif

template <class T>
struct Pointee : Element<__remove_cv(__remove_all_extents(T))> {
  static constexpr long long stride = sizeof(T);
};
template <> struct Pointee<void> : Pointee<char> {};

/// A cast to `Handle` gives the value of a pointer, and the address of anything
/// else.
template <class T> struct Variable : Pointee<T> {
  using Handle = const volatile char &;
};
template <class T> struct Variable<T *> : Pointee<__remove_cv(T)> {
  using Handle = const volatile void *;
};
template <class T> using VariableOf = Variable<__decay(T)>;

int pointer(const volatile void *, const char *name, int isOut, int isSection,
            long long first, long long count, long long stride,
            long long elementSize, int kind) noexcept
    __asm__("__ckpt_redundant_pointer");
int pointer(const volatile char &, const char *name, int isOut, int isSection,
            long long first, long long count, long long stride,
            long long elementSize, int kind) noexcept
    __asm__("__ckpt_redundant_object");

/// The remaining arguments are the results of `pointer`.
int redundant(int isTmr, const char *file, int line, long long retries,
              double tolerance, double sample, ...) noexcept
    __asm__("__ckpt_redundant");

/// A pragma instantiates this. That tells the device side, which sees no
/// launch, to give its kernels logging clones.
template <class> struct Pragma {
  __attribute__((device, used)) static void mark() {}
  static constexpr int zero = 0;
};

} // namespace __ckpt

#define __CKPT_VARIABLE(isOut, isSection, first, count, ...)                   \
  ::__ckpt::pointer(                                                           \
      (typename ::__ckpt::VariableOf<decltype(__VA_ARGS__)>::Handle)(          \
          __VA_ARGS__),                                                        \
      #__VA_ARGS__, isOut, isSection, static_cast<long long>(first),           \
      static_cast<long long>(count),                                           \
      ::__ckpt::VariableOf<decltype(__VA_ARGS__)>::stride,                     \
      ::__ckpt::VariableOf<decltype(__VA_ARGS__)>::size,                       \
      ::__ckpt::VariableOf<decltype(__VA_ARGS__)>::kind)

// Unlike an `if`, a `switch` cannot take an `else` that follows the launch.
#define __CKPT_REDUNDANT(mode, retries, tolerance, sample, ...)                \
  switch (::__ckpt::redundant(::__ckpt::isTmr(mode), __FILE__,                 \
                              ::__ckpt::Pragma<void>::zero + __LINE__,         \
                              static_cast<long long>(retries),                 \
                              static_cast<double>(tolerance),                  \
                              static_cast<double>(sample), ##__VA_ARGS__))     \
  default:

#endif
#endif
