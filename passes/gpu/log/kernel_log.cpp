#include "gpu/log/kernel_log.h"

#include "gpu-ckpt/guard/log/abi.h"
#include "gpu/log/clone.h"
#include "gpu/log/hazards.h"

using namespace llvm;
using ckpt::gpu::abi::Hazard;
using ckpt::gpu::abi::Source;
using ckpt::gpu::abi::Store;

namespace ckpt {

void KernelLog::add(Function &Kernel, KernelFootprint &Footprint) {
  if (Obstacle.empty())
    Obstacle = whyNoLogClones(*Kernel.getParent());
  if (!Obstacle.empty())
    return;
  PointerOrigins Pointers(Kernel);
  LogSurvey Survey(Kernel, Pointers);
  Obstacle = Survey.Obstacle + (Survey.At ? describePlace(*Survey.At) : "");
  if (!Obstacle.empty())
    return;
  Traits |= Survey.Traits;
  findHazards(Kernel, Pointers, Survey, Hazards, Races);

  std::vector<Store> Own;
  for (auto [Write, Bound] : zip_equal(
           Survey.Writes, boundRepeats(Kernel, Survey.Writes, Footprint))) {
    if (!Bound) {
      Obstacle = "stores" + describePlace(*Write) +
                 " in a loop whose count is not known at the launch, so its "
                 "log has no bound";
      return;
    }
    WriteShape Shape(*Write);
    NarrowestPiece = std::min(NarrowestPiece, Shape.PieceBytes);
    Own.push_back(*Bound);
    Own.back().words =
        Shape.Bytes / Shape.PieceBytes * gpu::log::wordsFor(Shape.PieceBytes);
  }
  // A launch may run the code of any architecture, and their sum bounds each.
  auto Key = [](const Store &S) {
    return std::tuple(ArrayRef(S.counters), S.given, S.words);
  };
  if (!equal(map_range(Own, Key), map_range(Stores, Key)))
    append_range(Stores, Own);
}

void KernelLog::registerClone(const Registration &Plain) {
  Handle = registerVariant(Plain, LogCloneSuffix);
}

bool KernelLog::mayReadOwnWrites() const {
  return any_of(Hazards, [](const Hazard &H) {
    return H.read.argument == Source::Unknown ||
           (H.read.argument == H.written.argument &&
            H.read.offset == H.written.offset);
  });
}

} // namespace ckpt
