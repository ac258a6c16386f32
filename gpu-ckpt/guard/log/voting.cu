// Only compareBlocks runs after a dry run that agrees, and undoBlocks as well
// if there was no dry run. The other kernels run after a difference. They fold
// the logs into a table of changed words, and vote on that.
//
// An execution that another confirms as a whole wins. Otherwise each element
// goes to its majority, which is sound only if one unit made it in each
// execution. A broken lane takes part in a count in every execution, and may
// well leave the same wrong total twice.

#include "voting.h"

#include "../launching.cuh"
#include "../tiles.cuh"

namespace ckpt::gpu::detail::kernels {

using log::Header;
using log::Summary;

namespace {

/// A word is looked for in this many slots.
constexpr unsigned MaxProbes = 1024;

/// In Poll::refusals, this says that an idle block has worked.
constexpr unsigned Woken = Summary::Full << 1;

/// Returns the summary of the kernel's block, or null if it did not run.
__device__ const Summary *summaryOf(const Trace &trace, unsigned block) {
  const log::Placement &placed = trace.placement;
  unsigned first = placed.firstBlock();
  unsigned number =
      block >= first ? block - first : block + placed.blocks - first;
  return number < placed.count ? &trace.summaries[placed.idleBlocks + number]
                               : nullptr;
}

/// Returns the summary of an idle block that a fault has set to work in a real
/// execution, or null if there is none.
__device__ const Summary *wokenIn(const Trace &trace) {
  for (unsigned i = 0; trace.log && i < trace.placement.idleBlocks; ++i)
    if (trace.summaries[i].signature || trace.summaries[i].entries())
      return &trace.summaries[i];
  return nullptr;
}

/// One lane's piece of a store.
struct Change {
  Word address, bits;
  unsigned bytes;
  /// The lane's number in the kernel, whatever lane of the device ran it.
  unsigned lane;

