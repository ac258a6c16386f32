#include "restart/mask.h"

#include <cstring>
#include <limits>

namespace ckpt::restart {

static constexpr FileKind MaskFile = {"CKPTMASK", 2, "mask"};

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
    const Runs oldPadding = ours.padding();
    ours.critical = ours.critical.unitedWith(theirs.critical);
    ours.scratch = ours.scratch.unitedWith(theirs.scratch);
    ours.knowsScratch |= theirs.knowsScratch;
    const Runs padding = ours.padding();
    if (!(padding == oldPadding) || ours.paddingHash == Hash())
      ours.paddingHash =
          padding == theirs.padding() ? theirs.paddingHash : Hash();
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
  isOfRanks |= other.isOfRanks;
  return {};
}

Status addMask(Masks &masks, const Mask &mask) {
  Status status;
  for (Mask &part : masks) {
    Mask united = mask;
    status = united.unite(part);
    if (status.ok()) {
      part = std::move(united);
      return {};
    }
  }
  if (!masks.empty() && !(mask.isOfRanks && masks[0].isOfRanks))
    return status;
  masks.push(mask);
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

static Mask decodeMask(Decoder &in, uint64_t formatFound) {
  Mask mask;
  mask.isOfRanks = formatFound >= 2 && in.number(1);
  for (uint64_t left = in.length(1); left > 0 && in.ok(); --left) {
    MaskedVariable variable;
    in.variable(variable);
    in.require(mask.variables.empty() ||
               mask.variables.back().name.view() < variable.name.view());
    variable.saves = in.number();
    variable.executions = in.number();
    variable.critical = in.runs(variable.count);
    variable.nonzero = in.runs(variable.count);
    decodeMagnitudes(in, variable);
    variable.knowsScratch = formatFound >= 2 && in.number(1);
    if (variable.knowsScratch) {
      variable.scratch = in.runs(variable.count);
      variable.paddingHash = in.hash();
    }
    mask.variables.push(std::move(variable));
  }
  return mask;
}

Status readMasks(const char *path, Masks &masks) {
  File file;
  Vector<char> metadata;
  uint64_t formatFound = 0;
  CKPT_TRY(file.open(path, O_RDONLY));
  CKPT_TRY(readMetadata(file, MaskFile, metadata, formatFound));

  Decoder in(metadata);
  Masks result;
  for (uint64_t left = formatFound >= 2 ? in.length(2) : 1; left > 0 && in.ok();
       --left)
    result.push(decodeMask(in, formatFound));
  in.require(!result.empty());
  CKPT_TRY(in.finish(file));
  masks = std::move(result);
  return {};
}

static void encodeMask(Encoder &out, const Mask &mask) {
  Vector<const MaskedVariable *> sorted;
  for (const MaskedVariable &variable : mask.variables)
    sorted.push(&variable);
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): by name.
  std::sort(sorted.begin(), sorted.end(), [](auto *left, auto *right) {
    return left->name.view() < right->name.view();
  });

  out.number(mask.isOfRanks);
  out.number(sorted.size());
  for (const MaskedVariable *variable : sorted) {
    out.variable(*variable);
    out.number(variable->saves);
    out.number(variable->executions);
    out.runs(variable->critical);
    out.runs(variable->nonzero);
    encodeMagnitudes(out, variable->magnitudes);
    out.number(variable->knowsScratch);
    if (variable->knowsScratch) {
      out.runs(variable->scratch);
      out.hash(variable->paddingHash);
    }
  }
}

Vector<char> encodeMasks(const Masks &masks) {
  Encoder metadata;
  metadata.number(masks.size());
  for (const Mask &mask : masks)
    encodeMask(metadata, mask);

  Header header = makeHeader(MaskFile, sizeof header, metadata.bytes);
  Encoder whole;
  whole.raw(&header, sizeof header);
  whole.raw(metadata.bytes.data(), metadata.bytes.size());
  return std::move(whole.bytes);
}

Status writeMasks(const char *path, const Masks &masks) {
  Vector<char> bytes = encodeMasks(masks);
  return replaceFile(path, bytes.data(), bytes.size());
}

} // namespace ckpt::restart
