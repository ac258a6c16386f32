// A chunk is hashed and then written while it is still in the cache, and the
// kernel is told to start on the disk at once. So the disk works while the next
// chunks are hashed, and the final fsync has little left to wait for.

#include "restart/store/writer.h"

#include "restart/format/reader.h"
#include "restart/format/zstd.h"
#include "restart/store/cursor.h"

#include <cassert>

namespace ckpt::restart {
namespace {

/// Small blocks let a save skip more, but each costs memory and metadata.
uint64_t chooseBlockSize(uint64_t bytes, bool compresses) {
  constexpr uint64_t MostBlocks = 1 << 16, LeastToCompress = 64 << 10;
  uint64_t size = compresses ? LeastToCompress : MinBlockSize;
  while (size < MaxBlockSize && bytes / size > MostBlocks)
    size *= 2;
  return size;
}

class Writer {
public:
  Writer(Draft &draft, const Base &base)
      : draft(draft), manifest(draft.manifest), base(base) {}

  Status start(const File &directory);
  Status addVariable(StoredVariable &variable, Memory memory);
  Status copyVariable(StoredVariable &variable, Reader &reader);
  Status finish();

private:
  void addChunk(StoredVariable &variable, const StoredVariable *old,
                size_t &index, const char *chunk, size_t size);
  const StoredVariable *findInBase(const Variable &variable) const;
  bool reuse(const StoredVariable *old, size_t index, Block &block);
  void append(const char *data, char *spare, Block &block);
  Status flush(uint64_t limit);

  Draft &draft;
  Manifest &manifest;
  const Base &base;
  /// The index in the draft of each of the base's files, or 0 until it is used.
  uint32_t renumbered[1 + MaxSources] = {};

