/* What the macros of <ckpt/ckpt.h> expand to. The passes replace each call to a
 * marker; the definitions in the runtime only report that they did not run. */
#ifndef CKPT_DETAIL_MARKERS_H
#define CKPT_DETAIL_MARKERS_H

#pragma GCC system_header

#include <stdbool.h>

#ifdef __clang__
#define __CKPT_ANNOTATE(text) __attribute__((annotate(text)))
#else
#define __CKPT_ANNOTATE(text)
#endif

/* The Clang plugin puts what it knows of the source in place of each marker's
 * `facts`. The macros pass __func__ for it, which also gives each instance of a
 * template a call of its own. */
#ifdef __cplusplus

#define __CKPT_NOEXCEPT noexcept

/* The statement expression destroys the verdict's temporaries while the region
 * is still open. */
#define __CKPT_VERDICT(...) __extension__({ ::__ckpt_verdict(__VA_ARGS__); })

extern "C" {
/* Not noexcept: its unwind edge shows which handlers lie outside the region. */
void __ckpt_start_marker(const char *facts, const char *file, int line);
bool __ckpt_commit_marker(bool ok, const char *file, int line,
                          const char *facts) noexcept;
bool __ckpt_verdict(bool ok = true) noexcept;
}

extern "C++" {
#include <type_traits>

/* The passes know the internals of its locks and smart pointers. */
#if defined(__clang__) && defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE > 16
#error                                                                         \
    "this ckpt has been checked only against libstdc++ up to GCC 16; use a newer ckpt, or older headers"
#endif

template <class Actual, class Predicted>
constexpr bool __ckpt_scalars =
    std::is_scalar<Actual>::value && std::is_scalar<Predicted>::value;

/* Scalars go by value, so that comparing a local does not take its address. */
template <class Actual, class Predicted,
          std::enable_if_t<__ckpt_scalars<Actual, Predicted>, int> = 0>
auto __ckpt_verdict(Actual actual, Predicted predicted)
    -> decltype(actual == predicted) {
  return actual == predicted;
}
template <class T> bool __ckpt_verdict(T *actual, decltype(nullptr)) {
  return !actual;
}
template <class Actual, class Predicted>
std::enable_if_t<!__ckpt_scalars<std::decay_t<Actual>, std::decay_t<Predicted>>,
                 bool>
__ckpt_verdict(const Actual &actual, const Predicted &predicted) {
  return actual == predicted;
}
}

#else

#define __CKPT_NOEXCEPT __attribute__((nothrow))

#define __CKPT_THIRD(first, second, third, ...) third
#define __CKPT_EQUAL(actual, predicted) ((actual) == (predicted))
#define __CKPT_TRUTH(...) (true __VA_OPT__(&&(__VA_ARGS__)))
#define __CKPT_VERDICT(...)                                                    \
  __CKPT_THIRD(__VA_ARGS__, __CKPT_EQUAL, __CKPT_TRUTH, )(__VA_ARGS__)

void __ckpt_start_marker(const char *facts, const char *file, int line);
bool __ckpt_commit_marker(bool ok, const char *file, int line,
                          const char *facts) __CKPT_NOEXCEPT;

#endif

#endif
