// Reports all of its process state that a test could depend on. `warm` says whether it was forked from a server.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

extern char **environ;
static const char *seen_by_constructor;

__attribute__((constructor)) static void early(int count, char **words) { seen_by_constructor = words[count - 1]; }

static void show_lines(const char *path, const char *lead, int separator) {
  FILE *file = fopen(path, "r");
  char *line = NULL;
  size_t size = 0;
  while (getdelim(&line, &size, separator, file) > 0)
    if (!strncmp(line, lead, strlen(lead)) && !strstr(line, "SigQ") && !strstr(line, "file locks"))
      printf("%s: %s\n", path, line);
  fclose(file);
}

static int is_warm(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  char line[4096];
  while (fgets(line, sizeof line, maps))
    if (strstr(line, "remarklit-warm"))
      return 1;
  return 0;
}

int main(int count, char **words, char **variables) {
  int first_errno = errno;
  if (!strcmp(words[1], "warm"))
    return puts(is_warm() ? "warm" : "cold") < 0;
  if (!strcmp(words[1], "abort"))
    abort();
  if (!strcmp(words[1], "hang"))
    pause();
  char text[4096] = "";
  printf("errno %d, constructor saw %s, same vector %d\n", first_errno, seen_by_constructor, variables == environ);
  for (int i = 0; i < count; i++)
    printf("argument '%s'\n", words[i]);
  for (char **variable = environ; *variable; variable++)
    printf("variable %s\n", *variable);
  printf("folder %s, name %s, file %s\n", getcwd(text, sizeof text), program_invocation_name, (char *)getauxval(AT_EXECFN));
  printf("leads its group %d, umask %o\n", getpgrp() == getpid(), umask(0));
  cpu_set_t cpus;
  printf("knows its thread %d\n", pthread_getaffinity_np(pthread_self(), sizeof cpus, &cpus) == 0 && pthread_kill(pthread_self(), 0) == 0);
  snprintf(text, sizeof text, "/proc/%d/comm", getppid());
  FILE *parent = fopen(text, "r");
  printf("parent %s", fgets(text, sizeof text, parent));
  fclose(parent);
  for (int descriptor = 0; descriptor < 64; descriptor++) {
    struct stat found;
    if (!fstat(descriptor, &found))
      printf("descriptor %d, type %o\n", descriptor, found.st_mode & S_IFMT);
  }
  show_lines("/proc/self/cmdline", "", 0);
  show_lines("/proc/self/environ", "", 0);
  show_lines("/proc/self/limits", "", '\n');
  show_lines("/proc/self/status", "Name", '\n');
  show_lines("/proc/self/status", "Sig", '\n');
  show_lines("/proc/self/status", "Threads", '\n');
  printf("input %s", fgets(text, sizeof text, stdin));
  fflush(stdout);
  return system("env | grep -c LD_") == -1 ? 1 : 3;
}
