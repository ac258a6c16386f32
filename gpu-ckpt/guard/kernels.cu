// A thread of moveChunks or compareChunks takes one aligned 16-byte chunk, so a
// warp's accesses coalesce. Copies have the alignment of the outputs, so only
// the two ends of a piece go byte by byte. One launch covers several pieces.
// voteOnElements runs only after a difference was seen.

#include "kernels.h"

#include "error.h"

#include <cuda_runtime.h>

namespace ckpt::gpu::detail::kernels {

constexpr unsigned BlockSize = 256;
constexpr unsigned ChunkSize = sizeof(uint4);
constexpr unsigned MaxPieces = 8;
constexpr size_t MaxBlocks = 0x7fffffff;

/// The threads that share a tile. The host executor is slow to run a warp in
/// step, so there one thread has it all.
#if defined(CKPT_GPU_HOST) && !defined(CKPT_GPU_WHOLE_WARPS)
constexpr unsigned Lanes = 1;
#else
constexpr unsigned Lanes = 32;
#endif
constexpr unsigned ChecksumTile = 16384;

using Word = unsigned long long;

struct Checksum {
  Word *sum;
  bool subtracts;
};

/// The pieces of one launch. Piece i has the blocks from firstBlock[i] on.
struct Batch {
  Piece pieces[MaxPieces];
  unsigned firstBlock[MaxPieces];
  unsigned count;
};

namespace {

/// Gives this thread's piece, and its number among that piece's threads.
__device__ Piece locate(const Batch &batch, size_t &thread) {
  unsigned i = 0;
  while (i + 1 < batch.count && blockIdx.x >= batch.firstBlock[i + 1])
    ++i;
  thread = size_t(blockIdx.x - batch.firstBlock[i]) * BlockSize + threadIdx.x;
  return batch.pieces[i];
}

/// Offsets in a piece. Empty for a thread past its end.
struct Chunk {
  size_t begin, end;

