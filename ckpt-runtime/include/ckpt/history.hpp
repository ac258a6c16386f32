// A history as a C++ class. <ckpt/history.h> describes each call.
#ifndef CKPT_HISTORY_HPP
#define CKPT_HISTORY_HPP

#include <ckpt/history.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <new>
#include <type_traits>

/// Calls destroy(closure), and aborts if that frees what the newest step
/// changed.
extern "C" void __ckpt_end_closure(ckpt_history *history,
                                   void (*destroy)(void *),
                                   void *closure) noexcept;

namespace ckpt {

class History {
public:
  History() : history(ckpt_history_create()) {
    if (history)
      return;
#ifdef __cpp_exceptions
    throw std::bad_alloc();
#else
    std::abort();
#endif
  }

  /// Runs \p step, and keeps it if it returns true or nothing.
  template <class F> bool record(F step) {
    if (!ckpt_record(get(), run<F>, std::addressof(step)))
      return false;
    if constexpr (!std::is_trivially_destructible_v<F> &&
                  std::is_move_constructible_v<F>)
      __ckpt_end_closure(get(), dropCaptures<F>, std::addressof(step));
    return true;
  }
  size_t undo(size_t steps = 1) { return ckpt_undo(get(), steps); }
  size_t redo(size_t steps = 1) { return ckpt_redo(get(), steps); }
  size_t forget(size_t steps = 1) { return ckpt_forget(get(), steps); }

  template <class T> void include(T &object) {
    include(std::addressof(object), sizeof object);
  }
  void include(const volatile void *address, size_t size) {
    ckpt_history_include(get(), const_cast<void *>(address), size);
  }

  size_t steps() const { return ckpt_history_steps(get()); }
  size_t undone_steps() const { return ckpt_history_undone_steps(get()); }
  size_t bytes() const { return ckpt_history_bytes(get()); }
  void set_limits(size_t steps, size_t bytes = SIZE_MAX) {
    ckpt_history_set_limits(get(), steps, bytes);
  }

  ckpt_history *get() const { return history.get(); }

private:
  template <class F> static bool call(F &step) {
    if constexpr (std::is_void_v<std::invoke_result_t<F &>>) {
      step();
      return true;
    } else {
      return static_cast<bool>(step());
    }
  }

  template <class F> struct IsFunction : std::false_type {};
  template <class S> struct IsFunction<std::function<S>> : std::true_type {};

  /// A mutable lambda changes its captures, which die before the step does. So
  /// the step runs a copy of it, and of a std::function, which may hold one.
  template <class F> static bool run(void *step) {
    if constexpr ((std::is_invocable_v<const F &> && !IsFunction<F>::value) ||
                  !std::is_copy_constructible_v<F>) {
      return call(*static_cast<F *>(step));
    } else {
      F copy = *static_cast<const F *>(step);
      return call(copy);
    }
  }

  template <class F> static void dropCaptures(void *step) {
    [[maybe_unused]] const F last = std::move(*static_cast<F *>(step));
  }

  struct Destroy {
    void operator()(ckpt_history *history) const {
      ckpt_history_destroy(history);
    }
  };
  std::unique_ptr<ckpt_history, Destroy> history;
};

} // namespace ckpt

#endif
