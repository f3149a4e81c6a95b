// Keeps a design from ending or holding up the program. This comes before all of Verilator's code.
#include <atomic>
#include <csetjmp>
#include <cstdarg>
#include <cstdio>
#include <string_view>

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

// These stand for Verilator's own draws, with the number that unknowns.rs gives each.
QData unknown_bits(size_t unknown);
template <class... More> IData unknown_I(size_t unknown, int bits, More...) { return unknown_bits(unknown) & VL_MASK_I(bits); }
template <class... More> QData unknown_Q(size_t unknown, int bits, More...) { return unknown_bits(unknown) & VL_MASK_Q(bits); }
template <class... More> WDataOutP unknown_W(size_t unknown, int bits, WDataOutP words, More...) {
  for (int word = 0; 32 * word < bits; word++) words[word] = unknown_I(unknown, std::min(32, bits - 32 * word));
  return words;
}

struct Watch : VerilatedContext {
  // As in watched.rs.
  enum Halt : uint8_t { RUNNING, FINISHED, STOPPED, BROKEN, HUNG };
  enum Assertions : uint8_t { UNTIL_RESET, OFF, ON };
  uint64_t nanoseconds = 0;
  uint32_t patience_ms = 0;
  uint8_t assertions = UNTIL_RESET, halt = RUNNING, has_printed = 0;

  struct Draw {
    uint64_t seed = 0;
    // For each unknown, one more than the words drawn for it, or zero if it is not random.
    std::vector<uint64_t> turns;
  } draw;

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
  virtual std::string_view counts() { return ""; }
  uint64_t now() const { return nanoseconds * steps_per_nanosecond; }
  void start(void** pins);
  void guard(void (Watch::*action)());
  // Whether the model may be deleted.
  bool stop();
};
