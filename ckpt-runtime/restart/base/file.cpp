#include "restart/base/file.h"

#include "restart/base/clock.h"

#include <cerrno>
#include <climits>
#include <cstdio>
#include <dirent.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

namespace ckpt::restart {

File::~File() {
  if (fd >= 0)
    ::close(fd);
}

Status File::open(int directory, const char *entry, int flags, String path) {
  *this = File();
  name = std::move(path);
  // Without O_NONBLOCK, a FIFO in a file's place would hang the program. With
  // it, a file on which a server holds a lease is refused, and not waited for.
  for (int mode : {O_NONBLOCK, 0}) {
    fd = TEMP_FAILURE_RETRY(
        openat(directory, entry, flags | O_CLOEXEC | mode, 0666));
    if (fd >= 0 || errno != EWOULDBLOCK)
      break;
  }
  if (fd >= 0)
    return {};
  bool isMissing = errno == ENOENT && !(flags & O_CREAT);
  Status status = systemError("cannot open '%s'", name.c_str());
  if (isMissing)
    status.code = CKPT_NONE;
  return status;
}

Status File::open(const char *path, int flags) {
  return open(AT_FDCWD, path, flags, path);
}

Status File::open(const File &directory, const char *entry, int flags) {
  return open(directory.fd, entry, flags,
              format("%s/%s", directory.path(), entry));
}

Status File::close() {
  if (::close(std::exchange(fd, -1)) != 0 && errno != EINTR)
    return systemError("cannot close '%s'", path());
  return {};
}

Status File::stamp(Stamp &result) const {
  struct stat facts;
  if (fstat(fd, &facts) != 0)
    return systemError("cannot examine '%s'", path());
  result = {facts.st_dev, facts.st_ino, uint64_t(facts.st_size),
            facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
  return {};
}

/// A network file system gives EIO while it reconnects, so only an error that
/// lasts says anything about the file.
static ssize_t readPatiently(int fd, void *data, size_t size, uint64_t offset) {
  constexpr double FirstPause = 0.01, LastPause = 1;
  for (double seconds = FirstPause;; seconds *= 4) {
    ssize_t count = TEMP_FAILURE_RETRY(pread(fd, data, size, offset));
    if (count >= 0 || errno != EIO || seconds > LastPause)
      return count;
    sleepFor(seconds);
  }
}

Status File::read(uint64_t offset, void *data, size_t size) const {
  for (size_t done = 0; done < size;) {
    ssize_t count = readPatiently(fd, static_cast<char *>(data) + done,
                                  size - done, offset + done);
    if (count == 0)
      return error(CKPT_ERROR_DAMAGED, "'%s' is cut short", path());
    if (count < 0) {
      bool isDamaged = errno == EIO || errno == EBADMSG || errno == EUCLEAN;
      Status status = systemError("cannot read '%s'", path());
      if (isDamaged)
        status.code = CKPT_ERROR_DAMAGED;
      return status;
    }
    done += count;
  }
  return {};
}

Status File::write(uint64_t offset, iovec *pieces, size_t count) const {
  while (count > 0) {
    ssize_t done = TEMP_FAILURE_RETRY(
        pwritev(fd, pieces, std::min<size_t>(count, IOV_MAX), offset));
    if (done < 0)
      return systemError("cannot write '%s'", path());
    if (done == 0 && pieces->iov_len > 0)
      return error(CKPT_ERROR_SYSTEM,
                   "cannot write '%s': the file system takes no bytes", path());
    offset += done;
    for (; count > 0 && size_t(done) >= pieces->iov_len; ++pieces, --count)
      done -= pieces->iov_len;
    if (count > 0)
      *pieces = {static_cast<char *>(pieces->iov_base) + done,
                 pieces->iov_len - done};
  }
  return {};
}

Status File::write(uint64_t offset, const void *data, size_t size) const {
  iovec piece = {const_cast<void *>(data), size};
  return write(offset, &piece, 1);
}

Status File::sync() const {
  if (TEMP_FAILURE_RETRY(fsync(fd)) != 0)
    return systemError("cannot flush '%s' to the disk", path());
  return {};
}

Status File::syncEntries() const {
  // A file system that cannot flush a directory offers no other way to do so.
  if (TEMP_FAILURE_RETRY(fsync(fd)) != 0 && errno != EINVAL &&
      errno != ENOTSUP && errno != ENOSYS)
    return systemError("cannot flush '%s' to the disk", path());
  return {};
}

Status File::list(Vector<String> &entries) const {
  dirent **found;
  int count = scandirat(fd, ".", &found, nullptr, nullptr);
  if (count < 0)
    return systemError("cannot list '%s'", path());
  for (int index = 0; index < count; ++index) {
    entries.push(found[index]->d_name);
    std::free(found[index]);
  }
  std::free(found);
  return {};
}

Status File::rename(const char *from, const char *to) const {
  if (renameat(fd, from, fd, to) != 0)
    return systemError("cannot rename '%s/%s' to '%s'", path(), from, to);
  return {};
}

Status File::remove(const char *entry) const {
  if (unlinkat(fd, entry, 0) != 0 && errno != ENOENT)
    return systemError("cannot remove '%s/%s'", path(), entry);
  return {};
}

static String parentOf(std::string_view path) {
  size_t slash = path.rfind('/', path.find_last_not_of('/'));
  if (slash == path.npos)
    return ".";
  return std::string_view(path.data(), std::max<size_t>(slash, 1));
}

Status syncParentOf(const char *path) {
  File parent;
  Status status = parent.open(parentOf(path).c_str(), O_RDONLY | O_DIRECTORY);
  return status.ok() ? parent.syncEntries()
                     : Status{CKPT_ERROR_SYSTEM, status.message};
}

Status makeDirectories(const char *path) {
  int result = mkdir(path, 0777);
  if (result != 0 && errno == ENOENT) {
    if (String parent = parentOf(path); parent.view() != path)
      CKPT_TRY(makeDirectories(parent.c_str()));
    result = mkdir(path, 0777);
  }
  if (result == 0)
    return syncParentOf(path);
  if (errno == EEXIST)
    return {};
  return systemError("cannot make the directory '%s'", path);
}

String absolutePath(const char *path) {
  char here[PATH_MAX];
  if (!*path || *path == '/' || !getcwd(here, sizeof here))
    return path;
  return format("%s/%s", here, path);
}

String followLinks(const char *path) {
  String current = path;
  for (int left = MAXSYMLINKS; left > 0; --left) {
    String parent = parentOf(current.view());
    char target[PATH_MAX] = "";
    struct statfs system;
    if (readlink(current.c_str(), target, sizeof target - 1) < 0 ||
        (statfs(parent.c_str(), &system) == 0 &&
         system.f_type == PROC_SUPER_MAGIC))
      break;
    current = *target == '/' ? target : format("%s/%s", parent.c_str(), target);
  }
  return current;
}

Status replaceFile(const char *name, const void *data, size_t size) {
  const String target = followLinks(name);
  const char *path = target.c_str();
  String temporary = format("%s.%d.tmp", path, gettid());
  File file;
  CKPT_TRY(file.open(temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC));
  Status status = [&]() -> Status {
    CKPT_TRY(file.write(0, data, size));
    CKPT_TRY(file.sync());
    CKPT_TRY(file.close());
    if (std::rename(temporary.c_str(), path) != 0)
      return systemError("cannot replace '%s'", path);
    return syncParentOf(path);
  }();
  if (!status.ok())
    unlink(temporary.c_str());
  return status;
}

} // namespace ckpt::restart
