#include "restart/store/directory_lock.h"

#include "support/lock.h"

#include <cerrno>
#include <sys/stat.h>

namespace ckpt::restart {

enum Byte { ExcludingByte, NamingByte };

static pthread_mutex_t listMutex = PTHREAD_MUTEX_INITIALIZER;
static DirectoryLock *held;

static struct flock request(Byte byte, short type = F_WRLCK) {
  struct flock range = {};
  range.l_type = type;
  range.l_start = byte;
  range.l_len = 1;
  return range;
}

static bool set(const File &file, int command, struct flock range) {
  return fcntl(file.descriptor(), command, &range) == 0;
}

static String holderOf(const File &file) {
  struct flock range = request(NamingByte);
  bool isKnown =
      fcntl(file.descriptor(), F_GETLK, &range) == 0 && range.l_pid > 0;
  return isKnown ? format("process %d", range.l_pid) : "an unknown process";
}

void DirectoryLock::closeInChild() {
  for (; held; held = held->next)
    (void)held->file.close();
  pthread_mutex_unlock(&listMutex);
}

bool DirectoryLock::isHeldIn(const File &directory) const {
  Stamp own;
  struct stat named;
  return isListed && file.stamp(own).ok() &&
         fstatat(directory.descriptor(), FileName, &named, 0) == 0 &&
         own.isSameFile({named.st_dev, named.st_ino});
}

Status DirectoryLock::acquire(const File &directory) {
  if (isHeldIn(directory))
    return {};
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] {
    if (pthread_atfork([] { pthread_mutex_lock(&listMutex); },
                       [] { pthread_mutex_unlock(&listMutex); },
                       closeInChild) != 0)
      outOfMemory();
  });

  auto taken = [&](const String &writer) {
    return error(CKPT_ERROR_USAGE, "'%s' is locked by another writer: %s",
                 directory.path(), writer.c_str());
  };
  rt::Lock guard(listMutex);
  CKPT_TRY(directory.stamp(place));
  for (const DirectoryLock *other = held; other; other = other->next)
    if (other != this && other->place.isSameFile(place))
      return taken("this process already has it open");

  File opened;
  CKPT_TRY(opened.open(directory, FileName, O_RDWR | O_CREAT));
  if (set(opened, F_OFD_SETLK, request(ExcludingByte)))
    set(opened, F_SETLK, request(NamingByte));
  else if (errno == EAGAIN || errno == EACCES)
    return taken(holderOf(opened));
  else if (errno == ENOSYS || errno == ENOLCK || errno == ENOTSUP ||
           errno == EINVAL)
    isEnforced = false;
  else
    return systemError("cannot lock '%s'", opened.path());
  file = std::move(opened);
  if (!std::exchange(isListed, true))
    next = std::exchange(held, this);
  return {};
}

DirectoryLock::~DirectoryLock() {
  if (!isListed)
    return;
  rt::Lock guard(listMutex);
  // A new child may not yet have closed its copy.
  set(file, F_OFD_SETLK, request(ExcludingByte, F_UNLCK));
  file = File();
  DirectoryLock **link = &held;
  while (*link != this)
    link = &(*link)->next;
  *link = next;
}

} // namespace ckpt::restart
