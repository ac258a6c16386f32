// Copies versions to a second directory, on a thread.
//
// That directory is a store like any other. No rank prunes it until every rank
// has flushed a newer version, so it always has one that is whole. A version
// that comes while a flush is running waits, and a newer one takes its place.
#ifndef CKPT_RUNTIME_RESTART_COPIES_FLUSHER_H
#define CKPT_RUNTIME_RESTART_COPIES_FLUSHER_H

#include "restart/copies/parcel.h"
#include "restart/store/directory.h"

#include <optional>

namespace ckpt::restart {

class Flusher {
public:
  Flusher(const Group &group, const Directory &home)
      : group(group), home(home), target(group), thread(group.allowsThreads()) {
  }

  /// Collectively opens the directory, and raises \p generation past its files.
  Status open(const char *path, int64_t &generation);
  bool isOn() const { return isOpen; }
  /// Whether a flush has yet to be concluded. All ranks give the same answer.
  bool hasWork() const { return running || waiting; }
  Directory &directory() { return target; }

  /// Makes a version the next to be flushed.
  void enqueue(VersionId id, int64_t keep) { waiting = Job{id, keep}; }

  enum class Until { Started, Finished };
  /// Collectively concludes a flush that all ranks have finished, and starts
  /// the next. Only a call that waits until that has finished returns a flush's
  /// failure, which is a warning otherwise.
  Status advance(Until until);
  /// Waits for this rank's thread alone.
  void join() { thread.join(); }

  /// Returns the seconds that the longest concluded flush took.
  double longestTime() const { return longest; }

private:
  struct Job {
    VersionId id;
    int64_t keep;
  };

  Status checkTop(const char *path) const;
  void conclude(Job job);
  void copy();

  const Group &group;
  const Directory &home;
  Directory target;
  bool isOpen = false;
  std::optional<Job> waiting, running;
  /// Why the last flush failed, until a caller has been told.
  Status failure;
  double longest = 0;

  // While the thread runs, it owns these.
  Parcel parcel;
  Status outcome;
  double seconds = 0;
  Thread thread;
};

} // namespace ckpt::restart

#endif
