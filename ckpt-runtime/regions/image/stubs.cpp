#include "regions/image/stubs.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <dlfcn.h>
#include <link.h>

// The loader does not know a static executable. One that is
// position-independent has a dynamic section, and any other has its relocations
// between two symbols.
#pragma weak _DYNAMIC
extern "C" [[gnu::weak]] const Elf64_Ehdr __ehdr_start;
extern "C" [[gnu::weak]] const Elf64_Rela __rela_iplt_start[];
extern "C" [[gnu::weak]] const Elf64_Rela __rela_iplt_end[];

namespace ckpt::rt {

/// In an executable that is not position-independent, the address of a shared
/// library's function is that of a stub.
static void *targetOfImport(void *function) {
  Dl_info info;
  const Elf64_Sym *symbol = nullptr;
  if (!dladdr1(function, &info,
               reinterpret_cast<void **>(const_cast<Elf64_Sym **>(&symbol)),
               RTLD_DL_SYMENT) ||
      !symbol || symbol->st_shndx != SHN_UNDEF)
    return nullptr;
  return dlsym(RTLD_NEXT, info.dli_sname);
}

#ifdef __aarch64__
constexpr unsigned IfuncRelocation = R_AARCH64_IRELATIVE;
#else
constexpr unsigned IfuncRelocation = R_X86_64_IRELATIVE;
#endif

/// Returns the word through which \p code jumps at once, or null.
static void **wordOfJump([[maybe_unused]] void *code) {
#ifdef __x86_64__
  auto *at = static_cast<char *>(code);
  auto skip = [&](const char *bytes) {
    size_t size = std::strlen(bytes);
    bool isThere = std::strncmp(at, bytes, size) == 0;
    at += isThere ? size : 0;
    return isThere;
  };
  skip("\xF3\x0F\x1E\xFA"); // endbr64
  skip("\xF2");             // bnd
  if (int32_t offset; skip("\xFF\x25")) {
    std::memcpy(&offset, at, sizeof offset);
    return reinterpret_cast<void **>(at + sizeof offset + offset);
  }
#elif defined(__aarch64__)
  // A stub starts with `adrp x16, PAGE` and `ldr x17, [x16, OFFSET]`.
  constexpr uint32_t BtiC = 0xD503245F, Adrp = 0x90000010, Ldr = 0xF9400211;
  auto *at = static_cast<const uint32_t *>(code);
  at += at[0] == BtiC;
  if ((at[0] & 0x9F00001F) == Adrp && (at[1] & 0xFFC003FF) == Ldr) {
    intptr_t pages = (int32_t(at[0] << 8) >> 13) * 4 + (at[0] >> 29 & 3);
    uintptr_t page = (reinterpret_cast<uintptr_t>(at) >> 12) + pages;
    return reinterpret_cast<void **>(page << 12) + (at[1] >> 10 & 0xFFF);
  }
#endif
  return nullptr;
}

/// Whether the loader has filled \p word with the choice of an ifunc. Any other
/// word may be a variable of the program, and change.
static bool holdsIfuncChoice(void **word) {
  auto isIn = [&](const Elf64_Rela *begin, const Elf64_Rela *end,
                  uintptr_t bias) {
    return std::any_of(begin, end, [&](const Elf64_Rela &relocation) {
      return ELF64_R_TYPE(relocation.r_info) == IfuncRelocation &&
             bias + relocation.r_offset == reinterpret_cast<uintptr_t>(word);
    });
  };
  link_map image = {};
  image.l_addr = reinterpret_cast<uintptr_t>(&__ehdr_start);
  image.l_ld = _DYNAMIC;
  Dl_info info;
  if (link_map *loaded;
      dladdr1(static_cast<void *>(word), &info,
              reinterpret_cast<void **>(&loaded), RTLD_DL_LINKMAP))
    image = *loaded;
  else if (!image.l_ld)
    return isIn(__rela_iplt_start, __rela_iplt_end, 0);
  else if (image.l_addr == 0 || __ehdr_start.e_type != ET_DYN)
    return false;

  Elf64_Xword values[DT_NUM] = {};
  for (const Elf64_Dyn *entry = image.l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag < DT_NUM)
      values[entry->d_tag] = entry->d_un.d_val;
  auto isInTable = [&](uintptr_t address, size_t size) {
    // The loader relocates the dynamic section, unless that is read-only.
    auto *table = reinterpret_cast<const Elf64_Rela *>(
        address < image.l_addr ? address + image.l_addr : address);
    size_t count = size / sizeof *table;
    return isIn(table, table + count, image.l_addr);
  };
  return isInTable(values[DT_RELA], values[DT_RELASZ]) ||
         isInTable(values[DT_JMPREL], values[DT_PLTRELSZ]);
}

void *targetOfStub(void *function) {
  void *imported = targetOfImport(function);
  // lld always gives an ifunc the address of a stub, and other linkers may.
  void **word = wordOfJump(imported ? imported : function);
  return word && holdsIfuncChoice(word) ? *word : imported;
}

} // namespace ckpt::rt
