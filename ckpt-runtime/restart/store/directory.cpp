#include "restart/store/directory.h"

#include "restart/copies/parcel.h"
#include "restart/format/manifest.h"

#include <cerrno>
#include <unistd.h>

namespace ckpt::restart {

Status openDirectory(const char *path, File &folder) {
  CKPT_TRY(makeDirectories(path));
  Status status = folder.open(path, O_RDONLY | O_DIRECTORY);
  return status.ok() ? status : Status{CKPT_ERROR_SYSTEM, status.message};
}

Status checkLayout(const File &top, const Listing &listing,
                   const Group &group) {
  if (group.isLone() && !(listing.ranks.empty() && listing.copies.empty()))
    return error(CKPT_ERROR_MISMATCH,
                 "'%s' belongs to a job of ranks: open it with ckpt_open_mpi",
                 top.path());
  if (!group.isLone() && listing.newestBefore())
    return error(CKPT_ERROR_MISMATCH,
                 "'%s' belongs to one process: open it with ckpt_open",
                 top.path());
  return {};
}

Status Directory::open(const char *path) {
  Listing listing;
  CKPT_TRY(openDirectory(path, folder));
  CKPT_TRY(listing.read(folder));
  if (group.isLone())
    CKPT_TRY(checkLayout(folder, listing, group));
  // Versions can be restored from a snapshot, or from another user's directory.
  hasNoAccess = listing.newestBefore() &&
                faccessat(folder.descriptor(), ".", W_OK, AT_EACCESS) != 0 &&
                (errno == EACCES || errno == EROFS);
  if (hasNoAccess) {
    warn("'%s' is read-only, so saves will fail", path);
    return {};
  }
  CKPT_TRY(lock.acquire(folder));
  if (!lock.isEnforced && group.rank() == 0)
    warn("the file system of '%s' has no locks, so nothing keeps a second job "
         "from writing there",
         path);
  return {};
}

Status Directory::passGenerations(int64_t &generation) const {
  Listing listing;
  CKPT_TRY(listing.read(folder));
  generation = std::max(generation, listing.lastGeneration());
  return {};
}

Status Directory::filesOf(Entry version, Vector<VersionId> &files) {
  if (damaged.contains(version.id.generation))
    return {CKPT_ERROR_DAMAGED, {}};
  if (auto *seen = fileLists.findIf([&](const Vector<VersionId> &list) {
        return list[0] == version.id;
      })) {
    files = *seen;
    return {};
  }
  File file;
  Manifest manifest;
  CKPT_TRY(version.state == State::Rejected
               ? file.open(folder, fileName(version.id, version.state).c_str(),
                           O_RDONLY)
               : openBlocks(folder, version.id, file));
  CKPT_TRY(manifest.read(file, version.id));
  files = fileLists.push(std::move(manifest.files));
  return {};
}

void Directory::noteIntact(const Vector<VersionId> &files) {
  damaged.eraseIf([&](int64_t other) { return other == files[0].generation; });
  fileLists.eraseIf(
      [&](const Vector<VersionId> &list) { return list[0] == files[0]; });
  fileLists.push(files);
}

Status Directory::discard(const char *name) {
  constexpr uint64_t Large = 4 << 20;
  File file;
  Stamp stamp;
  if (discarded.size() <= MaxSources &&
      file.open(folder, name, O_RDONLY).ok() && file.stamp(stamp).ok() &&
      stamp.size >= Large)
    discarded.push(std::move(file));
  return folder.remove(name);
}

/// This goes from new to old. A version uses only older files, so it is known
/// on reaching a file whether it is needed, and a version is removed before its
/// blocks are.
Status Directory::prune(int64_t keep) {
  closer.join();
  Listing listing;
  CKPT_TRY(listing.read(folder));
  Vector<int64_t> kept;
  Vector<VersionId> needed;
  for (const auto &[id, state] : listing.entries) {
    bool isKept = state == State::Committed && int64_t(kept.size()) < keep &&
                  !kept.contains(id.number);
    if (isKept || state == State::Rejected) {
      // A damaged version stays for now, but does not count.
      Vector<VersionId> files;
      Status status = filesOf({id, state}, files);
      if (status.ok())
        needed.append(files.data() + 1, files.size() - 1);
      else if (status.code != CKPT_ERROR_DAMAGED)
        return status;
      if (status.ok() && isKept)
        kept.push(id.number);
      continue;
    }
    String name = fileName(id, state);
    if (state == State::Pending || !needed.contains(id))
      CKPT_TRY(discard(name.c_str()));
    else if (state == State::Committed)
      CKPT_TRY(
          folder.rename(name.c_str(), fileName(id, State::Retired).c_str()));
  }
  fileLists.eraseIf([&](const Vector<VersionId> &list) {
    return !listing.has(list[0], State::Rejected) &&
           !(kept.contains(list[0].number) &&
             listing.has(list[0], State::Committed));
  });
  if (!discarded.empty())
    closer.start<&Directory::closeDiscarded>(*this);
  return {};
}

void Directory::pruneOrWarn(int64_t keep) {
  if (Status status = prune(keep); !status.ok())
    warn("old versions remain: %s", status.message.c_str());
}

void Directory::withdraw(VersionId id) {
  // If these fail too, the file is either whole or ignored.
  (void)folder.remove(fileName(id, State::Committed).c_str());
  (void)folder.remove(fileName(id, State::Pending).c_str());
}

Status Directory::reject(int64_t number) {
  Listing listing;
  CKPT_TRY(listing.read(folder));
  Vector<VersionId> needed;
  for (const Entry &entry : listing.entries) {
    if (entry.state != State::Committed)
      continue;
    if (entry.id.number != number) {
      Vector<VersionId> files;
      if (filesOf(entry, files).ok())
        needed.append(files.data(), files.size());
      continue;
    }
    // The user may remove a rejected file, so no version may depend on one.
    String name = fileName(entry.id, State::Committed);
    if (needed.contains(entry.id)) {
      File file;
      CKPT_TRY(file.open(folder, name.c_str(), O_RDONLY));
      CKPT_TRY(copyFile(file, folder, {entry.id, State::Retired}));
    }
    CKPT_TRY(folder.rename(name.c_str(),
                           fileName(entry.id, State::Rejected).c_str()));
  }
  return folder.syncEntries();
}

Status Directory::erase() {
  Listing listing;
  CKPT_TRY(listing.read(folder));
  for (const auto &[id, state] : listing.entries)
    CKPT_TRY(folder.remove(fileName(id, state).c_str()));
  CKPT_TRY(folder.remove(IncomingName));
  CKPT_TRY(folder.remove(DirectoryLock::FileName));
  CKPT_TRY(folder.syncEntries());
  // The directory stays if it holds anything else.
  rmdir(folder.path());
  return {};
}

} // namespace ckpt::restart
