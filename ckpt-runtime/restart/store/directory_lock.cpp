#include "restart/store/directory_lock.h"

#include "support/lock.h"

#include <cerrno>
#include <unistd.h>

namespace ckpt::restart {

static pthread_mutex_t listMutex = PTHREAD_MUTEX_INITIALIZER;
static DirectoryLock *held;

Status DirectoryLock::acquire(const File &directory) {
  auto taken = [&](const String &writer) {
    return error(CKPT_ERROR_USAGE, "'%s' is locked by another writer: %s",
                 directory.path(), writer.c_str());
  };
  CKPT_TRY(directory.stamp(place));
  rt::Lock guard(listMutex);
  for (const DirectoryLock *other = held; other; other = other->next)
    if (other->owner == getpid() && other->place.isSameFile(place))
      return taken("this process already has it open");

  File opened;
  CKPT_TRY(opened.open(directory, "lock", O_RDWR | O_CREAT));
  struct flock whole = {};
  whole.l_type = F_WRLCK;
  if (fcntl(opened.descriptor(), F_SETLK, &whole) != 0) {
    if (errno != EAGAIN && errno != EACCES)
      return systemError("cannot lock '%s'", opened.path());
    bool isKnown =
        fcntl(opened.descriptor(), F_GETLK, &whole) == 0 && whole.l_pid > 0;
    return taken(isKnown ? format("process %d", whole.l_pid)
                         : "an unknown process");
  }
  file = std::move(opened);
  owner = getpid();
  next = std::exchange(held, this);
  return {};
}

DirectoryLock::~DirectoryLock() {
  if (!owner)
    return;
  rt::Lock guard(listMutex);
  file = File();
  DirectoryLock **link = &held;
  while (*link != this)
    link = &(*link)->next;
  *link = next;
}

} // namespace ckpt::restart
