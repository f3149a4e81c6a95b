// Keeps a design from ending or holding up the program. This comes before all of Verilator's code.
#include <atomic>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>

int watch_printf(const char* format, ...);
int watch_vprintf(const char* format, va_list arguments);
#define VL_PRINTF watch_printf
#define VL_VPRINTF watch_vprintf
#define VL_USER_FINISH
#define VL_USER_STOP
#define VL_USER_FATAL
#define VL_TIME_CONTEXT
// The program's standard output is for its own results.
#undef stdout
#define stdout stderr
#include "verilated.h"
#include "verilated_vcd_c.h"

// How many models have run for too long. Every loop in a design looks.
extern std::atomic<int> overdue_models;
void leave_if_overdue();
#define WATCHED(...) overdue_models.load(std::memory_order_relaxed) ? leave_if_overdue() : void(), (__VA_ARGS__)

struct Watch : VerilatedContext {
  // As in watched.rs.
  enum Halt : uint8_t { RUNNING, FINISHED, STOPPED, BROKEN, HUNG };
  uint64_t nanoseconds = 0;
  uint32_t patience_ms = 0;
  uint8_t assertions = 0, halt = RUNNING, has_printed = 0;

  std::string printed, dumped, handed_over;
  struct Recorder;
  Recorder* recorder = nullptr;
  uint64_t steps_per_nanosecond = 1;
  jmp_buf escape;
  bool escaped = false;
  // Odd while the design's code runs.
  std::atomic<uint64_t> calls{0};
  std::atomic<bool> overdue{false};

  Watch();
  virtual ~Watch() = default;
  virtual void evaluate() = 0;
  virtual void finish() = 0;
  virtual void trace(VerilatedVcdC* wave) = 0;
  uint64_t now() const { return nanoseconds * steps_per_nanosecond; }
  void start(void** pins);
  void guard(void (Watch::*action)());
  // Whether the model may be deleted.
  bool stop();
};