  __device__ Word wordAddress() const { return address / 8 * 8; }
  __device__ Word inWord() const { return bits << address % 8 * 8; }
  __device__ unsigned byteMask() const {
    return ((1U << bytes) - 1) << address % 8;
  }
};

__device__ Word changeAt(const uint32_t *data, unsigned rank, unsigned count,
                         unsigned bytes) {
  if (bytes == 1)
    return reinterpret_cast<const uint8_t *>(data)[rank];
  if (bytes == 2)
    return reinterpret_cast<const uint16_t *>(data)[rank];
  return data[rank] | (bytes == 8 ? Word(data[count + rank]) << 32 : 0);
}

/// A walk over a log has this many threads for each block of the clone. A warp
/// takes an entry.
constexpr unsigned Walkers = Lanes == 1 ? 1 : BlockSize;

/// Returns the block of the clone whose log this thread walks.
__device__ size_t walkedBlock() { return threadNumber() / Walkers; }

/// Calls visit(change) for this thread's share of a block's log. It skips what
/// is malformed, which the seal then shows.
template <class Visit>
__device__ void forEachChange(const Election &election, const Trace &trace,
                              Visit visit) {
  uint64_t words = election.logWords;
  const uint32_t *begin = trace.log + walkedBlock() * words;
  unsigned entries = trace.summaries[walkedBlock()].entries();
  if (uint64_t(entries) * log::EntryWords > words)
    return;
  auto inKernel = [&](unsigned lane) {
    return (lane + trace.placement.laneShift) % log::WarpSize;
  };
#pragma unroll 1
  for (unsigned i = threadNumber() % Walkers / Lanes; i < entries;
       i += Walkers / Lanes) {
    const uint32_t *entry = begin + size_t(i) * log::EntryWords;
    Header header = Header::unpack(entry[0] | Word(entry[1]) << 32);
    unsigned payload = entry[2], bytes = 1U << header.sizeLog2;
    if (header.kind == Header::Lone) {
      if (lane() == 0)
        visit(Change{header.address, payload, bytes, inKernel(header.detail)});
      continue;
    }
    if (payload == 0 || payload > words)
      continue;
    const uint32_t *data = begin + words - payload;
    unsigned mask = header.kind == Header::Part ? *data++ : ~0U;
    unsigned count = __popc(mask);
    if (data + (count * bytes + 3) / 4 > begin + words)
      continue;
#pragma unroll 1
    for (unsigned at = lane(); at < log::WarpSize; at += Lanes)
      if (mask >> at & 1)
        visit(Change{
            header.address + Word(inKernel(at)) * header.detail * bytes,
            changeAt(data, __popc(mask & ((1U << at) - 1)), count, bytes),
            bytes, inKernel(at)});
  }
}

__device__ bool walksIn(const Trace &trace) {
  return walkedBlock() < trace.placement.idleBlocks + trace.placement.count;
}

/// Flips bits of an aligned word, and returns the effect. It leaves alone a
/// half that has none.
__device__ unsigned flip(Word address, Word bits) {
  unsigned effect = 0;
  for (; bits; bits >>= 32, address += 4)
    if (auto half = unsigned(bits)) {
      unsigned before = atomicXor(reinterpret_cast<unsigned *>(address), half);
      effect += log::effectOf(address, before, before ^ half);
    }
  return effect;
}

/// Returns the slot of a word, or null if the table has no room for it.
__device__ Slot *slotOf(const Election &election, Word address) {
  size_t at = (Word(log::hashOf(address, 1)) << 32 | log::hashOf(address, 0)) %
              election.slotCount;
#pragma unroll 1
  for (unsigned probe = 0; probe < MaxProbes; ++probe) {
    Word owner = atomicCAS(&election.slots[at].address, 0ULL, address);
    if (owner == 0 || owner == address)
      return &election.slots[at];
    at = at + 1 == election.slotCount ? 0 : at + 1;
  }
  return nullptr;
}

__device__ unsigned elementSizeAt(const Election &election, Word address) {
  for (unsigned i = 0; i < log::WindowCount; ++i)
    if (const log::Window &window = election.windows[i];
        address + 7 - window.begin < window.bytes + 7)
      return election.elementSizes[i];
  return sizeof(unsigned);
}

/// Blames the unit that ran the kernel's `lane` of a block, or any of its lanes
/// if that is negative.
__device__ void blame(const Election &election, const Trace &trace,
                      const Summary &summary, int lane) {
  Blame &blamed = election.progress->attempt.blame;
  atomicOr(&blamed.lanes,
           lane < 0 || !election.blamesLanes
               ? ~0U
               : 1U << (lane - trace.placement.laneShift) % log::WarpSize);
  atomicOr(&blamed.multiprocessorOnes, summary.multiprocessor());
  atomicOr(&blamed.multiprocessorZeros, ~summary.multiprocessor());
}

/// Returns the one lane whose stores can explain how two dry runs of a block
/// differ, or else -1.
__device__ int laneBetween(const Summary &a, const Summary &b) {
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < log::WarpSize; ++lane)
    if ((a.signature - b.signature) * log::laneWeight(lane) == a.seal - b.seal)
      lanes |= 1U << lane;
  return __popc(lanes) == 1 ? __ffs(int(lanes)) - 1 : -1;
}

/// Whether the two dry runs of a block differ, if it has had two.
__device__ bool differsFromWitness(const Election &election, unsigned block) {
  const Summary *first = summaryOf(election.traces[First], block);
  return election.poll->needsWitness && first &&
         first->signature !=
             summaryOf(election.traces[Witness], block)->signature;
}

/// Whether signatures may differ because threads race, and not from a fault. A
/// dry run has no store to race with.
__device__ bool mayBeRace(const Election &election) {
  return election.mayRace && !election.progress->dryRunsDiffer;
}

__device__ void failVote(const Election &election) {
  atomicMax(&election.progress->attempt.undecided, 1ULL);
}

/// Whether an execution has left all of its changes in its log, and no others.
__device__ bool isComplete(const Election &election, unsigned role) {
  return election.traces[role].log && !election.poll->refusals[role];
}

} // namespace

__global__ void __launch_bounds__(BlockSize, 1)
    compareBlocks(const __grid_constant__ Election election, unsigned roles,
                  Role last) {
  Word words = 0;
  if (size_t block = threadNumber(); block < election.blockCount()) {
    const Summary &own = *summaryOf(election.traces[last], block);
    words = own.entries() * log::EntryWords + own.dataWords;
    bool differs =
        own.refusals() || (block == 0 && wokenIn(election.traces[last]));
    for (unsigned role = 0; role < RoleCount; ++role)
      if (roles >> role & 1)
        if (const Summary *other = summaryOf(election.traces[role], block))
          differs |= other->signature != own.signature;
    if (differs)
      election.progress->attempt.differs = 1;
  }
  addLanesTo(&election.progress->loggedBytes, words * sizeof(uint32_t));
}

