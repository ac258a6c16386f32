// One rank's versions, in its home and in any copies.
//
// A save writes a pending file, and commits it by renaming it. In a group, no
// rank renames until every rank's file is durable, and none prunes until all
// have renamed, and their partners have copies. So a version that any rank has
// committed, all ranks have.
//
// By default the newest two versions have no file in common. A save that has
// only the last version to build on borrows its blocks, and a thread then
// separates the two, by replacing the new file with one that needs no other.
#ifndef CKPT_RUNTIME_RESTART_STORE_HISTORY_H
#define CKPT_RUNTIME_RESTART_STORE_HISTORY_H

#include "restart/copies/flusher.h"
#include "restart/copies/partners.h"
#include "restart/store/writer.h"

namespace ckpt::restart {

/// Every call is collective, unless it says otherwise.
class History {
public:
  explicit History(const Group &group)
      : group(group), home(group), places(group), partners(group, places),
        flusher(group, home), separator(group.allowsThreads()) {}

  /// Locks the directory, and clears up after a writer that died.
  Status open(const char *path);
  Status openFlushDirectory(const char *path) {
    return flusher.open(path, lastGeneration);
  }

  const File &directory() const { return home.file(); }
  /// Checks that this is still the only writer, and gives a generation past all
  /// that are there, whoever put them there.
  Status takeGeneration(bool hasPartner, int64_t &generation);

  /// Writes the draft's pending file. This involves no other rank, so it can
  /// run on any thread.
  Status write(Draft &draft);
  /// Makes the draft the newest version, if \p written is OK on every rank.
  Status commit(Draft &draft, const Status &written);

  /// Waits until a version that borrowed has been rewritten. This must come
  /// between a commit and any other call. It involves no other rank.
  void waitForSeparation() { separator.join(); }
  Flusher &flushes() { return flusher; }

  /// Gives the versions that any rank has at home or in a copy, and that none
  /// has rejected, newest first.
  Status list(Vector<VersionId> &versions);
  Status reject(int64_t number);

  /// Brings \p save home from a copy, for each rank that \p isLacking it.
  Status repair(SaveId save, bool isLacking);
  /// Gives a restored version its copy again, if that was lost.
  Status copyToPartner(VersionId id);

  // These involve no other rank.
  void noteIntact(KnownVersion version);
  void noteDamaged(int64_t generation);

private:
  Status settlePending();
  Status listAll(Listing &listing);
  Status findFallback(VersionId id, Vector<VersionId> &files);
  Status chooseBase(Draft &draft, Base &base);
  void separate();

  const Group &group;
  Directory home;
  Places places;
  Partners partners;
  Flusher flusher;
  /// An error for any restore, if there are versions that no rank could get.
  Status stranded;
  int64_t lastGeneration = 0;
  bool hasCommitted = false;
  /// The versions that later saves may build on: at most two, oldest first.
  Vector<KnownVersion> known;
  /// The options of the last save that borrowed.
  Options borrowersOptions;
  /// While this thread runs, it owns `home` and `known`.
  Thread separator;
};

} // namespace ckpt::restart

#endif
