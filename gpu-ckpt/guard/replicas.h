// The steps of a guard, which the host (blocking.cpp) or the device (graph.cpp)
// puts in order. There are three copies of the outputs: backup, first, second.
//
//            in sequence                       overlapped
//   backUp   backup = outputs                  backup, first = outputs
//   run      outputs = f(outputs)              outputs = f(outputs), beside
//            first = outputs, outputs = backup first = f(first)
//            outputs = f(outputs)
//
// The third execution does the same with `second`. What each execution
// overwrites is backed up, for a rollback, but not restored in between.
#ifndef CKPT_GPU_GUARD_REPLICAS_H
#define CKPT_GPU_GUARD_REPLICAS_H

#include "extents.h"
#include "kit.h"

namespace ckpt::gpu::detail {

class Replicas {
public:
  /// The arguments must have been checked, and must outlive this.
  Replicas(const Extents &extents, const Work &work, const Options &options);

  /// Backs up the outputs, and clears progress().
  void backUp(Stream stream);
  /// Runs two executions, or three for tmr, and compares them.
  void runAndCompare(Stream stream);
  /// Votes after a difference, first running the third execution if it is still
  /// to come.
  void vote(Stream stream);
  /// Restores the outputs and their copies from the backup. If `onlyIf` is
  /// given, that happens only if it is not zero on the device.
  void rollBack(Stream stream, const unsigned long long *onlyIf = nullptr);
  /// Executions between these two leave Progress::damage zero, unless they
  /// change what is watched.
  void recordInputs(Stream stream);
  void verifyInputs(Stream stream);
  /// Restores the outputs after a step has thrown.
  void abandon(Stream stream);

  Progress *progress() const;
  size_t outputBytes() const { return layout.bytes; }
  bool watchesInputs() const { return watched.bytes != 0; }
  uint64_t executions() const { return launched; }

  void *redirect(void *pointer, Place copy);

  Kit &kit() const { return *borrowed; }

private:
  bool isTmr() const { return options.mode == Mode::tmr; }
  char *copy(unsigned number) const;
  Ballot ballot(bool ofThree) const;
  unsigned overlappedCopies() const;
  Move startOf(Place place) const;
  void execute(Stream stream, Place place);
  void executeAgain(Stream stream, Place save);
  void executeTogether(Stream stream);
  void fence() const;

  const Work &work;
  const Options &options;
  Layout layout, watched;
  Scratch scratch;
  Backup backup;
  char *first, *second;
  BorrowedKit borrowed;
  /// For each range, whether the current execution has redirected a pointer
  /// into it.
  std::vector<bool> wasRedirected;
  uint64_t launched = 0;
  /// The current device, if the body is not given a stream.
  int device = 0;
};

} // namespace ckpt::gpu::detail

#endif