__global__ void __launch_bounds__(BlockSize, 1)
    undoBlocks(const __grid_constant__ Election election, Role role) {
  const Trace &trace = election.traces[role];
  unsigned seal = 0;
  if (walksIn(trace)) {
    forEachChange(election, trace, [&](const Change &change) {
      seal += flip(change.wordAddress(), change.inWord());
    });
    if (threadNumber() % Walkers == 0)
      seal += trace.summaries[walkedBlock()].seal - election.emptySeal;
  }
  addLanesTo(&election.progress->logImbalance, seal);
}

__global__ void __launch_bounds__(BlockSize, 1)
    pollBlocks(const __grid_constant__ Election election) {
  size_t block = threadNumber();
  if (block >= election.blockCount())
    return;
  Poll &poll = *election.poll;
  auto of = [&](unsigned role) {
    return summaryOf(election.traces[role % Voters], block);
  };
  bool allAgree = of(Second)->signature == of(Third)->signature &&
                  (!of(First) || of(First)->signature == of(Third)->signature);
#pragma unroll 1
  for (unsigned role = 0; role < Voters; ++role) {
    // Two runs on one multiprocessor cannot outvote a third.
    const Summary *a = of(role + 1), *b = of(role + 2);
    if (!allAgree && (!a || !b || a->signature != b->signature ||
                      a->multiprocessor() == b->multiprocessor()))
      poll.othersDiffer[role] = 1;
    if (const Summary *own = of(role); own && own->refusals())
      atomicOr(&poll.refusals[role], own->refusals());
    if (block == 0 && wokenIn(election.traces[role]))
      atomicOr(&poll.refusals[role], Woken);
    if (const Summary *own = of(role); own && own->isInDoubt())
      poll.isInDoubt = 1;
  }
}

__global__ void chooseWinner(const __grid_constant__ Election election) {
  Poll &poll = *election.poll;
  Progress &progress = *election.progress;
  poll.winner = Voters;
  for (unsigned third = 0; third < Voters; ++third) {
    unsigned a = (third + 1) % Voters, b = (third + 2) % Voters;
    if (!poll.othersDiffer[third] && !poll.refusals[a] && !poll.refusals[b])
      poll.winner = a > b ? a : b;
  }
  poll.needsWitness =
      election.isDry() &&
      (election.isTmr || poll.othersDiffer[Second] || poll.othersDiffer[Third]);
  progress.executions += election.isDry() && election.isTmr;

  // What all executions refuse is the kernel's doing, and no fault.
  unsigned refusals = poll.refusals[Second] & poll.refusals[Third] &
                      (election.isDry() ? ~0U : poll.refusals[First]);
  if (refusals & Summary::Outside && !progress.isOpen)
    progress.isOpen = progress.attempt.isVoid = 1;
  else if (refusals & Summary::Full)
    progress.isLogTooSmall = 1;
  if (refusals)
    progress.attempt.undecided = 1;
}

__global__ void __launch_bounds__(BlockSize, 1)
    foldBlocks(const __grid_constant__ Election election, Role role) {
  if (!walksIn(election.traces[role]))
    return;
  forEachChange(election, election.traces[role], [&](const Change &change) {
    if (Slot *slot = slotOf(election, change.wordAddress()))
      atomicXor(&slot->changes[role], change.inWord());
    else
      atomicAdd(&election.progress->attempt.undecided, 1ULL);
  });
}

