#include "restart/format/manifest.h"

#include <climits>

namespace ckpt::restart {

uint64_t Manifest::storedBytes() const {
  uint64_t total = 0;
  for (const StoredVariable &variable : variables)
    total += variable.storedBytes();
  return total;
}

FileKind Manifest::kind() const {
  bool hasPadding = variables.findIf(
      [](const StoredVariable &variable) { return !variable.padding.empty(); });
  return {VersionFile.magic,
          hasPadding        ? 3u
          : outputs.empty() ? 1u
                            : 2u,
          VersionFile.name};
}

Vector<char> Manifest::encode() const {
  const uint64_t formatUsed = kind().format;
  Encoder out;
  out.number(files.size());
  for (VersionId file : files) {
    out.number(file.generation);
    out.number(file.number);
  }
  out.number(time);
  out.number(ranks);
  out.number(rank);
  out.number(blockSize);
  out.number(variables.size());
  for (const StoredVariable &variable : variables) {
    out.variable(variable);
    out.runs(variable.stored);
    out.runs(variable.unchanged);
    if (!variable.unchanged.empty())
      out.hash(variable.unchangedHash);
    if (formatUsed >= 3)
      out.runs(variable.padding);
    if (!variable.padding.empty())
      out.hash(variable.paddingHash);
    for (const Block &block : variable.blocks) {
      out.number(block.file);
      out.number(block.offset);
      out.number(block.size);
      out.hash(block.hash);
    }
  }
  if (formatUsed >= 2)
    out.number(outputs.size());
  for (const StoredOutput &output : outputs) {
    out.name(output.name);
    out.number(output.size);
    out.hash(output.tail);
  }
  return std::move(out.bytes);
}

static StoredVariable decodeVariable(Decoder &in, const Manifest &manifest,
                                     uint64_t formatFound) {
  StoredVariable variable;
  in.variable(variable);
  variable.stored = in.runs(variable.count);
  variable.unchanged = in.runs(variable.count);
  if (!variable.unchanged.empty()) {
    variable.unchangedHash = in.hash();
    in.require(variable.stored.unitedWith(variable.unchanged).elements() ==
               variable.stored.elements() + variable.unchanged.elements());
  }
  if (formatFound >= 3)
    variable.padding = in.runs(variable.count);
  if (!variable.padding.empty())
    variable.paddingHash = in.hash();
  for (uint64_t left = variable.storedBytes(); left > 0 && in.ok();) {
    uint64_t size = std::min(left, manifest.blockSize);
    Block &block = variable.blocks.push({});
    block.file = in.number(manifest.files.size() - 1);
    block.offset = in.number(MaxBytes);
    block.size = in.number(size);
    block.hash = in.hash();
    left -= size;
  }
  return variable;
}

Status Manifest::read(const File &file, VersionId expected) {
  Vector<char> metadata;
  uint64_t formatFound = 0;
  CKPT_TRY(readMetadata(file, VersionFile, metadata, formatFound));
  Decoder in(metadata);
  *this = {};

  files.resize(in.number(1 + MaxSources));
  in.require(!files.empty());
  for (VersionId &source : files) {
    source.generation = in.number(MaxGeneration);
    source.number = in.number();
    in.require(&source == files.begin() || source.generation < id().generation);
  }
  time = in.number(INT64_MAX);
  ranks = in.number(INT_MAX);
  rank = in.number(INT_MAX);
  blockSize = in.number(MaxBlockSize);
  in.require(rank < ranks && blockSize >= MinBlockSize &&
             (blockSize & (blockSize - 1)) == 0);

  uint64_t bytes = 0;
  for (uint64_t left = in.length(1); left > 0 && in.ok(); --left) {
    StoredVariable variable = decodeVariable(in, *this, formatFound);
    bytes += variable.bytes();
    in.require(bytes <= MaxBytes);
    in.require(variables.empty() ||
               variables.back().name.view() < variable.name.view());
    variables.push(std::move(variable));
  }
  for (uint64_t left = formatFound >= 2 ? in.length(1) : 0; left > 0 && in.ok();
       --left)
    outputs.push({in.name(), in.number(INT64_MAX), in.hash()});
  CKPT_TRY(in.finish(file));
  if (!(id() == expected))
    return error(CKPT_ERROR_DAMAGED, "'%s' was saved as '%s'", file.path(),
                 fileName(id(), State::Committed).c_str());
  return {};
}

} // namespace ckpt::restart
