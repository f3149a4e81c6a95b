#include <csignal>
#include <map>
#include <thread>
#include <unistd.h>

namespace {
const size_t MOST_PRINTED_BYTES = 1 << 16;
const uint32_t TICK_MS = 50, GRACE_MS = 3000;
// A thousand cycles, at up to four evaluations each.
const uint64_t CALLS_IN_PATIENCE = 8000;

Watch& current() { return *static_cast<Watch*>(Verilated::threadContextp()); }

// For the next model that this thread makes.
thread_local Watch::Draw next_draw;

void halt_with(Watch::Halt cause, const char* file, int line, const char* message) {
  Watch& it = current();
  if (it.halt) return;
  // Where a simulator with four states has X, a test such as `if (count > MOST) $fatal` does nothing.
  if (cause != Watch::BROKEN && it.assertions == Watch::UNTIL_RESET && !it.draw.turns.empty()) return it.printed.clear();
  it.halt = cause;
  watch_printf("%s:%d: %s\n", file ? file : "", line, message);
}

[[noreturn]] void escape() {
  current().escaped = true;
  _longjmp(current().escape, 1);
}

struct Watchdog {
  struct Seen { uint64_t calls = 0, waited_ms = 0; pthread_t thread = pthread_self(); };
  std::mutex lock;
  std::map<Watch*, Seen> models;

  // It counts ticks and reads no clock, so a suspended program has not hung.
  void tick() {
    std::lock_guard<std::mutex> held(lock);
    for (auto& [model, seen] : models) {
      const uint64_t calls = model->calls;
      if (calls - seen.calls > CALLS_IN_PATIENCE) seen = {calls, 0, seen.thread};
      else if (calls % 2) seen.waited_ms += TICK_MS;
      const bool too_long = seen.waited_ms > (model->halt ? TICK_MS : model->patience_ms);
      if (too_long && !model->overdue.exchange(true)) overdue_models++;
      if (seen.waited_ms > uint64_t{model->patience_ms} + GRACE_MS) {
        fputs("error: the design hung in a call that never returned, such as $system or a DPI function\n", stderr);
        pthread_kill(seen.thread, SIGABRT);
      }
    }
  }
};

Watchdog& watchdog() {
  static Watchdog* const it = [] {
    Watchdog* made = new Watchdog;
    std::thread([made] {
      for (;; made->tick()) usleep(1000 * TICK_MS);
    }).detach();
    atexit([] {
      std::lock_guard<std::mutex> held(watchdog().lock);
      if (!watchdog().models.count(&current()) || current().calls % 2 == 0) return;
      fputs("error: the design ended the simulation: a function of its own called exit\n", stderr);
      abort();
    });
    return made;
  }();
  return *it;
}
}  // namespace

std::atomic<int> overdue_models{0};

void leave_if_overdue() {
  if (!current().overdue) return;
  if (!current().halt) current().halt = Watch::HUNG;
  escape();
}

QData unknown_bits(size_t unknown) {
  Watch::Draw& draw = current().draw;
  if (unknown >= draw.turns.size() || !draw.turns[unknown]) return 0;
  if (draw.seed % 4 == 1) return ~QData{0};
  QData bits = draw.seed;
  for (const uint64_t part : {uint64_t{unknown}, draw.turns[unknown]++, uint64_t{0}}) {
    bits = (bits + part + 0x9E3779B97F4A7C15) * 0xBF58476D1CE4E5B9;
    bits ^= bits >> 29;
  }
  return bits;
}

extern "C" __attribute__((visibility("default"))) void watch_draw(uint64_t seed, const bool* is_random, size_t count) {
  next_draw = {seed, {is_random, is_random + count}};
}

int watch_vprintf(const char* format, va_list arguments) {
  char text[2048];
  const int length = vsnprintf(text, sizeof text, format, arguments);
  Watch& it = current();
  if (it.printed.size() > MOST_PRINTED_BYTES) it.printed.erase(0, MOST_PRINTED_BYTES / 2);
  it.printed += text;
  if (length >= int(sizeof text)) it.printed += '\n';
  it.has_printed |= !it.printed.empty() && it.printed.back() == '\n';
  return length;
}

int watch_printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int length = watch_vprintf(format, arguments);
  va_end(arguments);
  return length;
}

void vl_finish(const char* file, int line, const char*) { halt_with(Watch::FINISHED, file, line, "Verilog $finish"); }
void vl_stop(const char* file, int line, const char*) { halt_with(Watch::STOPPED, file, line, "Verilog $stop"); }
void vl_fatal(const char* file, int line, const char*, const char* message) {
  halt_with(Watch::BROKEN, file, line, message);
  if (current().calls % 2) escape();
  fprintf(stderr, "error: %s\n", message);
  abort();
}

struct Watch::Recorder final : VerilatedVcdFile {
  std::string& text;
  VerilatedVcdC wave{this};
  explicit Recorder(std::string& into) : text(into) {}
  bool open(const std::string&) override { return true; }
  void close() override {}
  ssize_t write(const char* bytes, ssize_t length) override { return text.append(bytes, length), length; }
};

Watch::Watch() : draw(std::move(next_draw)) {
  const char* no_plusargs[] = {"model"};
  threads(1);
  traceEverOn(true);
  commandArgs(1, no_plusargs);
}

void Watch::start(void** pins) {
  for (void* pin : std::initializer_list<void*>{&nanoseconds, &patience_ms, &assertions, &halt, &has_printed}) *pins++ = pin;
  for (int exponent = timeprecision(); exponent < -9; exponent++) steps_per_nanosecond *= 10;
  std::lock_guard<std::mutex> held(watchdog().lock);
  watchdog().models[this];
}

void Watch::guard(void (Watch::*action)()) {
  if (halt) return;
  Verilated::threadContextp(this);
  if (assertOn() != (assertions == ON)) assertOn(assertions == ON);
  calls.store(calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  if (!_setjmp(escape)) (this->*action)();
  calls.store(calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

bool Watch::stop() {
  std::lock_guard<std::mutex> held(watchdog().lock);
  watchdog().models.erase(this);
  overdue_models -= overdue;
  delete recorder;
  // A model that was left in mid-step is in no state to be taken apart.
  return !escaped;
}

// As `Request` in watched.rs. The answer lasts until the next request.
extern "C" __attribute__((visibility("default"))) const char* watch_request(Watch* it, uint32_t request, size_t* length) {
  enum { FINISH, TAKE_PRINTED, DUMP, TAKE_DUMPED, COUNTS };
  if (request == COUNTS) return *length = it->counts().size(), it->counts().data();
  Verilated::threadContextp(it);
  it->handed_over.clear();
  if (request == FINISH) it->guard(&Watch::finish);
  if (request == TAKE_PRINTED) it->handed_over.swap(it->printed), it->has_printed = 0;
  if (request == DUMP && !it->recorder) {
    it->recorder = new Watch::Recorder(it->dumped);
    it->trace(&it->recorder->wave);
    it->recorder->wave.set_time_resolution("1ns");
    it->recorder->wave.open("memory");
  }
  if (request == DUMP) it->recorder->wave.dump(it->nanoseconds);
  if (request == TAKE_DUMPED && it->recorder) it->recorder->wave.flush(), it->handed_over.swap(it->dumped);
  *length = it->handed_over.size();
  return it->handed_over.data();
}
