#include "logged.h"

#include "../error.h"
#include "../observer.h"

#include <algorithm>
#include <atomic>

namespace ckpt::gpu::detail {
namespace {

size_t summariesEach(const Fit &fit) { return fit.blocks + Third; }

/// Returns a number that is not zero, and that no recent guard has had.
uint32_t nextNonce() {
  static std::atomic<uint32_t> count;
  return log::hashOf(uintptr_t(&count), ++count) | 1;
}

void clear(void *data, size_t bytes, Stream stream) {
  check(cudaMemsetAsync(data, 0, bytes, stream), "clear the tally");
}

} // namespace

Logged::Logged(const abi::Launch &launch, const Fit &fit, Sample sample,
               const Options &options)
    : Scheme(options.stream), launch(launch), fit(fit), owner(options.stream),
      summaries(sizeof(Progress) + sizeof(Poll) +
                    RoleCount * summariesEach(fit) * sizeof(log::Summary),
                owner),
      nonce(nextNonce()), isDry(fit.canRunDry) {
  election.logWords = fit.logWords();
  election.emptySeal = nonce * fit.cloneThreads();
  election.isTmr = options.mode == Mode::tmr;
  election.blamesLanes = !(launch.kernel->log.traits & abi::Log::Cooperates);
  election.mayRace = fit.mayRace;
  std::copy_n(fit.windows, log::WindowCount, election.windows);
  std::copy_n(fit.elementSizes, log::WindowCount, election.elementSizes);
  election.progress = reinterpret_cast<Progress *>(summaries.data());
  election.poll = reinterpret_cast<Poll *>(election.progress + 1);
  for (Role role : {First, Second, Third, Witness}) {
    Trace &trace = election.traces[role];
    // The witness runs where the third execution does, so a multiprocessor that
    // spoils two of the three spoils a dry run.
    trace.placement = {
        std::min(role, Third), role, fit.blocks, fit.blocks, 0, nullptr};
    trace.summaries = reinterpret_cast<log::Summary *>(election.poll + 1) +
                      role * summariesEach(fit);
    if (isDry && (role == First || role == Witness)) {
      trace.placement.first = sample.first;
      trace.placement.count = sample.count;
    }
  }
  for (unsigned role = isDry ? Second : First; role <= lastToCompare(); ++role)
    allocateLog(Role(role));
}

Role Logged::lastToCompare() const {
  return election.isTmr && !isDry ? Third : Second;
}

void Logged::allocateLog(Role role) {
  // An empty allocation has no address.
  std::optional<Scratch> &log = logs[role];
  if (!log)
    log.emplace(fit.logBytes() + sizeof(uint32_t), owner);
  if (role != First || !isDry)
    election.traces[role].log = reinterpret_cast<uint32_t *>(log->data());
}

void Logged::allocateTable() {
  election.slotCount = fit.slotCount();
  if (!table)
    table.emplace(election.slotCount * sizeof(Slot), owner);
  election.slots = reinterpret_cast<Slot *>(table->data());
}

void Logged::prepareForGraph(const Progress *mailbox) {
  this->mailbox = mailbox;
  for (Role role : {First, Second, Third})
    allocateLog(role);
  allocateTable();
  for (Trace &trace : election.traces)
    if (trace.placement.count != fit.blocks)
      trace.placement.turn = &progress()->turn;
}

log::Order Logged::orderFor(Role role) const {
  const Trace &trace = election.traces[role];
  log::Order order = {};
  std::copy_n(launch.grid, 3, order.grid);
  std::copy_n(launch.block, 3, order.block);
  order.threads = fit.threads;
  order.nonce = nonce;
  order.placement = trace.placement;
  order.summariesBegin = order.summaries = trace.summaries;
  order.summariesEnd = trace.summaries + summariesEach(fit);
  if (role == Witness && !election.isTmr)
    order.onlyIf = &election.poll->needsWitness;
  // A dry run has no window either, so no one fault lets it store.
  order.isDry = !trace.log;
  if (order.isDry)
    return order;
  // After a dry run, a log is used only if there has been some other fault.
  order.isCareful = !isDry;
  order.expected = ~0U;
  order.room = fit.room;
  order.isOpen = &progress()->isOpen;
  std::copy_n(fit.windows, log::WindowCount, order.windows);
  order.logBegin = order.log = trace.log;
  order.logEnd = reinterpret_cast<char *>(trace.log) + fit.logBytes();
  order.logWords = fit.logWords();
  return order;
}

void Logged::execute(Role role, Stream stream) {
  const abi::Kernel &kernel = *launch.kernel;
  log::Order order = orderFor(role);
  unsigned blocks = order.placement.idleBlocks + order.placement.count;
  // Each run of a graph has the same nonce.
  if (mailbox && !order.isDry)
    clear(order.summaries, blocks * sizeof(log::Summary), stream);
  std::vector<void *> arguments(launch.arguments,
                                launch.arguments + kernel.argumentCount);
  arguments.push_back(&order);
  cudaLaunchConfig_t how = {
      blocks, fit.cloneThreads(), launch.sharedBytes, stream, nullptr, 0};
  observe(role == Second ? GuardEvent::own : GuardEvent::repeat);
  launched += !order.onlyIf;
  check(cudaError_t(
            kernel.runtime.launch(&how, kernel.log.clone, arguments.data())),
        "launch the guarded work", Status::launch_failed);
  observe(GuardEvent::repeat);
  if (!order.isDry)
    standing = role;
}

void Logged::undo(Stream stream) {
  if (standing)
    kernels::undo(election, *standing, stream);
  standing.reset();
}

void Logged::begin(Stream stream) {
  clear(progress(), sizeof(Progress), stream);
  if (election.traces[First].placement.turn)
    check(cudaMemcpyAsync(&progress()->turn, &mailbox->turn,
                          sizeof mailbox->turn, cudaMemcpyHostToDevice, stream),
          "fetch the turn");
}

void Logged::runAndCompare(Stream stream) {
  std::vector<Role> earlier = {First};
  if (election.isTmr)
    earlier.push_back(isDry ? Witness : Second);
  unsigned roles = 0;
  for (Role role : earlier) {
    execute(role, stream);
    undo(stream);
    roles |= 1 << role;
  }
  execute(lastToCompare(), stream);
  kernels::compareSignatures(election, roles, lastToCompare(), stream);
}

void Logged::vote(Stream stream) {
  undo(stream);
  allocateLog(Third);
  allocateTable();
  if (lastToCompare() != Third) {
    execute(Third, stream);
    undo(stream);
  }
  clear(election.poll, sizeof(Poll), stream);
  clear(election.slots, election.slotCount * sizeof(Slot), stream);
  kernels::elect(election, stream);
  if (isDry && !election.isTmr)
    execute(Witness, stream);
  kernels::voteOnLogs(election, stream);
  kernels::applyVote(election, stream);
  isVoteApplied = true;
}

// A vote that fails has left the outputs as they were.
void Logged::rollBack(Stream) {
  isVoteApplied = isDry = false;
  log::Placement &first = election.traces[First].placement;
  first = {first.idleBlocks, first.laneShift, fit.blocks, fit.blocks, 0,
           nullptr};
  allocateLog(First);
}

void Logged::abandon(Stream stream) {
  undo(stream);
  if (isVoteApplied)
    kernels::applyVote(election, stream);
  if (Progress found = fetchProgress(stream); losesBackup(found, false))
    throw damagedBackup(found.isLogInDoubt);
}

} // namespace ckpt::gpu::detail
