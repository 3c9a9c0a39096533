// One fault of each kind that faults.cpp lacks, chosen by the first argument.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
extern "C" void __sanitizer_annotate_contiguous_container(const void *, const void *, const void *, const void *)
    __attribute__((weak));
volatile long sink;
int *escaped, *heap;
struct Base { int a; };
struct Derived : Base { int b[9]; };
struct Shape { virtual ~Shape() {} };
struct Circle : Shape { int radius; };
pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
extern int late;
int early = getenv("EARLY") ? late : 0;
int twice[4];
void escape() { int local = 1; escaped = &local; }
void *idle(void *) { return 0; }
void *bump(void *) { ++*heap; return 0; }
void handler(int) { free(malloc(1)); }
int noReturn(int n) { if (n > 5) return 1; }
#define FAULT(name) if (!strcmp(argv[1], name))
int main(int argc, char **argv) {
  pthread_t t;
  char text[16] = "abcdefgh";
  FAULT("heap-overrun") { char *p = (char *)malloc(4); p[argc + 2] = 1; }
  FAULT("after-return") { escape(); sink = *escaped; }
  FAULT("after-scope") { { int inner = 1; escaped = &inner; } sink = *escaped; }
  FAULT("bad-free") free(text + argc - 2);
  FAULT("bad-free-global") free(twice + argc - 2);
  FAULT("mismatch") free(new int[2]);
  FAULT("delete-type") operator delete(new Derived, sizeof(Base));
  FAULT("overlap") memcpy(text, text + 1, argc + 4);
  FAULT("negative-size") memset(text, 0, 1 - argc);
  FAULT("container") { char *p = (char *)malloc(32); __sanitizer_annotate_contiguous_container(p, p + 32, p + 32, p + 8); sink = p[9]; }
  FAULT("too-big") sink = (long)malloc(-argc * 4096L);
  FAULT("calloc") sink = (long)calloc(-argc, 4096);
  FAULT("alloca") { char sized[argc]; sink = sized[argc]; }
  // The rest is for TSan, MSan and UBSan.
  FAULT("heap-race") { heap = new int; pthread_create(&t, 0, bump, 0); usleep(99999); ++*heap; pthread_join(t, 0); }
  FAULT("thread-leak") { pthread_create(&t, 0, idle, 0); usleep(99999); }
  FAULT("bad-unlock") pthread_mutex_unlock(&guard);
  FAULT("destroy-locked") { pthread_mutex_lock(&guard); pthread_mutex_destroy(&guard); }
  FAULT("signal-unsafe") { signal(SIGUSR1, handler); kill(getpid(), SIGUSR1); usleep(9999); }
  FAULT("unset-local") { int unset; if (*(volatile int *)&unset) sink = 1; }
  FAULT("unset-bytes") { char raw[8]; sink = strlen(raw); }
  FAULT("checks") {
    sink = text[argc + 14];
    sink = *(int *)(text + argc - 1);
    sink = *(bool *)text;
    sink = (int)(1e30 * argc);
    sink = __builtin_ctz(argc - 2);
    memcpy(text, escaped, argc - 2);
    sink = (long)(escaped + argc);
    sink = -argc << 1;
    { char none[argc - 2]; }
    sink = (long)__builtin_assume_aligned(text + 1, 16);
    sink = (long)static_cast<Circle *>(new Shape);
    ((void (*)(long))handler)(1);
    noReturn(argc);
  }
}
