// The guard's own kernels: backup, restore, checksum, comparison and vote. All
// work on tiles, as tiles.cuh describes, except voteOnElements, which runs only
// after a difference was seen.

#include "kernels.h"

#include "launching.cuh"
#include "packing.cuh"

#include <algorithm>

namespace ckpt::gpu::detail::kernels {

constexpr size_t MaxBlocks = 0x7fffffff;
/// A warp that adds to a total does so once, after all of its tiles. Atomics on
/// one address run one by one, so such a launch has only as many warps as it
/// takes to fill a GPU.
constexpr size_t MaxAddingWarps = 4096;

namespace {

/// A NaN agrees with any NaN, and an infinity only with itself.
__device__ bool isClose(double a, double b, const Ballot &ballot) {
  if (a == b || (a != a && b != b))
    return true;
  double gap = fabs(a - b);
  double scale = fmax(fmax(fabs(a), fabs(b)), ballot.floor);
  return isfinite(gap) && gap <= ballot.tolerance * scale;
}

/// A half is a float with fewer bits of exponent, so its bits are moved and
/// then scaled.
__device__ float widenHalf(unsigned bits) {
  unsigned moved = (bits & 0x8000) << 16 | (bits & 0x7fff) << 13;
  return (bits & 0x7c00) == 0x7c00 ? __uint_as_float(moved | 0x7f800000)
                                   : __uint_as_float(moved) * 0x1p112F;
}

/// Returns the `size` bytes at `offset` as a number: a floating-point one of
/// the type `element`, or else a byte or a word.
__device__ double numberAt(const Piece &piece, Place place, size_t offset,
                           Element element, unsigned size) {
  if (size == 8)
    return at<double>(piece, place, offset);
  unsigned bits = size == 4   ? at<unsigned>(piece, place, offset)
                  : size == 2 ? at<unsigned short>(piece, place, offset)
                              : at<unsigned char>(piece, place, offset);
  if (element == Element::bits)
    return bits;
  return element == Element::float16 ? widenHalf(bits)
                                     : __uint_as_float(bits << (32 - 8 * size));
}

__device__ bool agree(const Piece &piece, Place a, Place b, size_t begin,
                      size_t end, const Ballot &ballot) {
  Element element = ballot.tolerance > 0 ? piece.element : Element::bits;
  bool hasWords = (uintptr_t(piece.data) | begin | end) % 4 == 0;
  unsigned size = element == Element::bits      ? (hasWords ? 4 : 1)
                  : element == Element::float64 ? 8
                  : element == Element::float32 ? 4
                                                : 2;
#pragma unroll 1
  for (size_t i = begin; i < end; i += size) {
    double x = numberAt(piece, a, i, element, size);
    double y = numberAt(piece, b, i, element, size);
    if (element == Element::bits ? x != y : !isClose(x, y, ballot))
      return false;
  }
  return true;
}

/// Returns this lane's bits that differ between the outputs and their copies.
__device__ unsigned differencesIn(const Tile &tile, const Ballot &ballot) {
  unsigned bits = 0;
  if (tile.chunks == 0)
    return bits;
  Held own, other;
  tile.loadAtOnce(own, InPlace);
#pragma unroll 1
  for (unsigned copy = 0; copy < (ballot.second ? 2 : 1); ++copy) {
    tile.loadAtOnce(other, copy ? ballot.second : ballot.first);
    CKPT_UNROLL
    for (unsigned slot = 0; slot < ChunksPerLane; ++slot)
      bits |= difference(own[slot], other[slot]);
  }
  return bits;
}

/// Calls visit(tile) for each tile of this warp.
template <class Visit>
__device__ void forEachTile(const Batch &batch, Visit visit) {
#pragma unroll 1
  for (size_t i = threadNumber() / Lanes; i < batch.units;
       i += size_t(gridDim.x) * (BlockSize / Lanes))
    visit(Tile(batch, i));
}

/// Hashes a word with its address. The hash is a bijection for each address, so
/// a change to one word always shows in a sum.
__device__ Word mix(Word word, const void *address) {
  word ^= uintptr_t(address) * 0x9e3779b97f4a7c15;
  word = (word ^ word >> 32) * 0xd6e8feb86659fd93;
  return word ^ word >> 32;
}

/// Returns this lane's part of a checksum. The tile's unaligned bytes are read
/// from `place`.
__device__ Word sumOf(const Tile &tile, const Held &held, Place place) {
  const uint4 *chunks = tile.in(InPlace);
  Word sum = 0;
  tile.forEachChunk([&](unsigned slot, unsigned i) {
    uint4 chunk = held[slot];
    sum += mix(Word(chunk.y) << 32 | chunk.x, &chunks[i].x) +
           mix(Word(chunk.w) << 32 | chunk.z, &chunks[i].z);
  });
  tile.forEachOddByte([&](size_t i) {
    sum += mix(at<char>(tile.piece, place, i), tile.piece.data + i);
  });
  return sum;
}

__device__ bool isWanted(const Tile &tile, const Move &move) {
  return !move.skipsOverwritten || !tile.piece.isOverwritten;
}

__device__ void fillTargets(const Tile &tile, const Held &held, Place from,
                            const Move &move) {
#pragma unroll 1
  for (unsigned i = 0; i < move.targets; ++i) {
    tile.store(held, move.to[i]);
    tile.copyOddBytes(from, move.to[i]);
  }
}

} // namespace

__global__ void __launch_bounds__(BlockSize)
    backUpTiles(const __grid_constant__ Batch batch,
                const __grid_constant__ Move move, Word *packedBytes) {
  Word sum = 0, packed = 0;
  forEachTile(batch, [&](const Tile &tile) {
    Held held;
    tile.load(held, InPlace);
    packed += pack(tile, held, move.backup);
    tile.copyOddBytes(InPlace, move.backup.data);
    if (isWanted(tile, move))
      fillTargets(tile, held, InPlace, move);
    if (move.sum)
      sum += sumOf(tile, held, InPlace);
  });
  addLanesTo(packedBytes, packed * ChunkSize);
  addLanesTo(move.sum, sum);
}

__global__ void __launch_bounds__(BlockSize)
    restoreTiles(const __grid_constant__ Batch batch,
                 const __grid_constant__ Move move) {
  if (threadNumber() / Lanes >= batch.units || (move.onlyIf && !*move.onlyIf))
    return;
  Tile tile(batch, threadNumber() / Lanes);
  Held held;
  if (move.save) {
    tile.load(held, InPlace);
    tile.store(held, move.save);
    tile.copyOddBytes(InPlace, move.save);
  }
  if (!isWanted(tile, move))
    return;
  unpack(tile, held, move.backup);
  fillTargets(tile, held, move.backup.data, move);
  if (move.sum)
    addLanesTo(move.sum, sumOf(tile, held, move.backup.data));
}

__global__ void __launch_bounds__(BlockSize)
    sumTiles(const __grid_constant__ Batch batch, Word *total, bool subtracts) {
  Word sum = 0;
  forEachTile(batch, [&](const Tile &tile) {
    Held held;
    tile.load(held, InPlace);
    sum += sumOf(tile, held, InPlace);
  });
  addLanesTo(total, subtracts ? -sum : sum);
}

__global__ void __launch_bounds__(BlockSize)
    compareTiles(const __grid_constant__ Batch batch, const Ballot ballot) {
  if (threadNumber() / Lanes >= batch.units)
    return;
  Tile tile(batch, threadNumber() / Lanes);
  // This lane looks closely at its chunks if they differ, and the first also at
  // the two ends of the piece.
  size_t chunks = differencesIn(tile, ballot) ? tile.chunks : 0;
  int first = tile.number == 0 && lane() == 0 ? -2 : 0;
#pragma unroll 1
  for (int step = first; step < 0 || step * Lanes + lane() < chunks; ++step) {
    size_t begin = step == -2 ? 0
                   : step == -1
                       ? tile.tail
                       : tile.begin + size_t(step * Lanes + lane()) * ChunkSize;
    size_t end = step == -2   ? tile.head
                 : step == -1 ? tile.piece.bytes
                              : begin + ChunkSize;
#pragma unroll 1
    for (unsigned copy = 0; copy < (ballot.second ? 2 : 1); ++copy)
      if (!agree(tile.piece, InPlace, copy ? ballot.second : ballot.first,
                 begin, end, ballot)) {
        ballot.tally->differs = 1;
        return;
      }
  }
}

__global__ void __launch_bounds__(BlockSize)
    voteOnElements(const __grid_constant__ Batch batch, const Ballot ballot) {
  size_t element = threadNumber();
  if (element >= batch.units)
    return;
  Piece piece = locate(batch, element);
  size_t begin = element * piece.elementSize, end = begin + piece.elementSize;
  // Bit 0 says that the outputs agree with the first copy, bit 1 that they do
  // with the second, and bit 2 that the copies agree.
  unsigned agreements = 0;
#pragma unroll 1
  for (unsigned pair = 0; pair < 3; ++pair) {
    agreements |=
        unsigned(agree(piece, pair == 2 ? ballot.first : InPlace,
                       pair ? ballot.second : ballot.first, begin, end, ballot))
        << pair;
    if (agreements == 3)
      return;
  }
  bool withFirst = agreements & 1, withSecond = agreements & 2,
       copiesAgree = agreements & 4;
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

__global__ void setNeedsVote(const Decision decision) {
  cudaGraphSetConditional(decision.needsVote,
                          decision.progress->attempt.differs != 0);
}

__global__ void endAttempt(const Decision decision) {
  auto [progress, isTmr, overlaps, maxRetries, needsVote, again] = decision;
  progress->isBackupLost = losesBackup(*progress, overlaps);
  Tally attempt = progress->attempt, &total = progress->total;
  progress->attempt = {};
  progress->executions += isTmr || attempt.differs ? 3 : 2;
  ++progress->turn;
  if (attempt.isVoid)
    return cudaGraphSetConditional(again, !progress->isBackupLost);
  total.blame.lanes |= attempt.blame.lanes;
  total.blame.multiprocessorOnes |= attempt.blame.multiprocessorOnes;
  total.blame.multiprocessorZeros |= attempt.blame.multiprocessorZeros;
  total.outvoted += attempt.outvoted;
  total.undecided += attempt.undecided;
  if (attempt.notAddress > total.notAddress)
    total.notAddress = attempt.notAddress;
  progress->ok = attempt.undecided == 0;
  if (progress->ok)
    progress->corrected = attempt.outvoted;
  else
    ++progress->rollbacks;
  cudaGraphSetConditional(again, !progress->ok && !progress->isBackupLost &&
                                     progress->rollbacks <= maxRetries);
}

namespace {

size_t elementsOf(const Piece &piece) {
  return piece.bytes / piece.elementSize;
}

/// Adds `piece`, which follows the last of `run`, if it is like the others.
bool extend(Run &run, const Piece &piece) {
  const Piece &first = run.first;
  size_t distance = piece.data - first.data, gap = piece.offset - first.offset;
  if (piece.bytes != first.bytes || piece.elementSize != first.elementSize ||
      piece.element != first.element ||
      piece.isOverwritten != first.isOverwritten || distance % ChunkSize)
    return false;
  if (run.count == 1) {
    run.pitch = distance;
    run.copyPitch = gap;
  }
  if (distance != run.count * run.pitch || gap != run.count * run.copyPitch)
    return false;
  ++run.count;
  return true;
}

/// How a kernel divides pieces among its blocks. A unit is a tile or an
/// element.
struct Division {
  size_t (*unitsOf)(const Piece &);
  unsigned unitsPerBlock;
  /// If this is not zero, the kernel loops over the units of further blocks.
  size_t mostBlocks = 0;
};

constexpr Division ByTiles = {tilesOf, BlockSize / Lanes};
constexpr Division ByAddingWarps = {tilesOf, BlockSize / Lanes,
                                    MaxAddingWarps *Lanes / BlockSize};

template <class... Arguments>
void launchOver(const Layout &layout, Division division,
                void (*kernel)(Batch, Arguments...), Stream stream,
                Arguments... arguments) {
  const std::vector<Piece> &pieces = layout.pieces;
  for (size_t next = 0; next < pieces.size();) {
    Batch batch = {};
    while (next < pieces.size() && batch.count < MaxRuns) {
      Run &run = batch.runs[batch.count++];
      run = {pieces[next], 1, 0, 0, division.unitsOf(pieces[next]),
             batch.units};
      for (++next; next < pieces.size() && extend(run, pieces[next]);)
        ++next;
      batch.units += run.count * run.unitsEach;
    }
    size_t blocks = (batch.units - 1) / division.unitsPerBlock + 1;
    if (division.mostBlocks)
      blocks = std::min(blocks, division.mostBlocks);
    if (blocks > MaxBlocks)
      throw Error(Status::invalid_argument,
                  "the outputs have more elements than a grid has threads");
    launch(kernel, blocks, BlockSize, stream, batch, arguments...);
  }
}

} // namespace

void backUp(const Layout &layout, const Move &move, Word *packedBytes,
            Stream stream) {
  launchOver(layout, ByAddingWarps, backUpTiles, stream, move, packedBytes);
}

void restore(const Layout &layout, const Move &move, Stream stream) {
  launchOver(layout, ByTiles, restoreTiles, stream, move);
}

void compare(const Layout &layout, const Ballot &ballot, Stream stream) {
  launchOver(layout, ByTiles, compareTiles, stream, ballot);
}

void vote(const Layout &layout, const Ballot &ballot, Stream stream) {
  launchOver(layout, {elementsOf, BlockSize}, voteOnElements, stream, ballot);
}

void checksum(const Layout &layout, Word *sum, bool subtracts, Stream stream) {
  launchOver(layout, ByAddingWarps, sumTiles, stream, sum, subtracts);
}

const void *decideOnVote() {
  return reinterpret_cast<const void *>(setNeedsVote);
}
const void *decideOnRetry() {
  return reinterpret_cast<const void *>(endAttempt);
}

} // namespace ckpt::gpu::detail::kernels
