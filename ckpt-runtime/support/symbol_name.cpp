#include "support/symbol_name.h"

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

// Null in a program that does not use the C++ library.
extern "C" [[gnu::weak]] char *__cxa_demangle(const char *, char *, size_t *,
                                              int *);

namespace ckpt::rt {

/// dladdr knows only exported symbols, so this reads the file's full table. The
/// name points into a mapping that stays, since the program is about to end.
static const char *findInFile(const char *path, uintptr_t address) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return nullptr;
  size_t size = lseek(file, 0, SEEK_END);
  auto *bytes =
      static_cast<char *>(mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0));
  close(file);
  if (bytes == MAP_FAILED || size < sizeof(Elf64_Ehdr))
    return nullptr;

  const auto &header = *reinterpret_cast<const Elf64_Ehdr *>(bytes);
  if (header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr) > size)
    return nullptr;
  const auto *sections = reinterpret_cast<Elf64_Shdr *>(bytes + header.e_shoff);
  for (const Elf64_Shdr *table = sections; table != sections + header.e_shnum;
       ++table) {
    if (table->sh_type != SHT_SYMTAB)
      continue;
    const auto *symbols =
        reinterpret_cast<Elf64_Sym *>(bytes + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Sym); ++i)
      if (address - symbols[i].st_value < symbols[i].st_size)
        return bytes + sections[table->sh_link].sh_offset + symbols[i].st_name;
  }
  return nullptr;
}

static const char *findSymbol(const void *address) {
  Dl_info info;
  link_map *image;
  if (!dladdr1(address, &info, reinterpret_cast<void **>(&image),
               RTLD_DL_LINKMAP))
    return nullptr;
  if (info.dli_sname)
    return info.dli_sname;
  return findInFile(*image->l_name ? image->l_name : "/proc/self/exe",
                    reinterpret_cast<uintptr_t>(address) - image->l_addr);
}

SymbolName::SymbolName(const char *name, const void *address) {
  const char *symbol = name ? nullptr : findSymbol(address);
  char *demangled = nullptr;
  if (symbol && __cxa_demangle && std::strncmp(symbol, "_Z", 2) == 0)
    demangled = __cxa_demangle(symbol, nullptr, nullptr, nullptr);

  if (name)
    std::snprintf(text, sizeof text, "%s", name);
  else if (symbol)
    std::snprintf(text, sizeof text, "'%s'", demangled ? demangled : symbol);
  else
    std::snprintf(text, sizeof text, "the function at %p", address);
  std::free(demangled);
}

} // namespace ckpt::rt
