#include <linux/close_range.h>
#include <linux/memfd.h>
#include <spawn.h>

// glibc declares these only under _GNU_SOURCE, which Swift's Glibc module is built without.
int close_range(unsigned int first, unsigned int last, int flags);
int memfd_create(const char *name, unsigned int flags);
int posix_spawn_file_actions_addclosefrom_np(posix_spawn_file_actions_t *actions, int first);

// Swift refuses to read a mutable global. Weir never changes its environment.
extern char **environ;
static inline char **weir_environment(void) { return environ; }
