// Keeps a second writer out of a directory.
//
// It is a POSIX record lock, which dies with its process and which children do
// not inherit. Such locks do not conflict within a process, and closing any
// descriptor of the file drops them, so the process also lists its own.
#ifndef CKPT_RUNTIME_RESTART_STORE_DIRECTORY_LOCK_H
#define CKPT_RUNTIME_RESTART_STORE_DIRECTORY_LOCK_H

#include "restart/base/file.h"

namespace ckpt::restart {

class DirectoryLock {
public:
  DirectoryLock() = default;
  DirectoryLock(const DirectoryLock &) = delete;
  DirectoryLock &operator=(const DirectoryLock &) = delete;
  ~DirectoryLock();

  Status acquire(const File &directory);

private:
  File file;
  Stamp place;
  pid_t owner = 0;
  DirectoryLock *next = nullptr;
};

} // namespace ckpt::restart

#endif
