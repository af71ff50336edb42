#include <locale.h>
#include <time.h>

// glibc declares this only under _GNU_SOURCE, which Swift's Glibc module is built without.
char *strptime_l(const char *text, const char *format, struct tm *time, locale_t locale);
