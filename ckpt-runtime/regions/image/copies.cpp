// The copies cannot find each other by a symbol, since that is what may be
// hidden. So each has an ELF note, which leads to what its references were
// bound to.

#include "regions/image/copies.h"

#include "regions/abi.h"
#include "support/failure.h"

#include <algorithm>
#include <atomic>
#include <ckpt/ckpt.h>
#include <cstring>
#include <dlfcn.h>
#include <iterator>
#include <link.h>
#include <sys/auxv.h>

namespace ckpt::rt {

/// Other releases read this, so a new layout needs a new type of note.
struct Copy {
  /// One symbol for each pattern in exports.list.
  void (*bound[3])();
  /// Whether an image has registered here. Copies that serve only restart
  /// files need not agree.
  std::atomic<bool> servesImages;
  /// Whether a region has opened here. Until then, a conflict does no harm.
  std::atomic<bool> hasRegions;
  /// A copy that conflicts sets this, as this one may be unable to see it.
  std::atomic<bool> hasRival;
};

[[gnu::visibility("hidden"), gnu::used]] Copy thisCopy asm("ckpt.copy") = {
    {reinterpret_cast<void (*)()>(__ckpt_load_image),
     reinterpret_cast<void (*)()>(bkp_memory),
     reinterpret_cast<void (*)()>(ckpt_on_commit)},
    false,
    false,
    false};

namespace {

struct Note {
  Elf64_Nhdr header;
  char name[8];
  int32_t offsetOfCopy;
};
constexpr Note OurKind = {{sizeof "ckpt", sizeof(int32_t), 2}, "ckpt", 0};

asm(R"(.hidden ckpt.copy
       .pushsection .note.ckpt, "a", %note
       .balign 4
       .long 5, 4, 2
       .ascii "ckpt\0\0\0\0"
       .long ckpt.copy - .
       .popsection)");

[[noreturn]] void failWithTwo(const char *otherImage) {
  Dl_info own = {};
  dladdr(&thisCopy, &own);
  auto named = [](const char *path) {
    return path && *path ? path : "the program";
  };
  fail("this process would use two copies of the ckpt runtime, in %s and in "
       "%s, and a rollback would miss what the other has done. If the program "
       "does not export its copy, link the program again with -rdynamic, "
       "without --exclude-libs, and with '__ckpt_*; ckpt_*; bkp_memory;' "
       "global in any version script. Link libraries with libckpt.so, and load "
       "them without "
       "RTLD_DEEPBIND or dlmopen",
       named(otherImage), named(own.dli_fname));
}

bool conflictsWith(const Copy &other) {
  if (&other == &thisCopy || !(thisCopy.servesImages || other.servesImages))
    return false;
  return (thisCopy.servesImages && other.servesImages) ||
         !std::equal(std::begin(other.bound), std::end(other.bound),
                     thisCopy.bound);
}

/// Returns the copy that a note in \p segment leads to, or null.
Copy *findCopy(const Elf64_Phdr &segment, uintptr_t bias) {
  auto padded = [mask = std::max<size_t>(segment.p_align, 4) - 1](size_t size) {
    return (size + mask) & ~mask;
  };
  auto *at = reinterpret_cast<char *>(bias + segment.p_vaddr);
  for (const char *end = at + segment.p_memsz; at + sizeof(Note) <= end;) {
    const auto &note = *reinterpret_cast<const Note *>(at);
    if (std::memcmp(&note, &OurKind, offsetof(Note, offsetOfCopy)) == 0)
      return reinterpret_cast<Copy *>(at + offsetof(Note, offsetOfCopy) +
                                      note.offsetOfCopy);
    at += padded(sizeof note.header + note.header.n_namesz) +
          padded(note.header.n_descsz);
  }
  return nullptr;
}

int checkImage(dl_phdr_info *image, size_t, void *) {
  for (size_t i = 0; i < image->dlpi_phnum; ++i)
    if (image->dlpi_phdr[i].p_type == PT_NOTE)
      if (Copy *other = findCopy(image->dlpi_phdr[i], image->dlpi_addr);
          other && conflictsWith(*other)) {
        other->hasRival = true;
        if (thisCopy.hasRegions || other->hasRegions)
          failWithTwo(image->dlpi_name);
      }
  return 0;
}

/// After dlmopen, or dlopen in a static program, dl_iterate_phdr may leave out
/// the executable.
void checkExecutable() {
  dl_phdr_info image = {};
  image.dlpi_name = "";
  image.dlpi_phdr = reinterpret_cast<const Elf64_Phdr *>(getauxval(AT_PHDR));
  image.dlpi_phnum = getauxval(AT_PHNUM);
  for (size_t i = 0; i < image.dlpi_phnum; ++i)
    if (image.dlpi_phdr[i].p_type == PT_PHDR) {
      image.dlpi_addr = getauxval(AT_PHDR) - image.dlpi_phdr[i].p_vaddr;
      checkImage(&image, sizeof image, nullptr);
    }
}

[[gnu::constructor(101)]] void checkCopies() {
  dl_iterate_phdr(checkImage, nullptr);
  checkExecutable();
}

} // namespace

void noteImage() {
  if (!thisCopy.servesImages.exchange(true))
    checkCopies();
}

void claimProcess() {
  if (thisCopy.hasRegions.exchange(true))
    return;
  checkCopies();
  if (thisCopy.hasRival)
    failWithTwo("a library that has been loaded");
}

} // namespace ckpt::rt
