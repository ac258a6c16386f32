// Keeps a second writer out of a directory.
//
// The writer locks two bytes of one file. The lock that excludes others belongs
// to an open file description, because a process's record lock is dropped when
// the program closes any descriptor of the file, as it may in copying the
// directory. The second is such a record lock, and only shows who the writer
// is. A child of fork closes its descriptors, so both locks die with their
// process.
#ifndef CKPT_RUNTIME_RESTART_STORE_DIRECTORY_LOCK_H
#define CKPT_RUNTIME_RESTART_STORE_DIRECTORY_LOCK_H

#include "restart/base/file.h"

namespace ckpt::restart {

class DirectoryLock {
public:
  static constexpr const char *FileName = "lock";

  DirectoryLock() = default;
  DirectoryLock(const DirectoryLock &) = delete;
  DirectoryLock &operator=(const DirectoryLock &) = delete;
  ~DirectoryLock();

  /// Takes the lock. A second call takes it again if its file has been removed.
  Status acquire(const File &directory);

  /// False if the file system has no locks, so that only this process is kept
  /// from opening the directory twice.
  bool isEnforced = true;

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
