// The fields that the formats are made of. docs/restart.md has the layouts.
#ifndef CKPT_RUNTIME_RESTART_FORMAT_ENCODING_H
#define CKPT_RUNTIME_RESTART_FORMAT_ENCODING_H

#include "restart/base/file.h"
#include "restart/base/hash.h"
#include "restart/format/variable.h"

namespace ckpt::restart {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "elements and headers are stored as they lie in memory");

/// This starts every file. All formats, future ones too, keep this layout, so
/// that a newer file can be told from a damaged one.
struct Header {
  char magic[8];
  uint64_t format;
  uint64_t metadataOffset, metadataSize;
  Hash metadataHash;
  Hash headerHash; ///< The hash of the fields above.
};
static_assert(sizeof(Header) == 64);

struct FileKind {
  const char *magic;
  uint64_t format;
  const char *name;
};

Header makeHeader(const FileKind &kind, uint64_t metadataOffset,
                  const Vector<char> &metadata);

/// Reads the metadata, which ends the file, and checks both checksums. The file
/// may be of the format of \p kind, or of any older one.
Status readMetadata(const File &file, const FileKind &kind,
                    Vector<char> &metadata, uint64_t &formatFound);

class Encoder {
public:
  void number(uint64_t value);
  void raw(const void *data, size_t size) {
    bytes.append(static_cast<const char *>(data), size);
  }
  void hash(Hash value) { raw(&value, sizeof value); }
  void name(const String &value);
  void variable(const Variable &value);
  void runs(const Runs &value);

  Vector<char> bytes;
};

/// After its first fault a decoder yields only zeros, so one check at the end
/// is enough.
class Decoder {
public:
  explicit Decoder(const Vector<char> &bytes)
      : next(bytes.begin()), end(bytes.end()) {}

  uint64_t number(uint64_t most = UINT64_MAX);
  /// Reads the length of a list whose items take at least \p itemSize bytes
  /// each.
  uint64_t length(size_t itemSize) { return number(left() / itemSize); }
  std::string_view raw(size_t size);
  Hash hash();
  String name();
  void variable(Variable &value);
  Runs runs(uint64_t count);

  void require(bool condition) {
    if (!condition) {
      isFaulty = true;
      next = end;
    }
  }
  bool ok() const { return !isFaulty; }
  size_t left() const { return end - next; }
  Status finish(const File &file) const;

private:
  const char *next, *end;
  bool isFaulty = false;
};

} // namespace ckpt::restart

#endif
