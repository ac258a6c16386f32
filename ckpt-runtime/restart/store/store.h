// What a ckpt_store is: the protected variables, and saving and restoring them.
#ifndef CKPT_RUNTIME_RESTART_STORE_STORE_H
#define CKPT_RUNTIME_RESTART_STORE_STORE_H

#include "restart/observer.h"
#include "restart/store/history.h"
#include "restart/store/outputs.h"
#include "restart/store/schedule.h"
#include "restart/store/selector.h"

#include <unistd.h>

namespace ckpt::restart {

/// Implements <ckpt/restart.h>. api.cpp has already checked the store and name.
class Store {
public:
  explicit Store(const Group &group)
      : group(group), history(this->group), background(group.allowsThreads()) {}

  Status open(const char *directory);
  Status protect(const char *name, void *data, size_t count, ckpt_type type);
  Status unprotect(const char *name);
  Status setShape(const char *name, size_t dimensions, const size_t *extents);
  Status protectFile(const char *path) { return outputs.add(path); }
  Status setOption(ckpt_option option, int64_t value);
  Status setFlushDirectory(const char *directory);
  Status save(int64_t version, bool inBackground);
  Status wait();
  Status due(int &advice);
  /// These take the newest version unless one is \p chosen.
  Status restore(std::optional<int64_t> chosen, int64_t *version);
  Status query(std::optional<int64_t> chosen, const char *name, size_t *count,
               ckpt_type *type);
  Status listVersions(int64_t *numbers, size_t capacity, int &count);
  Status reject(int64_t version);
  /// Whether close() must talk to the other ranks. They all give one answer.
  bool closesTogether() {
    return background.isPending || history.flushes().hasWork();
  }
  Status close();

  /// Waits for this rank's threads, and warns if they failed.
  void finishAtExit();
  /// Whether this is a child of fork, which has neither the lock nor the
  /// thread.
  bool isInherited() const { return owner != getpid(); }

  const Group group;
  int skippedVersions = 0;

private:
  Status find(const char *name, Protected *&variable);
  String relocate(const char *directory) const;
  Status checkSameVersion(int64_t version) const;
  Status agreeOnChoice(std::optional<int64_t> &chosen) const;
  Status startDraft(int64_t version, bool &stops);
  Status selectElements();
  Status copyElements();
  void writeInBackground();
  Status finishSave();
  Status rememberInitialValues();
  void notify(Event::Kind kind, int64_t version = 0,
              const int64_t *versionAddress = nullptr) const;

  Options options;
  History history;
  pid_t owner = getpid();
  ProtectedSet variables;
  Outputs outputs;
  Selector selector;
  Schedule schedule;
  int64_t saves = 0;
  bool hasTriedRestore = false, hasWarnedOfThreads = false;
  /// The manifest that answers queries. It has no files until the first query.
  Manifest queried;
  std::optional<int64_t> queriedChoice;

  Draft draft;
  /// While this is pending, its thread owns the draft and the history.
  struct Background {
    explicit Background(bool allowsThreads) : thread(allowsThreads) {}

    bool isPending = false;
    int64_t version = 0;
    Status status;
    double seconds = 0;
    Buffer copy;
    Thread thread;
  } background;
};

} // namespace ckpt::restart

struct ckpt_store : ckpt::restart::Store {
  using Store::Store;

  ckpt_store *nextOpen = nullptr;
};

#endif
