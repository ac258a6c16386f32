#include "optimize/merge.h"

#include <numeric>

using namespace llvm;

namespace ckpt {

SmallVector<ArrayRef<Piece>> splitAtGaps(MutableArrayRef<Piece> Pieces) {
  sort(Pieces, [](const Piece &A, const Piece &B) {
    return std::pair(A.Bytes.Begin, A.Order) <
           std::pair(B.Bytes.Begin, B.Order);
  });
  SmallVector<ArrayRef<Piece>> Groups;
  while (!Pieces.empty()) {
    Span Whole = Pieces.front().Bytes;
    size_t Count = 1;
    for (; Count < Pieces.size() && Whole.touches(Pieces[Count].Bytes); ++Count)
      Whole = Whole.join(Pieces[Count].Bytes);
    Groups.push_back(Pieces.take_front(Count));
    Pieces = Pieces.drop_front(Count);
  }
  return Groups;
}

Span extentOf(ArrayRef<Piece> Pieces) {
  Span Whole = Pieces.front().Bytes;
  for (const Piece &P : Pieces)
    Whole = Whole.join(P.Bytes);
  return Whole;
}

Backup mergePieces(ArrayRef<Piece> Pieces) {
  const Piece &First = *min_element(
      Pieces, [](const Piece &A, const Piece &B) { return A.Order < B.Order; });
  Span Whole = extentOf(Pieces);
  IRBuilder<> B(First.TheBackup.call());
  Value *Start = First.TheBackup.address();
  if (int64_t Shift = Whole.Begin - First.Bytes.Begin)
    Start = B.CreatePtrAdd(Start, B.getInt64(Shift));
  Backup Merged = Backup::create(B, Start, B.getInt64(Whole.size()));

  Merged.setIsWritten(
      all_of(Pieces, [](const Piece &P) { return P.TheBackup.isWritten(); }));
  uint64_t Grain = Whole.size();
  for (const Piece &P : Pieces) {
    Grain = std::gcd(Grain, P.TheBackup.grain().value_or(P.Bytes.size()));
    P.TheBackup.erase();
  }
  Merged.setGrain(Grain);
  return Merged;
}

} // namespace ckpt