__global__ void __launch_bounds__(BlockSize, 1)
    voteOnSlots(const __grid_constant__ Election election) {
  if (threadNumber() >= election.slotCount)
    return;
  Slot &slot = election.slots[threadNumber()];
  if (!slot.address)
    return;
  Tally &tally = election.progress->attempt;
  if (slot.changes[Second] != slot.changes[Third] ||
      (!election.isDry() && slot.changes[First] != slot.changes[Third]))
    election.poll->changesDiffer = 1;
  unsigned size = elementSizeAt(election, slot.address);
#pragma unroll 1
  for (unsigned byte = 0; byte < 8; byte += size) {
    Word bits = ~Word(0) >> (64 - 8 * size) << 8 * byte;
    auto agree = [&](unsigned a, unsigned b) {
      return ((slot.changes[a] ^ slot.changes[b]) & bits) == 0;
    };
    unsigned winner = election.poll->winner;
    for (unsigned a = 0; a < Voters && winner == Voters; ++a)
      if (unsigned b = (a + 1) % Voters;
          isComplete(election, a) && isComplete(election, b) && agree(a, b))
        winner = a;
    bool isUnanimous = winner != Voters;
    if (winner != Voters) {
      slot.chosen |= slot.changes[winner] & bits;
      for (unsigned role = 0; role < Voters; ++role)
        if (election.traces[role].log && !agree(role, winner)) {
          slot.lost[role] |= ((1U << size) - 1) << byte;
          isUnanimous = false;
        }
    }
    if (isUnanimous)
      continue;
    atomicAdd(winner == Voters ? &tally.undecided : &tally.outvoted, 1ULL);
    atomicMax(&tally.notAddress, ~(slot.address + byte));
  }
}

/// Fails the vote if the lanes of a block work together, and no two executions
/// of it agree. What may be a race is let through, if each leaves the same
/// changes.
__global__ void __launch_bounds__(BlockSize, 1)
    checkBlocks(const __grid_constant__ Election election) {
  size_t block = threadNumber();
  if (block >= election.blockCount() || election.poll->winner != Voters)
    return;
  const Summary *first = summaryOf(election.traces[First], block);
  // A dry run that has refused a store has tried to make it.
  if (differsFromWitness(election, block) ||
      (election.isDry() && first && first->refusals()))
    election.progress->dryRunsDiffer = 1;
  unsigned second = summaryOf(election.traces[Second], block)->signature,
           third = summaryOf(election.traces[Third], block)->signature;
  bool hasPair =
      second == third ||
      (first && (first->signature == second || first->signature == third));
  if (!election.blamesLanes && !hasPair &&
      (election.poll->changesDiffer || !mayBeRace(election)))
    failVote(election);
}

/// Fails the vote if an element's majority has several writers, unless that may
/// be such a race. A writer is a lane, or a block whose lanes work together.
__global__ void __launch_bounds__(BlockSize, 1)
    checkWriters(const __grid_constant__ Election election, Role role) {
  const Trace &trace = election.traces[role];
  if (!walksIn(trace) || election.poll->winner != Voters)
    return;
  unsigned block = walkedBlock() - trace.placement.idleBlocks;
  forEachChange(election, trace, [&](const Change &change) {
    Slot *slot = slotOf(election, change.wordAddress());
    if (!slot || slot->lost[role] & change.byteMask())
      return;
    unsigned writer =
        block * log::WarpSize + (election.blamesLanes ? change.lane : 0);
    unsigned shift = change.address % 8 * 8;
    Word mark = 1 + writer % UINT8_MAX;
    auto earlier = uint8_t(atomicOr(&slot->writers, mark << shift) >> shift);
    bool isContested =
        (slot->lost[First] | slot->lost[Second] | slot->lost[Third]) &
        change.byteMask();
    if (earlier && earlier != mark && (isContested || !mayBeRace(election)))
      failVote(election);
  });
}

/// Finds the threads that wrote, or should have written, what was outvoted. It
/// fails the vote if two executions may have gone wrong in the same way.
__global__ void __launch_bounds__(BlockSize, 1)
    blameChanges(const __grid_constant__ Election election, Role role) {
  const Trace &trace = election.traces[role];
  if (!walksIn(trace) || walkedBlock() < trace.placement.idleBlocks)
    return;
  auto of = [&](unsigned other) -> const Summary & {
    return *summaryOf(election.traces[other % Voters],
                      walkedBlock() - trace.placement.idleBlocks);
  };
  forEachChange(election, trace, [&](const Change &change) {
    const Slot *slot = slotOf(election, change.wordAddress());
#pragma unroll 1
    for (unsigned loser = 0; slot && loser < Voters; ++loser) {
      if (!(slot->lost[loser] & change.byteMask()))
        continue;
      // If its block kept to the signature, a stray store has hit the element:
      // in this execution, or in both of the others.
      bool isConfirmed = false;
      for (unsigned other = loser + 1; other < loser + Voters; ++other)
        isConfirmed |= election.traces[other % Voters].log &&
                       of(other).signature == of(loser).signature;
      if (election.poll->winner == Voters && !election.isDry() &&
          (isConfirmed ||
           of(loser + 1).multiprocessor() == of(loser + 2).multiprocessor()))
        failVote(election);
      else if (!isConfirmed)
        blame(election, election.traces[loser], of(loser), int(change.lane));
    }
  });
}