  __device__ Chunk(const Piece &piece, size_t thread) {
    size_t skew = uintptr_t(piece.data) % ChunkSize;
    begin = thread == 0 ? 0 : thread * ChunkSize - skew;
    end = (thread + 1) * ChunkSize - skew;
    if (end > piece.bytes)
      end = piece.bytes;
  }
  __device__ bool isWhole() const { return begin + ChunkSize == end; }
};

template <class T>
__device__ T &at(const Piece &piece, Place place, size_t offset) {
  return *reinterpret_cast<T *>((place ? place + piece.offset : piece.data) +
                                offset);
}

template <class T>
__device__ void moveOne(const Piece &piece, const Move &move, size_t offset) {
  T value = at<T>(piece, move.from, offset);
  if (move.save)
    at<T>(piece, move.save, offset) = at<T>(piece, InPlace, offset);
  at<T>(piece, move.to[0], offset) = value;
  if (move.targets > 1)
    at<T>(piece, move.to[1], offset) = value;
  if (move.targets > 2)
    at<T>(piece, move.to[2], offset) = value;
}

__device__ unsigned difference(uint4 a, uint4 b) {
  return (a.x ^ b.x) | (a.y ^ b.y) | (a.z ^ b.z) | (a.w ^ b.w);
}

/// A NaN agrees with any NaN, and an infinity only with itself.
__device__ bool isClose(double a, double b, const Ballot &ballot) {
  if (a == b || (a != a && b != b))
    return true;
  double gap = fabs(a - b);
  double scale = fmax(fmax(fabs(a), fabs(b)), ballot.floor);
  return isfinite(gap) && gap <= ballot.tolerance * scale;
}

template <class T>
__device__ bool agreeAs(const Piece &piece, Place a, Place b, size_t begin,
                        size_t end, const Ballot &ballot) {
#pragma unroll 1
  for (size_t i = begin; i < end; i += sizeof(T)) {
    T x = at<T>(piece, a, i), y = at<T>(piece, b, i);
    if (std::is_floating_point_v<T> ? !isClose(x, y, ballot) : x != y)
      return false;
  }
  return true;
}

__device__ bool agree(const Piece &piece, Place a, Place b, size_t begin,
                      size_t end, const Ballot &ballot) {
  if (ballot.tolerance > 0 && piece.element == Element::float32)
    return agreeAs<float>(piece, a, b, begin, end, ballot);
  if (ballot.tolerance > 0 && piece.element == Element::float64)
    return agreeAs<double>(piece, a, b, begin, end, ballot);
  if ((uintptr_t(piece.data) | begin | end) % sizeof(unsigned) == 0)
    return agreeAs<unsigned>(piece, a, b, begin, end, ballot);
  return agreeAs<char>(piece, a, b, begin, end, ballot);
}

/// A bijection for each address, so a change to one word always shows in a sum.
__device__ Word mix(Word word, const void *address) {
  word ^= uintptr_t(address) * 0x9e3779b97f4a7c15;
  word = (word ^ word >> 32) * 0xd6e8feb86659fd93;
  return word ^ word >> 32;
}

__device__ Word sumOverLanes(Word value) {
  for (unsigned distance = Lanes / 2; distance; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

} // namespace

__global__ void __launch_bounds__(BlockSize)
    sumTiles(const __grid_constant__ Batch batch, const Checksum checksum) {
  size_t thread;
  Piece piece = locate(batch, thread);
  constexpr unsigned Chunks = ChecksumTile / ChunkSize;
  size_t first = thread / Lanes * Chunks;
  if (Chunk(piece, first).begin >= piece.bytes)
    return;
  Word sum = 0;
  for (unsigned i = thread % Lanes; i < Chunks; i += Lanes) {
    Chunk chunk(piece, first + i);
    const char *address = piece.data + chunk.begin;
    if (chunk.isWhole()) {
      auto words = at<ulonglong2>(piece, InPlace, chunk.begin);
      sum += mix(words.x, address) + mix(words.y, address + sizeof(Word));
    } else if (chunk.begin < chunk.end) {
      for (; address < piece.data + chunk.end; ++address)
        sum += mix(*address, address);
    } else {
      break;
    }
  }
  sum = sumOverLanes(sum);
  if (thread % Lanes == 0)
    atomicAdd(checksum.sum, checksum.subtracts ? -sum : sum);
}

__global__ void __launch_bounds__(BlockSize)
    moveChunks(const __grid_constant__ Batch batch, const Move move) {
  if (move.onlyIf && !*move.onlyIf)
    return;
  size_t thread;
  Piece piece = locate(batch, thread);
  Chunk chunk(piece, thread);
  if (chunk.isWhole())
    return moveOne<uint4>(piece, move, chunk.begin);
#pragma unroll 1
  for (size_t i = chunk.begin; i < chunk.end; ++i)
    moveOne<char>(piece, move, i);
}

__global__ void __launch_bounds__(BlockSize)
    compareChunks(const __grid_constant__ Batch batch, const Ballot ballot) {
  size_t thread;
  Piece piece = locate(batch, thread);
  Chunk chunk(piece, thread);
  if (chunk.isWhole()) {
    uint4 a = at<uint4>(piece, InPlace, chunk.begin);
    uint4 b = at<uint4>(piece, ballot.first, chunk.begin);
    uint4 c = ballot.second ? at<uint4>(piece, ballot.second, chunk.begin) : b;
    if ((difference(a, b) | difference(a, c)) == 0)
      return;
  }
  if (!agree(piece, InPlace, ballot.first, chunk.begin, chunk.end, ballot) ||
      (ballot.second &&
       !agree(piece, InPlace, ballot.second, chunk.begin, chunk.end, ballot)))
    ballot.tally->differs = 1;
}

__global__ void __launch_bounds__(BlockSize)
    voteOnElements(const __grid_constant__ Batch batch, const Ballot ballot) {
  size_t thread;
  Piece piece = locate(batch, thread);
  size_t begin = thread * piece.elementSize, end = begin + piece.elementSize;
  if (begin >= piece.bytes)
    return;
  bool withFirst = agree(piece, InPlace, ballot.first, begin, end, ballot);
  bool withSecond = agree(piece, InPlace, ballot.second, begin, end, ballot);
  if (withFirst && withSecond)
    return;
  bool copiesAgree =
      agree(piece, ballot.first, ballot.second, begin, end, ballot);
  // Under a tolerance one result can lie between the others and agree with
  // both.
  if (copiesAgree && (withFirst || withSecond))
    return;

  Tally &tally = *ballot.tally;
  bool hasMajority = withFirst || withSecond || copiesAgree;
  atomicAdd(hasMajority ? &tally.outvoted : &tally.undecided, 1ULL);
  atomicMax(&tally.notAddress,
            ~static_cast<unsigned long long>(uintptr_t(piece.data + begin)));
  if (!copiesAgree)
    return;
#pragma unroll 1
  for (size_t i = begin; i < end; ++i)
    piece.data[i] = at<char>(piece, ballot.first, i);
}

__global__ void setNeedsVote(const Progress *progress,
                             cudaGraphConditionalHandle needsVote) {
  cudaGraphSetConditional(needsVote, progress->attempt.differs != 0);
}

__global__ void endAttempt(Progress *progress, bool isTmr, unsigned maxRetries,
                           cudaGraphConditionalHandle again) {
  Tally attempt = progress->attempt, &total = progress->total;
  progress->attempt = {};
  progress->executions += isTmr || attempt.differs ? 3 : 2;
  total.outvoted += attempt.outvoted;
  total.undecided += attempt.undecided;
  if (attempt.notAddress > total.notAddress)
    total.notAddress = attempt.notAddress;
  progress->ok = attempt.undecided == 0;
  if (progress->ok)
    progress->corrected = attempt.outvoted;
  else
    ++progress->rollbacks;
  cudaGraphSetConditional(again,
                          !progress->ok && progress->rollbacks <= maxRetries);
}

namespace {

/// Unlike <<<>>>, tells of its own failure without touching the last error.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), unsigned blocks, unsigned threads,
            Stream stream, Parameters... arguments) {
  void *pointers[] = {&arguments...};
  check(cudaLaunchKernel(reinterpret_cast<const void *>(kernel), blocks,
                         threads, pointers, 0, stream),
        "launch the guard's own kernel");
}

size_t chunksOf(const Piece &piece) {
  return (uintptr_t(piece.data) % ChunkSize + piece.bytes + ChunkSize - 1) /
         ChunkSize;
}

size_t summersOf(const Piece &piece) {
  constexpr unsigned Chunks = ChecksumTile / ChunkSize;
  return (chunksOf(piece) + Chunks - 1) / Chunks * Lanes;
}

size_t elementsOf(const Piece &piece) {
  return piece.bytes / piece.elementSize;
}

template <class Argument>
void launchOver(const Layout &layout, size_t (*threadsOf)(const Piece &),
                void (*kernel)(Batch, Argument), const Argument &argument,
                Stream stream) {
  for (size_t next = 0; next < layout.pieces.size();) {
    Batch batch = {};
    size_t blocks = 0;
    for (; next < layout.pieces.size() && batch.count < MaxPieces; ++next) {
      batch.pieces[batch.count] = layout.pieces[next];
      batch.firstBlock[batch.count++] = blocks;
      blocks += (threadsOf(layout.pieces[next]) + BlockSize - 1) / BlockSize;
    }
    if (blocks > MaxBlocks)
      throw Error(Status::invalid_argument,
                  "the outputs have more elements than a grid has threads");
    launch(kernel, blocks, BlockSize, stream, batch, argument);
  }
}

} // namespace

void move(const Layout &layout, const Move &move, Stream stream) {
  launchOver(layout, chunksOf, moveChunks, move, stream);
}

void compare(const Layout &layout, const Ballot &ballot, Stream stream) {
  launchOver(layout, chunksOf, compareChunks, ballot, stream);
}

void vote(const Layout &layout, const Ballot &ballot, Stream stream) {
  launchOver(layout, elementsOf, voteOnElements, ballot, stream);
}

void checksum(const Layout &layout, Word *sum, bool subtracts, Stream stream) {
  launchOver(layout, summersOf, sumTiles, Checksum{sum, subtracts}, stream);
}

void decideOnVote(Progress *progress, cudaGraphConditionalHandle needsVote,
                  Stream stream) {
  launch(setNeedsVote, 1, 1, stream, static_cast<const Progress *>(progress),
         needsVote);
}

void decideOnRetry(Progress *progress, Mode mode, int maxRetries,
                   cudaGraphConditionalHandle again, Stream stream) {
  launch(endAttempt, 1, 1, stream, progress, mode == Mode::tmr,
         unsigned(maxRetries), again);
}

} // namespace ckpt::gpu::detail::kernels
