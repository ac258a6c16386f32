// How the guard's kernels divide their work. The aligned 16-byte chunks of a
// piece are cut into tiles. A warp takes a tile and holds it in registers, so
// its accesses coalesce and many are in flight. Copies have the alignment of
// the outputs, so only the two ends of a piece go byte by byte.
#ifndef CKPT_GPU_GUARD_TILES_CUH
#define CKPT_GPU_GUARD_TILES_CUH

#include "kernels.h"

#include <cuda_runtime.h>

namespace ckpt::gpu::detail::kernels {

/// The threads that share a tile. The host executor is slow to run a warp in
/// step, so there one thread has it all.
#if defined(CKPT_GPU_HOST) && !defined(CKPT_GPU_WHOLE_WARPS)
constexpr unsigned Lanes = 1;
#define CKPT_UNROLL
#else
constexpr unsigned Lanes = 32;
#define CKPT_UNROLL _Pragma("unroll")
#endif

constexpr unsigned BlockSize = 128, MaxRuns = 16;
constexpr unsigned ChunksPerLane = TileChunks / Lanes;

static_assert(TileChunks % Lanes == 0 && BlockSize % Lanes == 0);

using Word = unsigned long long;

/// Pieces that are alike and evenly spaced, as the rows of a matrix are.
struct Run {
  Piece first;
  size_t count, pitch, copyPitch;
  /// A unit is a tile or an element, as the kernel needs.
  size_t unitsEach, firstUnit;
};

/// The work of one launch.
struct Batch {
  Run runs[MaxRuns];
  unsigned count;
  size_t units;
};

inline __device__ size_t threadNumber() {
  return size_t(blockIdx.x) * BlockSize + threadIdx.x;
}

/// Returns the piece that holds `unit`, and changes `unit` to its number within
/// that piece.
inline __device__ Piece locate(const Batch &batch, size_t &unit) {
  unsigned i = 0;
  while (i + 1 < batch.count && unit >= batch.runs[i + 1].firstUnit)
    ++i;
  const Run &run = batch.runs[i];
  Piece piece = run.first;
  unit -= run.firstUnit;
  if (run.count > 1) {
    size_t row = unit / run.unitsEach;
    unit -= row * run.unitsEach;
    piece.data += row * run.pitch;
    piece.offset += row * run.copyPitch;
    piece.firstTile += row * run.unitsEach;
  }
  return piece;
}

template <class T>
__device__ T &at(const Piece &piece, Place place, size_t offset) {
  return *reinterpret_cast<T *>((place ? place + piece.offset : piece.data) +
                                offset);
}

inline __device__ unsigned lane() { return threadIdx.x % Lanes; }

inline __device__ bool inAllLanes(bool condition) {
  if constexpr (Lanes > 1)
    return __all_sync(~0U, condition);
  else
    return condition;
}

inline __device__ Word sumOverLanes(Word value) {
  for (unsigned distance = Lanes / 2; distance; distance /= 2)
    value += __shfl_xor_sync(~0U, value, distance);
  return value;
}

inline __device__ void addLanesTo(Word *total, Word part) {
  Word sum = sumOverLanes(part);
  if (lane() == 0 && sum != 0)
    atomicAdd(total, sum);
}

/// One lane's chunks of a tile.
using Held = uint4[ChunksPerLane];

struct Tile {
  Piece piece;
  /// The tile's number within its piece.
  size_t number;
  size_t head, tail; ///< Where the piece's whole chunks begin and end.
  size_t begin;
  unsigned chunks;

  __device__ Tile(const Batch &batch, size_t unit) : number(unit) {
    piece = locate(batch, number);
    head = -uintptr_t(piece.data) % ChunkSize;
    if (head > piece.bytes)
      head = piece.bytes;
    tail = piece.bytes - (piece.bytes - head) % ChunkSize;
    begin = head + number * TileChunks * ChunkSize;
    size_t left = (tail - begin) / ChunkSize;
    chunks = left < TileChunks ? left : TileChunks;
  }

  __device__ uint4 *in(Place place) const {
    return &at<uint4>(piece, place, begin);
  }

  /// Calls visit(index in Held, index in the tile) for this lane's chunks.
  template <class Visit> __device__ void forEachChunk(Visit visit) const {
    CKPT_UNROLL
    for (unsigned slot = 0; slot < (Lanes > 1 ? ChunksPerLane : chunks); ++slot)
      if (unsigned i = slot * Lanes + lane(); i < chunks)
        visit(slot, i);
  }

  /// The first tile also has the bytes at both ends of the piece.
  template <class Visit> __device__ void forEachOddByte(Visit visit) const {
    size_t count = number == 0 ? head + piece.bytes - tail : 0;
#pragma unroll 1
    for (size_t i = lane(); i < count; i += Lanes)
      visit(i < head ? i : i - head + tail);
  }

  __device__ void load(Held &held, Place place) const {
    const uint4 *from = in(place);
    forEachChunk([&](unsigned slot, unsigned i) { held[slot] = from[i]; });
  }

  /// Fills each slot, if need be with the last chunk again. With no test
  /// between them, all the loads are in flight at once. The tile must not be
  /// empty.
  __device__ void loadAtOnce(Held &held, Place place) const {
    const uint4 *from = in(place);
    CKPT_UNROLL
    for (unsigned slot = 0; slot < ChunksPerLane; ++slot)
      held[slot] = from[min(slot * Lanes + lane(), chunks - 1)];
  }

  __device__ void store(const Held &held, Place place) const {
    uint4 *to = in(place);
    forEachChunk([&](unsigned slot, unsigned i) { to[i] = held[slot]; });
  }

  __device__ void copyOddBytes(Place from, Place to) const {
    forEachOddByte(
        [&](size_t i) { at<char>(piece, to, i) = at<char>(piece, from, i); });
  }
};

} // namespace ckpt::gpu::detail::kernels

#endif
