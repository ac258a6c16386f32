// A directory of one rank's versions, as its only writer sees it. It may be the
// rank's home, a partner's copy, or the target of a flush.
#ifndef CKPT_RUNTIME_RESTART_STORE_DIRECTORY_H
#define CKPT_RUNTIME_RESTART_STORE_DIRECTORY_H

#include "restart/format/listing.h"
#include "restart/store/directory_lock.h"
#include "restart/store/group.h"
#include "restart/store/thread.h"

namespace ckpt::restart {

/// Makes the directory if it is missing, and opens it.
Status openDirectory(const char *path, File &folder);

/// A lone process and a group lay out their files differently. Opening one's
/// store as the other's would find no versions, and look like a fresh start.
Status checkLayout(const File &top, const Listing &listing, const Group &group);

class Directory {
public:
  explicit Directory(const Group &group)
      : group(group), closer(group.allowsThreads()) {}

  /// Makes the directory if it is missing, and locks it unless it is read-only.
  Status open(const char *path);
  /// Checks that this is still the only writer.
  Status relock() { return lock.acquire(folder); }

  const File &file() const { return folder; }
  bool isReadOnly() const { return hasNoAccess; }
  /// Raises \p generation to that of the last file here.
  Status passGenerations(int64_t &generation) const;

  /// Gives the files that a version needs, starting with its own. The status is
  /// CKPT_ERROR_DAMAGED if the version is known to be damaged.
  Status filesOf(Entry version, Vector<VersionId> &files);
  /// Records that a version is intact, and needs \p files.
  void noteIntact(const Vector<VersionId> &files);
  void noteDamaged(int64_t generation) { damaged.push(generation); }

  /// Removes all but \p keep versions, and the files that only they needed.
  Status prune(int64_t keep);
  /// Prunes, and warns if that fails, since the save itself has not.
  void pruneOrWarn(int64_t keep);
  /// Waits until the space of the pruned files is free.
  void waitForSpace() { closer.join(); }
  /// Takes back a version that was not completed on every rank.
  void withdraw(VersionId id);
  /// Sets aside every version that has this number.
  Status reject(int64_t number);
  /// Removes all of the store's files, and then the directory if it is empty.
  Status erase();

private:
  Status discard(const char *name);
  void closeDiscarded() { discarded.clear(); }

  const Group &group;
  File folder;
  DirectoryLock lock;
  bool hasNoAccess = false;
  /// The files of each version whose manifest has been seen.
  Vector<Vector<VersionId>> fileLists;
  Vector<int64_t> damaged;
  /// Large files that are unlinked but open. Closing one frees its pages and
  /// extents, which is slow, so a thread does that.
  Vector<File> discarded;
  Thread closer;
};

} // namespace ckpt::restart

#endif
