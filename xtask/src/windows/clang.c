// Starts the clang for Windows that is inside zig.exe, with this program's arguments.
#include <shlwapi.h>
#include <stdio.h>

int main(void) {
  static wchar_t line[32768];
  swprintf(line, ARRAYSIZE(line), L"zig.exe clang %ls", PathGetArgsW(GetCommandLineW()));
  STARTUPINFOW startup = {.cb = sizeof startup};
  PROCESS_INFORMATION clang;
  DWORD status = 127;
  if (CreateProcessW(0, line, 0, 0, TRUE, 0, 0, 0, &startup, &clang)) {
    WaitForSingleObject(clang.hProcess, INFINITE);
    GetExitCodeProcess(clang.hProcess, &status);
  }
  return status;
}
