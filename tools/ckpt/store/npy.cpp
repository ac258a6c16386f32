#include "store/npy.h"

#include "support/files.h"

#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace ckpt::restart;

namespace ckpt::tool {

static void writeHeader(raw_ostream &Out, const Variable &Variable) {
  constexpr const char *Types[] = {"|u1", "<i4", "<i8", "<f4", "<f8"};
  constexpr size_t Alignment = 64;
  constexpr char Magic[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};
  ArrayRef<uint64_t> Shape(Variable.shape.begin(), Variable.shape.end());
  if (Shape.empty())
    Shape = Variable.count;
  std::string Header =
      formatv("{{'descr': '{0}', 'fortran_order': False, 'shape': ({1},)}",
              Types[Variable.type], make_range(Shape.begin(), Shape.end()));
  size_t Unpadded = sizeof Magic + sizeof(uint16_t) + Header.size() + 1;
  Header.append(alignTo(Unpadded, Alignment) - Unpadded, ' ');
  Header += '\n';
  Out.write(Magic, sizeof Magic);
  support::endian::write<uint16_t>(Out, Header.size(), endianness::little);
  Out << Header;
}

static Status writeElements(raw_fd_ostream &Out, Reader &Reader,
                            const StoredVariable &Variable) {
  // All ones is a NaN of either width.
  bool IsReal = Variable.type == CKPT_FLOAT || Variable.type == CKPT_DOUBLE;
  const std::string Filler(1 << 16, IsReal ? '\xff' : '\0');
  const size_t Size = sizeOf(Variable.type);
  uint64_t Position = 0;
  auto fillTo = [&](uint64_t End) {
    while (Position < End && !Out.has_error()) {
      size_t Length = std::min<uint64_t>(End - Position, Filler.size());
      Out.write(Filler.data(), Length);
      Position += Length;
    }
    Position = std::max(Position, End);
  };

  const Run *Next = Variable.stored.begin();
  CKPT_TRY(Reader.forEachChunk(Variable, [&](const char *Data, size_t Left) {
    while (Left > 0) {
      fillTo(Next->first * Size);
      size_t Length = std::min<uint64_t>(Left, Next->end() * Size - Position);
      Out.write(Data, Length);
      Data += Length;
      Left -= Length;
      Position += Length;
      if (Position == Next->end() * Size)
        ++Next;
    }
    return Status();
  }));
  fillTo(Variable.bytes());
  return {};
}

Error writeNpy(StringRef Path, Reader &Reader, const StoredVariable &Variable) {
  return writeOutput(Path, [&](raw_fd_ostream &Out) {
    writeHeader(Out, Variable);
    return toError(writeElements(Out, Reader, Variable));
  });
}

} // namespace ckpt::tool
