// The steps of a guard that copies its outputs. There are three copies: backup,
// first and second.
//
//            in sequence                       overlapped
//   begin    backup = outputs                  backup, first = outputs
//   run      outputs = f(outputs)              outputs = f(outputs), beside
//            first = outputs, outputs = backup first = f(first)
//            outputs = f(outputs)
//
// The third execution does the same with `second`. What each execution
// overwrites is backed up, for a rollback, but not restored in between.
#ifndef CKPT_GPU_GUARD_REPLICAS_H
#define CKPT_GPU_GUARD_REPLICAS_H

#include "extents.h"
#include "scheme.h"

namespace ckpt::gpu::detail {

class Replicas : public Scheme {
public:
  /// The arguments must have been checked, and must outlive this.
  Replicas(const Extents &extents, const Work &work, const Options &options);

  void begin(Stream stream) override;
  void runAndCompare(Stream stream) override;
  void vote(Stream stream) override;
  void rollBack(Stream stream) override { rollBackIf(nullptr, stream); }
  void abandon(Stream stream) override;
  void recordInputs(Stream stream) override;
  void verifyInputs(Stream stream) override;

  /// Restores the outputs and their copies from the backup. If `onlyIf` is
  /// given, that happens only if it is not zero on the device.
  void rollBackIf(const unsigned long long *onlyIf, Stream stream);

  Progress *progress() const override;
  size_t outputBytes() const override { return layout.bytes; }
  bool watchesInputs() const { return watched.bytes != 0; }

  void *redirect(void *pointer, Place copy);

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
  /// For each range, whether the current execution has redirected a pointer
  /// into it.
  std::vector<bool> wasRedirected;
  /// The current device, if the body is not given a stream.
  int device = 0;
};

} // namespace ckpt::gpu::detail

#endif
