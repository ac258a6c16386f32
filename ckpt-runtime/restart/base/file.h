// Files and directories. Every result is checked, and every error names a path.
#ifndef CKPT_RUNTIME_RESTART_BASE_FILE_H
#define CKPT_RUNTIME_RESTART_BASE_FILE_H

#include "restart/base/status.h"

#include <fcntl.h>
#include <sys/uio.h>

namespace ckpt::restart {

/// A file's identity, size and time. It changes when the file is written,
/// truncated or replaced, but not when it is renamed.
struct Stamp {
  uint64_t device = 0, inode = 0, size = 0;
  int64_t seconds = 0, nanoseconds = 0;

  bool isSameFile(const Stamp &other) const {
    return device == other.device && inode == other.inode;
  }
  bool operator==(const Stamp &other) const {
    return isSameFile(other) && size == other.size &&
           seconds == other.seconds && nanoseconds == other.nanoseconds;
  }
};

class File {
public:
  File() = default;
  File(File &&other) noexcept { *this = std::move(other); }
  File &operator=(File &&other) noexcept {
    std::swap(fd, other.fd);
    std::swap(name, other.name);
    return *this;
  }
  ~File();

  /// The status is CKPT_NONE if there is no such file.
  Status open(const char *path, int flags);
  /// Opens \p entry of \p directory.
  Status open(const File &directory, const char *entry, int flags);
  Status close();

  bool isOpen() const { return fd >= 0; }
  int descriptor() const { return fd; }
  const char *path() const { return name.c_str(); }
  Status stamp(Stamp &result) const;

  /// A file that ends early, or that several tries cannot read, is damaged.
  Status read(uint64_t offset, void *data, size_t size) const;
  /// Writes all of \p pieces, and may change that array as it goes.
  Status write(uint64_t offset, iovec *pieces, size_t count) const;
  Status write(uint64_t offset, const void *data, size_t size) const;
  Status sync() const;

  // These need the file to be a directory.
  Status syncEntries() const;
  Status list(Vector<String> &entries) const;
  Status rename(const char *from, const char *to) const;
  Status remove(const char *entry) const;

private:
  Status open(int directory, const char *entry, int flags, String path);

  int fd = -1;
  String name;
};

/// Works as `mkdir -p` does, and flushes each new directory's parent.
Status makeDirectories(const char *path);

/// Flushes the directory that holds \p path.
Status syncParentOf(const char *path);

/// Returns a path that stays right if the program changes its directory.
String absolutePath(const char *path);

/// Returns where the symbolic links at \p path lead, which need not exist. It
/// stops at a link in /proc, which stands for an open file and not for a name.
String followLinks(const char *path);

/// Replaces the file that \p name leads to, durably, and whole or not at all.
Status replaceFile(const char *name, const void *data, size_t size);

} // namespace ckpt::restart

#endif
