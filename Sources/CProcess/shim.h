#include <linux/close_range.h>

// glibc declares this only under _GNU_SOURCE, which Swift's Glibc module is built without.
int close_range(unsigned int first, unsigned int last, int flags);

// Swift refuses to read a mutable global. Weir never changes its environment.
extern char **environ;
static inline char **weir_environment(void) { return environ; }
