#include "restart/format/encoding.h"

#include <cstring>

namespace ckpt::restart {

static Hash hashOfFields(const Header &header) {
  return hashOf(&header, offsetof(Header, headerHash));
}

Header makeHeader(const FileKind &kind, uint64_t metadataOffset,
                  const Vector<char> &metadata) {
  Header header = {};
  std::memcpy(header.magic, kind.magic, sizeof header.magic);
  header.format = kind.format;
  header.metadataOffset = metadataOffset;
  header.metadataSize = metadata.size();
  header.metadataHash = hashOf(metadata.data(), metadata.size());
  header.headerHash = hashOfFields(header);
  return header;
}

Status readMetadata(const File &file, const FileKind &kind,
                    Vector<char> &metadata, uint64_t &formatFound) {
  auto damaged = [&](const char *how) {
    return error(CKPT_ERROR_DAMAGED, "'%s' %s", file.path(), how);
  };
  Header header;
  CKPT_TRY(file.read(0, &header, sizeof header));
  if (std::memcmp(header.magic, kind.magic, sizeof header.magic) != 0)
    return damaged(format("is not a %s", kind.name).c_str());
  if (header.headerHash != hashOfFields(header) || header.format == 0)
    return damaged("has a damaged header");
  if (header.format > kind.format)
    return error(CKPT_ERROR_FORMAT,
                 "'%s' is a %s of format %" PRIu64
                 ", but this ckpt reads none newer than format %" PRIu64,
                 file.path(), kind.name, header.format, kind.format);
  formatFound = header.format;

  Stamp stamp;
  CKPT_TRY(file.stamp(stamp));
  if (header.metadataOffset > stamp.size ||
      header.metadataSize > stamp.size - header.metadataOffset)
    return damaged("is cut short");
  if (header.metadataOffset + header.metadataSize != stamp.size)
    return damaged("is longer than its header says");

  // A sparse file can be of any size, so memory follows what has been read.
  // Real metadata never has a long stretch of zeros.
  constexpr size_t Step = 1 << 20;
  metadata.clear();
  while (metadata.size() < header.metadataSize) {
    size_t done = metadata.size();
    size_t size = std::min<uint64_t>(Step, header.metadataSize - done);
    metadata.resize(done + size);
    CKPT_TRY(file.read(header.metadataOffset + done, &metadata[done], size));
    if (size == Step && std::all_of(&metadata[done], metadata.end(),
                                    [](char byte) { return byte == 0; }))
      return damaged("has damaged metadata");
  }
  if (header.metadataHash != hashOf(metadata.data(), metadata.size()))
    return damaged("has damaged metadata");
  return {};
}

void Encoder::number(uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    bytes.push(char(value | 0x80));
  bytes.push(char(value));
}

void Encoder::name(const String &value) {
  number(value.view().size());
  raw(value.c_str(), value.view().size());
}

void Encoder::variable(const Variable &value) {
  name(value.name);
  number(value.type);
  number(value.count);
  number(value.shape.size());
  for (uint64_t extent : value.shape)
    number(extent);
}

void Encoder::runs(const Runs &value) {
  number(value.size());
  uint64_t position = 0;
  for (const Run &run : value) {
    number(run.first - position);
    number(run.count);
    position = run.end();
  }
}

uint64_t Decoder::number(uint64_t most) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && next != end; shift += 7) {
    uint64_t byte = uint8_t(*next++);
    if (shift == 63 && byte > 1)
      break;
    value |= (byte & 0x7f) << shift;
    if (value > most)
      break;
    if (byte < 0x80)
      return value;
  }
  require(false);
  return 0;
}

std::string_view Decoder::raw(size_t size) {
  require(size <= left());
  if (isFaulty)
    return "";
  return {std::exchange(next, next + size), size};
}

Hash Decoder::hash() {
  Hash value;
  std::string_view bytes = raw(sizeof value);
  std::memcpy(static_cast<void *>(&value), bytes.data(), bytes.size());
  return value;
}

String Decoder::name() {
  std::string_view text = raw(number(MaxNameSize));
  require(!text.empty() && text.find('\0') == text.npos);
  return text;
}

void Decoder::variable(Variable &value) {
  value.name = name();
  value.type = ckpt_type(number(CKPT_DOUBLE));
  value.count = number(MaxBytes / sizeOf(value.type));
  value.shape.resize(number(CKPT_MAX_DIMENSIONS));
  for (uint64_t &extent : value.shape)
    extent = number();
  require(isShapeOf(value.shape, value.count));
}

Runs Decoder::runs(uint64_t count) {
  Runs value;
  uint64_t position = 0;
  for (uint64_t remaining = length(2); remaining > 0 && ok(); --remaining) {
    position += number(count - position);
    uint64_t size = number(count - position);
    require(size > 0);
    value.add(position, size);
    position += size;
  }
  return value;
}

Status Decoder::finish(const File &file) const {
  if (isFaulty || next != end)
    return error(CKPT_ERROR_DAMAGED, "'%s' has malformed metadata",
                 file.path());
  return {};
}

} // namespace ckpt::restart
