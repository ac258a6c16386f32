// Leaves errno as the program had it.
#ifndef CKPT_RUNTIME_SUPPORT_KEEP_ERRNO_H
#define CKPT_RUNTIME_SUPPORT_KEEP_ERRNO_H

#include <cerrno>

namespace ckpt::rt {

class KeepErrno {
public:
  ~KeepErrno() { errno = saved; }

private:
  int saved = errno;
};

} // namespace ckpt::rt

#endif
