#include "restart/mask.h"

#include "restart/format/encoding.h"

#include <cstring>
#include <limits>

namespace ckpt::restart {

static constexpr FileKind MaskFile = {"CKPTMASK", 1, "mask"};

// These work on the exponent's bits, so that programs need not link libm.
static constexpr int MantissaBits = 52, ExponentBias = 1023, ByteBias = 128;

uint8_t encodeMagnitude(double derivative) {
  if (derivative == 0)
    return 0;
  uint64_t bits;
  std::memcpy(&bits, &derivative, sizeof bits);
  int exponent = int(bits >> MantissaBits) & 0x7ff;
  if (exponent == 0x7ff)
    return 255;
  return std::clamp(exponent - ExponentBias + ByteBias, 1, 254);
}

double decodeMagnitude(uint8_t magnitude) {
  if (magnitude == 0)
    return 0;
  if (magnitude == 255)
    return std::numeric_limits<double>::infinity();
  uint64_t bits = uint64_t(magnitude - ByteBias + ExponentBias) << MantissaBits;
  double value;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

const MaskedVariable *Mask::find(std::string_view name) const {
  return variables.findIf(
      [&](const Variable &variable) { return variable.name.view() == name; });
}

Status Mask::unite(const Mask &other) {
  auto lacks = [](const Variable &variable) {
    return error(CKPT_ERROR_MISMATCH, "'%s' is in only one of the two masks",
                 variable.name.c_str());
  };
  for (const Variable &theirs : other.variables)
    if (!find(theirs.name.view()))
      return lacks(theirs);
  for (const Variable &ours : variables) {
    const Variable *theirs = other.find(ours.name.view());
    CKPT_TRY(theirs ? checkSame(ours, *theirs, "the other mask") : lacks(ours));
  }

  for (MaskedVariable &ours : variables) {
    const MaskedVariable &theirs = *other.find(ours.name.view());
    ours.critical = ours.critical.unitedWith(theirs.critical);
    ours.nonzero = ours.nonzero.unitedWith(theirs.nonzero);
    if (ours.shape.empty())
      ours.shape = theirs.shape;
    if (ours.magnitudes.empty())
      ours.magnitudes.resize(theirs.magnitudes.size());
    for (size_t index = 0; index < theirs.magnitudes.size(); ++index)
      ours.magnitudes[index] =
          std::max(ours.magnitudes[index], theirs.magnitudes[index]);
    ours.saves += theirs.saves;
    ours.executions += theirs.executions;
  }
  return {};
}

bool looksLikeMask(const char *path) {
  File file;
  char magic[sizeof Header::magic];
  return file.open(path, O_RDONLY).ok() &&
         file.read(0, magic, sizeof magic).ok() &&
         std::memcmp(magic, MaskFile.magic, sizeof magic) == 0;
}

// Equal neighbours are stored as one magnitude and a length. The limit on that
// length keeps a reader's memory in proportion to the file.
static constexpr uint64_t MaxRepeat = 127;

static void encodeMagnitudes(Encoder &out, const Vector<uint8_t> &magnitudes) {
  out.number(!magnitudes.empty());
  for (const uint8_t *next = magnitudes.begin(); next != magnitudes.end();) {
    uint64_t repeat = 1;
    while (repeat < MaxRepeat && next + repeat != magnitudes.end() &&
           next[repeat] == *next)
      ++repeat;
    out.number(repeat);
    out.raw(next, 1);
    next += repeat;
  }
}

static void decodeMagnitudes(Decoder &in, MaskedVariable &variable) {
  if (!in.number(1))
    return;
  Vector<uint8_t> &magnitudes = variable.magnitudes;
  while (in.ok() && magnitudes.size() < variable.count) {
    uint64_t repeat =
        in.number(std::min(MaxRepeat, variable.count - magnitudes.size()));
    in.require(repeat > 0);
    for (char magnitude : in.raw(1))
      for (; repeat > 0; --repeat)
        magnitudes.push(magnitude);
  }
}

Status readMask(const char *path, Mask &mask) {
  File file;
  Vector<char> metadata;
  CKPT_TRY(file.open(path, O_RDONLY));
  CKPT_TRY(readMetadata(file, MaskFile, metadata));

  Decoder in(metadata);
  Mask result;
  for (uint64_t left = in.length(1); left > 0 && in.ok(); --left) {
    MaskedVariable variable;
    in.variable(variable);
    in.require(result.variables.empty() ||
               result.variables.back().name.view() < variable.name.view());
    variable.saves = in.number();
    variable.executions = in.number();
    variable.critical = in.runs(variable.count);
    variable.nonzero = in.runs(variable.count);
    decodeMagnitudes(in, variable);
    result.variables.push(std::move(variable));
  }
  CKPT_TRY(in.finish(file));
  mask = std::move(result);
  return {};
}

Status writeMask(const char *path, const Mask &mask) {
  Vector<const MaskedVariable *> sorted;
  for (const MaskedVariable &variable : mask.variables)
    sorted.push(&variable);
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): by name.
  std::sort(sorted.begin(), sorted.end(), [](auto *left, auto *right) {
    return left->name.view() < right->name.view();
  });

  Encoder metadata;
  metadata.number(sorted.size());
  for (const MaskedVariable *variable : sorted) {
    metadata.variable(*variable);
    metadata.number(variable->saves);
    metadata.number(variable->executions);
    metadata.runs(variable->critical);
    metadata.runs(variable->nonzero);
    encodeMagnitudes(metadata, variable->magnitudes);
  }

  Header header = makeHeader(MaskFile, sizeof header, metadata.bytes);
  Encoder whole;
  whole.raw(&header, sizeof header);
  whole.raw(metadata.bytes.data(), metadata.bytes.size());
  return replaceFile(path, whole.bytes.data(), whole.bytes.size());
}

} // namespace ckpt::restart
