// Preloaded, it makes one chosen allocation of the kernels fail. Python's own are left alone.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <new>

extern "C" void* __libc_malloc(size_t);
extern "C" void* __libc_calloc(size_t, size_t);

// Counts down with each allocation of a kernel, and the one that takes it to 0 fails.
extern "C" { long allocations_left = 0; }

static bool must_fail(void* caller) {
  Dl_info place;
  return allocations_left > 0 && dladdr(caller, &place) &&
         std::strstr(place.dli_fname, "/zeronav_async/") && --allocations_left == 0;
}

extern "C" void* malloc(size_t size) {
  return must_fail(__builtin_return_address(0)) ? nullptr : __libc_malloc(size);
}

extern "C" void* calloc(size_t count, size_t size) {
  return must_fail(__builtin_return_address(0)) ? nullptr : __libc_calloc(count, size);
}

void* operator new(size_t size) {
  void* room = must_fail(__builtin_return_address(0)) ? nullptr : __libc_malloc(size ? size : 1);
  if (!room) throw std::bad_alloc();
  return room;
}
