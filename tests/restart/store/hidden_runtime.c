// A library that has the CUDA runtime keeps it hidden, so the store must find
// device memory through the driver. This stand-in for the driver has memory that
// faults unless it is copied in the right context.
// RUN: rm -rf %t.d && mkdir %t.d && cd %t.d
// RUN: %plain -DDRIVER -shared -fPIC %s -Wl,-soname,libcuda.so.1 -o libcuda.so.1
// RUN: %plain %s -L%lib -lckpt -Wl,-rpath,%lib -o program && ./program

#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

enum { Address = 4096, Device = 3 };

#ifdef DRIVER

int64_t contents = 7;
static intptr_t context;

static void *translate(void *pointer) {
  return pointer == (void *)Address && context == Device ? &contents : pointer;
}

int cuPointerGetAttributes(unsigned count, const int *names, int **values,
                           uintptr_t address) {
  for (unsigned i = 0; i < count; ++i)
    *values[i] = address != Address ? 0 : names[i] == 2 ? 2 : Device;
  return 0;
}

int cuMemcpy(void *to, void *from, size_t size) {
  return memcpy(translate(to), translate(from), size), 0;
}

int cuDevicePrimaryCtxRetain(intptr_t *result, int device) {
  return *result = device, 0;
}
int cuDevicePrimaryCtxRelease_v2(int device) { return device != Device; }
int cuCtxPushCurrent_v2(intptr_t pushed) { return context = pushed, 0; }
int cuCtxPopCurrent_v2(intptr_t *popped) {
  return *popped = context, context = 0;
}
int cuCtxSynchronize(void) { return context != Device; }

#else

#include <ckpt/restart.h>

int main(void) {
  int64_t *contents =
      dlsym(dlopen("./libcuda.so.1", RTLD_NOW | RTLD_LOCAL), "contents");
  ckpt_store *store = ckpt_open("store");
  ckpt_protect(store, "u", (void *)Address, 1, CKPT_INT64);
  ckpt_restore(store, NULL);
  ckpt_save(store, 1);
  *contents = 0;
  ckpt_restore(store, NULL);
  return *contents != 7;
}

#endif
