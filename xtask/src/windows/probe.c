// A program for RUN lines to start: it prints its arguments or a variable, or ends as it is told to.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

int main(int count, char **words) {
  const char *verb = count > 1 ? words[1] : "";
  if (!strcmp(verb, "exit"))
    return atoi(words[2]);
  if (!strcmp(verb, "crash"))
    TerminateProcess(GetCurrentProcess(), STATUS_ACCESS_VIOLATION);
  if (!strcmp(verb, "variable"))
    return !getenv(words[2]) || puts(getenv(words[2])) < 0;
  if (!strcmp(verb, "write"))
    return !fopen(words[2], "w");
  if (!strcmp(verb, "complain"))
    return fputs("complaint\n", stderr) < 0;
  if (!strcmp(verb, "flood")) {
    for (int line = 0; line < 200000; line++)
      printf("%d\n", line);
    return 0;
  }
  // A child that outlives it holds a file open, which cannot be removed until the child has been killed.
  if (!strcmp(verb, "hold"))
    Sleep(fopen(words[2], "w") ? INFINITE : 0);
  if (!strcmp(verb, "parent"))
    return system("probe hold held");
  for (int index = 1; index < count; index++)
    printf("[%s]\n", words[index]);
  return 0;
}
