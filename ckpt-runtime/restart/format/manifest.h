// A version's metadata: its variables, and where their blocks lie.
#ifndef CKPT_RUNTIME_RESTART_FORMAT_MANIFEST_H
#define CKPT_RUNTIME_RESTART_FORMAT_MANIFEST_H

#include "restart/format/encoding.h"
#include "restart/format/listing.h"

namespace ckpt::restart {

constexpr FileKind VersionFile = {"CKPTSAVE", 3, "restart file"};

constexpr size_t MinBlockSize = 4 << 10, MaxBlockSize = 4 << 20;
/// How many older files one version may take blocks from.
constexpr size_t MaxSources = 32;

struct Block {
  Hash hash; ///< The hash of its bytes before compression.
  uint64_t offset;
  /// Its size in the file. If that is less than its true size, it is
  /// compressed.
  uint32_t size;
  uint32_t file; ///< An index into Manifest::files.
};

/// Elements that are neither stored nor unchanged were dropped by a mask.
struct StoredVariable : Variable {
  Runs stored;
  /// These elements were left out because they held their initial values.
  Runs unchanged;
  Hash unchangedHash;
  /// These dropped elements held their initial values. The mask's trace did not
  /// need them, but a longer run may.
  Runs padding;
  Hash paddingHash;
  /// The stored elements, packed together and then cut up.
  Vector<Block> blocks;

  uint64_t storedBytes() const { return stored.elements() * sizeOf(type); }
  Runs dropped() const {
    return stored.unitedWith(unchanged).complement(count);
  }
};

/// A protected file, as it was at a save.
struct StoredOutput {
  static constexpr uint64_t TailSize = 4096;

  String name;
  uint64_t size = 0;
  Hash tail; ///< The hash of its last TailSize bytes, or of all if fewer.
};

struct Manifest {
  /// The version's own file, and then the older ones that it takes blocks from.
  Vector<VersionId> files;
  /// Nanoseconds since 1970. It is the same on all ranks, and tells one save
  /// from another job's.
  int64_t time = 0;
  int rank = 0, ranks = 1;
  uint64_t blockSize = MinBlockSize;
  Vector<StoredVariable> variables; ///< Sorted by name.
  Vector<StoredOutput> outputs;

  VersionId id() const { return files[0]; }
  /// How much to read or write at a time: whole blocks that fit in the cache.
  size_t chunkSize() const { return std::max<size_t>(blockSize, 512 << 10); }
  uint64_t storedBytes() const;

  /// Returns the oldest format that can hold this, which older releases read.
  FileKind kind() const;
  Vector<char> encode() const;
  /// Reads the manifest of \p file, whose name says that it is \p expected.
  Status read(const File &file, VersionId expected);
};

} // namespace ckpt::restart

#endif
