// Checkpoint regions as C++ calls.
#ifndef CKPT_CKPT_HPP
#define CKPT_CKPT_HPP

#include <ckpt/ckpt.h>

#include <type_traits>

namespace ckpt {

/// Runs \p body in a region, and returns whether it committed. It commits if
/// \p body returns true or nothing, and rolls back if it returns false or
/// throws. The exception then goes on.
template <class F> bool attempt(F body) {
  bool ok = true;
  start_ckpt();
  if constexpr (std::is_void_v<std::invoke_result_t<F &>>)
    body();
  else
    ok = static_cast<bool>(body());
  return try_commit(ok);
}

} // namespace ckpt

#endif
