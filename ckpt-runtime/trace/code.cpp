#include "trace/code.h"

#include <link.h>

namespace ckpt::trace {

void Code::addImage(Range section, uintptr_t caller) {
  if (contains(segments, caller))
    return;
  sections.push_back(section);

  struct Search {
    uintptr_t caller;
    Vector<Range> &segments;
  } search{caller, segments};
  auto visit = [](dl_phdr_info *image, size_t, void *argument) {
    auto &[caller, segments] = *static_cast<Search *>(argument);
    Vector<Range> own;
    for (size_t i = 0; i < image->dlpi_phnum; ++i)
      if (const ElfW(Phdr) &header = image->dlpi_phdr[i];
          header.p_type == PT_LOAD && header.p_flags & PF_X)
        own.push_back({image->dlpi_addr + header.p_vaddr, header.p_memsz});
    if (!contains(own, caller))
      return 0;
    segments.insert(segments.end(), own.begin(), own.end());
    return 1;
  };
  dl_iterate_phdr(visit, &search);
}

} // namespace ckpt::trace