  File file;
  Vector<iovec> pieces;
  /// Offsets in the file: `end` includes the pieces that wait, `written` does
  /// not, and up to `started` the kernel has been told to write to the disk.
  uint64_t end = sizeof(Header), written = end, started = 0;
  Buffer gathered, compressed;
  Zstd zstd;
};

const StoredVariable *Writer::findInBase(const Variable &variable) const {
  if (!base.version || base.version->manifest.blockSize != manifest.blockSize)
    return nullptr;
  return findByName(base.version->manifest.variables, variable.name.view());
}

bool Writer::reuse(const StoredVariable *old, size_t index, Block &block) {
  if (!old || index >= old->blocks.size())
    return false;
  const Block &earlier = old->blocks[index];
  if (earlier.hash != block.hash || !base.isUsable[earlier.file])
    return false;
  if (!renumbered[earlier.file]) {
    renumbered[earlier.file] = manifest.files.size();
    assert(manifest.files.size() <= MaxSources &&
           "a reader would refuse a version with more files");
    manifest.files.push(base.version->manifest.files[earlier.file]);
    draft.stamps.push(base.version->stamps[earlier.file]);
  }
  block = earlier;
  block.file = renumbered[earlier.file];
  return true;
}

/// Compresses the block into \p spare, unless that is null or does not help.
void Writer::append(const char *data, char *spare, Block &block) {
  if (spare)
    if (size_t size =
            zstd.compress(draft.options.zstd, data, block.size, spare)) {
      data = spare;
      block.size = size;
    }
  block.offset = std::exchange(end, end + block.size);
  if (pieces.empty() ||
      static_cast<char *>(pieces.back().iov_base) + pieces.back().iov_len !=
          data)
    pieces.push({const_cast<char *>(data), 0});
  pieces.back().iov_len += block.size;
}

/// Writes the pieces that lie before \p limit in the file.
Status Writer::flush(uint64_t limit) {
  if (limit <= written)
    return {};
  Vector<iovec> now, later;
  uint64_t left = limit - written;
  for (auto [start, size] : pieces) {
    size_t part = std::min<uint64_t>(size, left);
    left -= part;
    if (part > 0)
      now.push({start, part});
    if (part < size)
      later.push({static_cast<char *>(start) + part, size - part});
  }
  CKPT_TRY(file.write(written, now.data(), now.size()));
  pieces = std::move(later);
  written = limit;

  constexpr uint64_t Stride = 4 << 20;
  if (uint64_t whole = written / Stride * Stride; whole > started) {
    // This is only a hint. It waits for nothing, so fsync still reports every
    // error.
    sync_file_range(file.descriptor(), started, whole - started,
                    SYNC_FILE_RANGE_WRITE);
    started = whole;
  }
  return {};
}

/// Hashes each block of \p chunk, and reuses or appends it. Moves \p index past
/// those blocks.
void Writer::addChunk(StoredVariable &variable, const StoredVariable *old,
                      size_t &index, const char *chunk, size_t size) {
  const uint64_t step = manifest.blockSize;
  for (size_t at = 0; at < size; at += step, ++index) {
    Block &block = variable.blocks[index] = {};
    block.size = std::min(step, size - at);
    block.hash = hashOf(chunk + at, block.size);
    if (!reuse(old, index, block))
      append(chunk + at, draft.options.zstd ? compressed.data() + at : nullptr,
             block);
  }
}

Status Writer::addVariable(StoredVariable &variable, Memory memory) {
  const StoredVariable *old = findInBase(variable);
  Runs packed = Runs::all(variable.stored.elements());
  Cursor cursor(memory, draft.isPacked ? packed : variable.stored,
                variable.type);
  const uint64_t step = manifest.blockSize;
  variable.blocks.resize((cursor.left() + step - 1) / step);
  for (size_t index = 0; cursor.left() > 0;) {
    size_t size = std::min<uint64_t>(cursor.left(), manifest.chunkSize());
    const char *chunk;
    CKPT_TRY(cursor.view(gathered, size, chunk));
    addChunk(variable, old, index, chunk, size);
    // Aligned writes let the kernel use large pages, but a piece can wait for
    // the next chunk only if it is not in one of our buffers.
    bool canWait = chunk != gathered.data() && !draft.options.zstd;
    CKPT_TRY(flush(canWait ? end - end % manifest.chunkSize() : end));
  }
  return {};
}

Status Writer::copyVariable(StoredVariable &variable, Reader &reader) {
  size_t index = 0;
  return reader.forEachChunk(
      *findByName(reader.manifest.variables, variable.name.view()),
      [&](const char *chunk, size_t size) {
        addChunk(variable, nullptr, index, chunk, size);
        return flush(end);
      });
}

Status Writer::start(const File &directory) {
  manifest.blockSize =
      chooseBlockSize(manifest.storedBytes(), draft.options.zstd);
  if (draft.options.zstd)
    CKPT_TRY(compressed.reserve(manifest.chunkSize()));
  draft.stamps.resize(1);
  return file.open(directory, fileName(manifest.id(), State::Pending).c_str(),
                   O_WRONLY | O_CREAT | O_EXCL);
}

Status Writer::finish() {
  CKPT_TRY(flush(end));
  assert(written == end && "the metadata must follow all the data");
  Vector<char> metadata = manifest.encode();
  Header header = makeHeader(manifest.kind(), end, metadata);
  CKPT_TRY(file.write(end, metadata.data(), metadata.size()));
  CKPT_TRY(file.write(0, &header, sizeof header));
  CKPT_TRY(file.sync());
  CKPT_TRY(file.stamp(draft.stamps[0]));
  return file.close();
}

} // namespace

Status writeVersion(const File &directory, Draft &draft, const Base &base) {
  Writer writer(draft, base);
  CKPT_TRY(writer.start(directory));
  for (size_t index = 0; index < draft.memories.size(); ++index)
    CKPT_TRY(writer.addVariable(draft.manifest.variables[index],
                                draft.memories[index]));
  return writer.finish();
}

bool isMostlyIn(const Manifest &base, const Draft &draft) {
  constexpr uint64_t Samples = 128;
  const uint64_t total = draft.manifest.storedBytes(), step = base.blockSize;
  // An odd stride does not keep to one column of a grid.
  const uint64_t stride = total / step / Samples | 1;
  uint64_t found = 0;
  Buffer scratch;
  for (size_t which = 0; which < draft.memories.size(); ++which) {
    const StoredVariable &variable = draft.manifest.variables[which];
    const auto *old = findByName(base.variables, variable.name.view());
    Cursor cursor(draft.memories[which], variable.stored, variable.type);
    for (size_t index = 0;
         old && index < old->blocks.size() && cursor.left() > 0;
         index += stride) {
      uint64_t span = std::min(stride * step, cursor.left());
      size_t size = std::min(step, span);
      const char *block;
      if (!cursor.view(scratch, size, block).ok())
        return false;
      if (hashOf(block, size) == old->blocks[index].hash)
        found += span;
      cursor.skip(span - size);
    }
  }
  return found > total / 2;
}

Status copyVersion(const File &directory, VersionId id, Draft &copy) {
  Reader reader;
  CKPT_TRY(reader.open(directory, id));
  copy.manifest = reader.manifest;
  copy.manifest.files.resize(1);
  const Base nothing;
  Writer writer(copy, nothing);
  CKPT_TRY(writer.start(directory));
  for (StoredVariable &variable : copy.manifest.variables)
    CKPT_TRY(writer.copyVariable(variable, reader));
  return writer.finish();
}

} // namespace ckpt::restart
