// Stands between a program that was linked with --ckpt-verify and the C
// library's allocator, to list the heap blocks. The definitions are weak, so a
// program's own allocator wins; its blocks are then not checked.

#include "regions/verify/live_blocks.h"

#include <algorithm>
#include <cerrno>
#include <link.h>

using ckpt::rt::verify::LiveBlocks;

extern "C" {
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
}

static bool holds(const dl_phdr_info &image, void *code) {
  const uintptr_t at = reinterpret_cast<uintptr_t>(code) - image.dlpi_addr;
  return std::any_of(image.dlpi_phdr, image.dlpi_phdr + image.dlpi_phnum,
                     [=](const Elf64_Phdr &segment) {
                       return segment.p_type == PT_LOAD &&
                              at - segment.p_vaddr < segment.p_memsz;
                     });
}

/// What the C library and the loader keep for themselves, such as the buffer of
/// stdout, is not the program's to roll back.
static bool isSystemCode(void *code) {
  auto isProgramCode = [](dl_phdr_info *image, size_t, void *code) -> int {
    return holds(*image, code) && image->dlpi_addr != _r_debug.r_ldbase &&
           !holds(*image, reinterpret_cast<void *>(__libc_malloc));
  };
  return !dl_iterate_phdr(isProgramCode, code);
}

static void *listed(void *block, size_t size, void *caller) {
  if (block && !LiveBlocks::isInUse() && !isSystemCode(caller))
    LiveBlocks().add(block, size);
  return block;
}

static void *unlisted(void *block) {
  if (block && !LiveBlocks::isInUse())
    LiveBlocks().remove(block);
  return block;
}

#define CALLER __builtin_return_address(0)

extern "C" {

[[gnu::weak]] void *malloc(size_t size) noexcept {
  return listed(__libc_malloc(size), size, CALLER);
}

[[gnu::weak]] void *calloc(size_t count, size_t size) noexcept {
  return listed(__libc_calloc(count, size), count * size, CALLER);
}

[[gnu::weak]] void *realloc(void *block, size_t size) noexcept {
  return listed(__libc_realloc(unlisted(block), size), size, CALLER);
}

[[gnu::weak]] void *aligned_alloc(size_t alignment, size_t size) noexcept {
  return listed(__libc_memalign(alignment, size), size, CALLER);
}

[[gnu::weak]] int posix_memalign(void **result, size_t alignment,
                                 size_t size) noexcept {
  if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0)
    return EINVAL;
  void *block = listed(__libc_memalign(alignment, size), size, CALLER);
  if (block)
    *result = block;
  return block ? 0 : ENOMEM;
}

[[gnu::weak]] void free(void *block) noexcept { __libc_free(unlisted(block)); }
}