/// Finds the faults of idle blocks, and those that changed no element: those of
/// a dry run, and stores that were refused. A dry run that differs twice in one
/// way has no fault. It has missed a store that another thread raced to read.
__global__ void __launch_bounds__(BlockSize, 1)
    blameBlocks(const __grid_constant__ Election election) {
  size_t block = threadNumber();
  Tally &tally = election.progress->attempt;
  if (block >= election.blockCount() || tally.undecided)
    return;
  const Trace *traces = election.traces;
#pragma unroll 1
  for (unsigned role = 0; role < Voters; ++role) {
    const Summary *faulty = block == 0 ? wokenIn(traces[role]) : nullptr;
    if (const Summary *own = summaryOf(traces[role], block);
        own && own->refusals() && !tally.notAddress)
      faulty = own;
    if (faulty) {
      atomicAdd(&tally.outvoted, Word(!tally.notAddress));
      blame(election, traces[role], *faulty, -1);
    }
  }
  if (!differsFromWitness(election, block))
    return;
  const Summary *first = summaryOf(traces[First], block),
                *witness = summaryOf(traces[Witness], block);
  atomicAdd(&tally.outvoted, 1ULL);
  bool isFirstRight =
      first->signature == summaryOf(traces[Second], block)->signature ||
      first->signature == summaryOf(traces[Third], block)->signature;
  blame(election, traces[isFirstRight ? Witness : First],
        isFirstRight ? *witness : *first, laneBetween(*first, *witness));
}

__global__ void __launch_bounds__(BlockSize, 1)
    applySlots(const __grid_constant__ Election election) {
  Progress &progress = *election.progress;
  const Tally &tally = progress.attempt;
  // A change that was not undone shows in those of the next execution.
  if (threadNumber() == 0 && election.poll->isInDoubt &&
      election.poll->changesDiffer)
    progress.isLogInDoubt = 1;
  if (threadNumber() < election.slotCount && !tally.undecided) {
    const Slot &slot = election.slots[threadNumber()];
    flip(slot.address, slot.chosen);
  }
}

namespace {

template <class... Arguments>
void launchFor(size_t threads, void (*kernel)(Election, Arguments...),
               const Election &election, Stream stream,
               Arguments... arguments) {
  launch(kernel, (threads + BlockSize - 1) / BlockSize, BlockSize, stream,
         election, arguments...);
}

void walk(void (*kernel)(Election, Role), const Election &election, Role role,
          Stream stream) {
  if (const Trace &trace = election.traces[role]; trace.log)
    launchFor(size_t(trace.placement.idleBlocks + trace.placement.count) *
                  Walkers,
              kernel, election, stream, role);
}

} // namespace

void compareSignatures(const Election &election, unsigned roles, Role last,
                       Stream stream) {
  launchFor(election.blockCount(), compareBlocks, election, stream, roles,
            last);
}

void undo(const Election &election, Role role, Stream stream) {
  walk(undoBlocks, election, role, stream);
}

void elect(const Election &election, Stream stream) {
  launchFor(election.blockCount(), pollBlocks, election, stream);
  launch(chooseWinner, 1, 1, stream, election);
}

void voteOnLogs(const Election &election, Stream stream) {
  for (Role role : {First, Second, Third})
    walk(foldBlocks, election, role, stream);
  launchFor(election.slotCount, voteOnSlots, election, stream);
  launchFor(election.blockCount(), checkBlocks, election, stream);
  for (Role role : {First, Second, Third}) {
    walk(checkWriters, election, role, stream);
    walk(blameChanges, election, role, stream);
  }
  launchFor(election.blockCount(), blameBlocks, election, stream);
}

void applyVote(const Election &election, Stream stream) {
  launchFor(election.slotCount, applySlots, election, stream);
}

} // namespace ckpt::gpu::detail::kernels
