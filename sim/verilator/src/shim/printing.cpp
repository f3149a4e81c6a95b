// What a design's C code prints is collected like its $display. The linker sends these names here.
#ifdef __linux__
#include <iostream>

namespace {
ssize_t collect(void*, const char* text, size_t length) {
  bool is_watched;
  {
    std::lock_guard<std::mutex> held(watchdog().lock);
    is_watched = watchdog().models.count(&current());
  }
  is_watched ? watch_printf("%.*s", int(length), text) : fwrite(text, 1, length, stderr);
  return length;
}

FILE* collecting_file() {
  FILE* file = fopencookie(nullptr, "w", {nullptr, collect, nullptr, nullptr});
  setvbuf(file, nullptr, _IONBF, 0);
  return file;
}

struct Collector final : std::streambuf {
  int overflow(int character) override {
    const char byte = character;
    if (character != EOF) collect(nullptr, &byte, 1);
    return 0;
  }
} collector;
}  // namespace

extern "C" {
FILE* __wrap_stdout = collecting_file();
std::ostream __wrap__ZSt4cout(&collector);

int __wrap_vprintf(const char* format, va_list arguments) { return vfprintf(__wrap_stdout, format, arguments); }
int __wrap_puts(const char* text) { return fprintf(__wrap_stdout, "%s\n", text); }
int __wrap_putchar(int character) { return fputc(character, __wrap_stdout); }
int __wrap_printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = __wrap_vprintf(format, arguments);
  va_end(arguments);
  return length;
}

int __real_system(const char* command);
int __wrap_system(const char* command) {
  return __real_system(command ? (std::string("exec >&2\n") + command).c_str() : nullptr);
}
}
#endif
