// The steps of a guard that runs a kernel's logging clone. Executions sign what
// they store, and an attempt is over if their signatures agree.
//
//                       dmr                   tmr
//   can run dry         dry, real             dry, dry, real
//   otherwise           real, undo, real      real, undo, real, undo, real
//
// After a difference the last execution is undone too. Two real executions and
// a dry one, or three real ones, then vote. A dry run leaves no values to vote
// with, so a retry has none.
#ifndef CKPT_GPU_GUARD_LOG_LOGGED_H
#define CKPT_GPU_GUARD_LOG_LOGGED_H

#include "../sampling.h"
#include "../scheme.h"
#include "fit.h"

namespace ckpt::gpu::detail {

class Logged : public Scheme {
public:
  /// A dry run has only the blocks of `sample`. The launch must outlive this.
  Logged(const abi::Launch &launch, const Fit &fit, Sample sample,
         const Options &options);

  /// Allocates all that a vote or a retry may need, which a graph cannot do
  /// later. Each run of the graph takes the next sample, by the turn that it
  /// finds in `mailbox`.
  void prepareForGraph(const Progress *mailbox);

  void begin(Stream stream) override;
  void runAndCompare(Stream stream) override;
  void vote(Stream stream) override;
  void rollBack(Stream stream) override;
  void abandon(Stream stream) override;

  Progress *progress() const override { return election.progress; }
  size_t outputBytes() const override { return 0; }

private:
  Role lastToCompare() const;
  void allocateLog(Role role);
  void allocateTable();
  log::Order orderFor(Role role) const;
  void execute(Role role, Stream stream);
  void undo(Stream stream);

  const abi::Launch &launch;
  Fit fit;
  Stream owner;
  Scratch summaries;
  std::optional<Scratch> logs[Voters], table;
  Election election = {};
  uint32_t nonce;
  bool isDry;
  const Progress *mailbox = nullptr;
  /// What has changed the outputs since the launch began.
  std::optional<Role> standing;
  bool isVoteApplied = false;
};

} // namespace ckpt::gpu::detail

#endif
