// Keeps a second writer out of a directory.
//
// The lock belongs to an open file description. A process's own record lock
// would be dropped when the program closed any descriptor of the file, as in
// copying the directory; one of those, on another byte, only tells who writes.
// A child of fork closes its copies, so both locks die with their process.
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

  /// Can be called again, in case the lock's file has been removed.
  Status acquire(const File &directory);

private:
  bool isHeldIn(const File &directory) const;
  static void closeInChild();

  File file;
  Stamp place;
  bool isListed = false;
  DirectoryLock *next = nullptr;
};

} // namespace ckpt::restart

#endif
