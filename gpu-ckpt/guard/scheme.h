// The steps of a guard, which the host (blocking.cpp) or the device
// (schedule.cpp) puts in order. Replicas does them with copies of the outputs,
// and Logged with a log that the kernel keeps.
#ifndef CKPT_GPU_GUARD_SCHEME_H
#define CKPT_GPU_GUARD_SCHEME_H

#include "kit.h"

namespace ckpt::gpu::detail {

class Scheme {
public:
  explicit Scheme(Stream stream) : borrowed(borrowKit(stream)) {}
  Scheme(const Scheme &) = delete;
  virtual ~Scheme() = default;

  /// Clears progress(), and makes any backup.
  virtual void begin(Stream stream) = 0;
  /// Runs two executions, or three for tmr, and compares them.
  virtual void runAndCompare(Stream stream) = 0;
  /// Votes after a difference, first running any execution that is still to
  /// come.
  virtual void vote(Stream stream) = 0;
  /// Restores the outputs after a vote has failed, and prepares for a retry.
  virtual void rollBack(Stream stream) = 0;
  /// Restores the outputs after a step has thrown.
  virtual void abandon(Stream stream) = 0;
  /// Executions between these two leave Progress::damage zero, unless they
  /// change what is watched.
  virtual void recordInputs(Stream) {}
  virtual void verifyInputs(Stream) {}

  virtual Progress *progress() const = 0;
  /// Returns the size of the outputs that are copied.
  virtual size_t outputBytes() const = 0;

  /// Waits for the work on `stream`, and returns what it found.
  Progress fetchProgress(Stream stream) const;
  uint64_t executions() const { return launched; }
  Kit &kit() const { return *borrowed; }

protected:
  uint64_t launched = 0;

private:
  BorrowedKit borrowed;
};

} // namespace ckpt::gpu::detail

#endif
