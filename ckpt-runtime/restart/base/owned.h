// std::make_unique, without the C++ library's operator new.
#ifndef CKPT_RUNTIME_RESTART_BASE_OWNED_H
#define CKPT_RUNTIME_RESTART_BASE_OWNED_H

#include "restart/base/vector.h"

namespace ckpt::restart {

struct Destroy {
  template <class T> void operator()(T *object) const {
    object->~T();
    std::free(object);
  }
};

template <class T> using Owned = std::unique_ptr<T, Destroy>;

template <class T, class... Arguments>
Owned<T> makeOwned(Arguments &&...arguments) {
  void *memory = std::malloc(sizeof(T));
  if (!memory)
    outOfMemory();
  return Owned<T>(new (memory) T(std::forward<Arguments>(arguments)...));
}

} // namespace ckpt::restart

#endif
