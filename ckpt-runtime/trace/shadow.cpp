#include "trace/shadow.h"

namespace ckpt::trace {

constexpr size_t PageBytes = Shadow::PageSize * sizeof(Label);

Shadow::Shadow()
    : tables(static_cast<Label ***>(reserve(Tables * sizeof(Label **)))) {
  std::fill_n(foreignPage, PageSize, Foreign);
}

Label *&Shadow::slotOf(uintptr_t address) {
  Label **&table = tables[(address >> TableBits) % Tables];
  if (!table)
    table = static_cast<Label **>(reserve(PagesInTable * sizeof(Label *)));
  return table[address / PageSize % PagesInTable];
}

void Shadow::share(Label *&slot, Label *shared) {
  if (slot && slot != cleanPage)
    release(slot, PageBytes);
  slot = shared;
}

Label *Shadow::unshare(uintptr_t address) {
  auto *page = static_cast<Label *>(allocate(PageBytes));
  std::copy_n(cells(address - address % PageSize), PageSize, page);
  slotOf(address) = page;
  return page + address % PageSize;
}

bool Shadow::fill(uintptr_t address, size_t size, Label label) {
  bool isWhole = true;
  forEachPiece(address, size, [&](uintptr_t at, size_t piece) {
    if (piece == PageSize && label < FirstLabel)
      share(slotOf(at), label == Foreign ? nullptr : cleanPage);
    else if (Label *own = ownCells(at))
      std::fill_n(own, piece, label);
    else if (*cells(at) == label)
      return;
    else if (label < FirstLabel || budget.allows(PageBytes))
      std::fill_n(unshare(at), piece, label);
    else
      isWhole = false;
  });
  return isWhole;
}

bool Shadow::write(uintptr_t address, size_t size, const Label *labels) {
  bool isWhole = true;
  forEachPiece(address, size, [&](uintptr_t at, size_t piece) {
    const Label *from = labels + (at - address);
    if (Label *own = ownCells(at))
      std::copy_n(from, piece, own);
    else if (std::equal(from, from + piece, cleanPage))
      return;
    else if (budget.allows(PageBytes))
      std::copy_n(from, piece, unshare(at));
    else
      isWhole = false;
  });
  return isWhole;
}

void Shadow::discard() {
  for (size_t i = 0; i < Tables; ++i)
    for (size_t j = 0; tables[i] && j < PagesInTable; ++j)
      if (tables[i][j])
        share(tables[i][j], nullptr);
}

} // namespace ckpt::trace
