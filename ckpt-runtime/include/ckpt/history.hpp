// A history as a C++ class. <ckpt/history.h> describes each call.
#ifndef CKPT_HISTORY_HPP
#define CKPT_HISTORY_HPP

#include <ckpt/history.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>
#include <type_traits>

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
    return ckpt_record(get(), run<F>, std::addressof(step));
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

  /// A mutable lambda changes its captures, which die before the step does. So
  /// the step runs a copy.
  template <class F> static bool run(void *step) {
    if constexpr (std::is_invocable_v<const F &> ||
                  !std::is_copy_constructible_v<F>) {
      return call(*static_cast<F *>(step));
    } else {
      F copy = *static_cast<const F *>(step);
      return call(copy);
    }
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
