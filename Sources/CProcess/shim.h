#include <linux/close_range.h>

// glibc declares this only under _GNU_SOURCE, which Swift's Glibc module is built without.
int close_range(unsigned int first, unsigned int last, int flags);
