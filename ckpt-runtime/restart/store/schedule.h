// When one rank would save and stop. The ranks follow the most urgent of them.
#ifndef CKPT_RUNTIME_RESTART_STORE_SCHEDULE_H
#define CKPT_RUNTIME_RESTART_STORE_SCHEDULE_H

#include "restart/base/clock.h"
#include "restart/store/options.h"

namespace ckpt::restart {

class Schedule {
public:
  Schedule() = default;
  Schedule(const Schedule &) = delete;
  Schedule &operator=(const Schedule &) = delete;
  ~Schedule() { stopListening(); }

  /// Catches \p signal from now on, or none if it is 0.
  Status listenFor(int signal);

  /// Counts a step, and returns what ckpt_due does.
  int advise(const Options &options);

  /// A save has kept the program waiting for so many seconds.
  void noteSave(double seconds);
  /// An asynchronous save took so many more to become a version.
  void noteBackgroundSave(double seconds) {
    longestBackground = std::max(longestBackground, seconds);
  }
  void noteFlush(double seconds) {
    longestFlush = std::max(longestFlush, seconds);
  }
  void noteRestore();

private:
  bool isNearTheEnd(const Options &options, double now) const;
  bool isSaveDue(const Options &options, double now) const;
  void stopListening();

  const double opened = steadySeconds();
  /// When the present step began, or 0 before the first call of advise().
  double stepStart = 0;
  /// When the job last had nothing to lose, and how many steps ago.
  double lastSafe = opened;
  int64_t steps = 0;

  int64_t saves = 0;
  double secondsSaving = 0;
  double longestStep = 0, longestSave = 0, longestBackground = 0,
         longestFlush = 0;

  int signal = 0;
  /// How often that signal had come before this store listened for it.
  unsigned arrivalsBefore = 0;
};

} // namespace ckpt::restart

#endif
