#include "fiber.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

// ThreadSanitizer has to be told of each switch.
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>
#define IF_SANITIZED(statement) statement
#else
#define IF_SANITIZED(statement)
#endif

struct weir_fiber {
  ucontext_t own, caller;
  void *stack;
  unsigned long stack_size;
  void *sanitizer_own, *sanitizer_caller;
};

static _Thread_local void *current_owner;

weir_fiber *weir_fiber_create(unsigned long stack_size, void (*entry)(void)) {
  weir_fiber *fiber = calloc(1, sizeof *fiber);
  if (!fiber) return NULL;
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
  fiber->stack = mmap(NULL, stack_size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (fiber->stack == MAP_FAILED) {
    free(fiber);
    return NULL;
  }
  fiber->stack_size = stack_size;
  // A huge page would make every stack take 2 MiB. The lowest page turns an overflow into a fault.
  madvise(fiber->stack, stack_size, MADV_NOHUGEPAGE);
  mprotect(fiber->stack, getpagesize(), PROT_NONE);

  getcontext(&fiber->own);
  fiber->own.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = stack_size};
  makecontext(&fiber->own, entry, 0);
  IF_SANITIZED(fiber->sanitizer_own = __tsan_create_fiber(0));
  return fiber;
}

void weir_fiber_destroy(weir_fiber *fiber) {
  IF_SANITIZED(__tsan_destroy_fiber(fiber->sanitizer_own));
  munmap(fiber->stack, fiber->stack_size);
  free(fiber);
}

void weir_fiber_enter(weir_fiber *fiber, void *owner) {
  void *outer_owner = current_owner;
  current_owner = owner;
  IF_SANITIZED(fiber->sanitizer_caller = __tsan_get_current_fiber());
  IF_SANITIZED(__tsan_switch_to_fiber(fiber->sanitizer_own, 0));
  swapcontext(&fiber->caller, &fiber->own);
  current_owner = outer_owner;
}

void weir_fiber_leave(weir_fiber *fiber) {
  IF_SANITIZED(__tsan_switch_to_fiber(fiber->sanitizer_caller, 0));
  swapcontext(&fiber->own, &fiber->caller);
}

void *weir_fiber_owner(void) { return current_owner; }
