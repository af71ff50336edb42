// libevent defines _GNU_SOURCE, which changes fd_set and so clashes with Swift's Glibc module,
// unless these three have been read first.
#include <netdb.h>
#include <sys/select.h>
#include <sys/types.h>

#include <event2/event.h>
#include <event2/listener.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

// sched_getaffinity and its macros are hidden from Swift. Returns 0 if the kernel does not say.
static inline int weir_usable_cores(void) {
  unsigned long mask[64] = {0};
  int count = 0;
  if (syscall(SYS_sched_getaffinity, 0, sizeof mask, mask) < 0) return 0;
  for (int word = 0; word < 64; word++) count += __builtin_popcountl(mask[word]);
  return count;
}
