#include <stdint.h>

// Swift cannot call the compiler's built-in functions.
static inline void weir_prefetch(uintptr_t address) { __builtin_prefetch((const void *)address); }
