// Fails unless it starts as a new process would. Then it leaves behind what its argument names.
#define _GNU_SOURCE
#include <assert.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, MARK = 0x5a };
static void *const PLACE = (void *)0x10000000000;

// The plugin defines it, so it is bound to code that the next call does not have.
__attribute__((weak)) int count_call(void);

static int initialized = 7;
static char zeroed[64 * PAGE];
static __thread int local = 3;
static const char *const relocated[] = {"constant"};
static char *from_constructor, *mapped_early, *large_block;

__attribute__((constructor)) static void load(void) {
  from_constructor = strdup("loaded");
  large_block = memset(malloc(1 << 20), 1, 1 << 20);
  mapped_early = mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static int has_marks(const volatile char *bytes, size_t size) {
  size_t marks = 0;
  for (size_t at = 0; at < size; at++)
    marks += bytes[at] == MARK;
  return marks > size / 16;
}

static __attribute__((noinline)) int use_stack(int litter) {
  char deep[1 << 20];
  int found = has_marks(deep, sizeof deep) || has_marks(deep + sizeof deep - 16 * PAGE, 16 * PAGE);
  memset(deep, litter ? MARK : 0, sizeof deep);
  return found;
}

static void *allocate_forever(void *unused) {
  for (;;)
    free(memset(malloc(PAGE), MARK, PAGE));
  return unused;
}

static void check(void) {
  assert(initialized == 7 && local == 3 && !has_marks(zeroed, sizeof zeroed) && !mapped_early[0]);
  assert(!strcmp(from_constructor, "loaded") && !strcmp(*(const char *const volatile *)relocated, "constant"));
  assert(large_block[0] == 1 && large_block[(1 << 20) - 1] == 1);
  assert(!has_marks(malloc(100000), 100000) && !use_stack(0));
  assert(msync(PLACE, PAGE, MS_ASYNC) != 0 && !dlopen("plugin.so", RTLD_LAZY | RTLD_NOLOAD));
  assert(!getenv("LITTER") && signal(SIGUSR1, SIG_DFL) == SIG_DFL);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  assert(usage.ru_maxrss < 100 << 10 && prctl(PR_GET_DUMPABLE) == 1);
  // The C library reads this from memory that the kernel keeps up to date for one thread.
  cpu_set_t allowed, one;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < 4; cpu++) {
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    assert(!CPU_ISSET(cpu, &allowed) || sched_setaffinity(0, sizeof one, &one) || sched_getcpu() == cpu);
  }
}

static long page_faults(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

int main(int count, char **words) {
  long before = page_faults();
  for (size_t page = 0; page < sizeof zeroed; page += PAGE)
    ((volatile char *)zeroed)[page] = 1;
  long faults = page_faults() - before;
  check();
#define WHEN(name) if (!strcmp(words[count - 1], name))
  WHEN("reused") assert(faults < 8);
  WHEN("data") {
    initialized = local = from_constructor[0] = mapped_early[0] = 1;
    memset(zeroed, MARK, sizeof zeroed);
  }
  WHEN("heap") for (int block = 0; block < 200; block++) memset(malloc(100000), MARK, 100000);
  WHEN("peak") memset(malloc(200 << 20), MARK, 200 << 20);
  WHEN("setting") prctl(PR_SET_DUMPABLE, 0);
  WHEN("freed") {
    volatile char *block = malloc(1 << 20);
    free((void *)block);
    return block[PAGE];
  }
  WHEN("large") free(large_block);
  WHEN("stack") use_stack(1);
  WHEN("map") assert(mmap(PLACE, PAGE, PROT_READ, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == PLACE);
  WHEN("threads") {
    pthread_t thread;
    for (int number = 0; number < 4; number++)
      pthread_create(&thread, 0, allocate_forever, 0);
    usleep(2000);
  }
  WHEN("plugin") assert(dlopen("plugin.so", RTLD_LAZY | RTLD_GLOBAL) && count_call() == 1);
  WHEN("process") {
    setenv("LITTER", "1", 1);
    signal(SIGUSR1, SIG_IGN);
    assert(system("exit 0") == 0);
  }
  WHEN("constant") {
    void *page = (void *)((uintptr_t)relocated & -PAGE);
    mprotect(page, PAGE, PROT_READ | PROT_WRITE);
    *(const char *volatile *)relocated = "patched";
    mprotect(page, PAGE, PROT_READ);
  }
  WHEN("unmap") munmap(mapped_early, PAGE);
  WHEN("exec") initialized = 1, execlp("true", "true", (char *)0);
  WHEN("crash") initialized = 1, abort();
  return 0;
}
