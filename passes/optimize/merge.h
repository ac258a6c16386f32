// Replaces backups whose bytes adjoin by one.
#ifndef CKPT_PASSES_OPTIMIZE_MERGE_H
#define CKPT_PASSES_OPTIMIZE_MERGE_H

#include "optimize/addresses.h"
#include "support/backup.h"

namespace ckpt {

/// A backup, as offsets from a base that it shares with others.
struct Piece {
  Backup TheBackup;
  Span Bytes;
  unsigned Order; ///< Pieces execute in this order.
};

/// Sorts \p Pieces, and splits them wherever there is a gap.
llvm::SmallVector<llvm::ArrayRef<Piece>>
splitAtGaps(llvm::MutableArrayRef<Piece> Pieces);

Span extentOf(llvm::ArrayRef<Piece> Pieces);

/// \p Pieces must be from one run, and have no gap. The result stands where the
/// first of them did.
Backup mergePieces(llvm::ArrayRef<Piece> Pieces);

} // namespace ckpt

#endif
