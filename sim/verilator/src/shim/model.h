// Defines API, laid out as the crate's `Api`, for the class MODEL and its PINS.
#undef if
namespace {
#ifdef WATCHED
struct Instance final : Watch {
  MODEL model{this};
  void trace(VerilatedVcdC* wave) override { model.trace(wave, 99); }
  void finish() override { model.final(); }
#if COUNTED
  std::string_view counts() override {
    return {reinterpret_cast<const char*>(model.rootp->vlSymsp->__Vcoverage), sizeof model.rootp->vlSymsp->__Vcoverage};
  }
#endif
  void evaluate() override {
#if TIMED
    while (!halt && model.eventsPending() && model.nextTimeSlot() < now()) {
      time(model.nextTimeSlot());
      model.eval();
    }
#endif
    time(now());
    model.eval();
  }
};
void settle(void* it) { static_cast<Instance*>(it)->guard(&Watch::evaluate); }
#else
struct OneThread : VerilatedContext { OneThread() { threads(1); } };
#ifdef CLOCKS
// Verilator's scheduler would cost as much as the cycle, so the design's exported tasks are called instead.
struct Instance final : OneThread {
  using Task = void (*)(void*);
  MODEL model{this};
  const VerilatedScope* scope = scopeFind("TOP." TOP_NAME);
  void* state = scope->symsp();
  Task task(const char* name) { return Task(VerilatedScope::exportFind(scope, Verilated::exportFuncNum(name))); }
  Task settle = task(TOP_NAME "_settle"), rouse = task(TOP_NAME "_rouse");
#define CLOCK(pin) Task on_##pin = task(TOP_NAME "_on_" #pin); const void* pin##_address = &model.pin;
  CLOCKS
#undef CLOCK
  Instance() { model.eval(); }
};
void settle(void* it) { static_cast<Instance*>(it)->settle(static_cast<Instance*>(it)->state); }
void rouse(void* it) { static_cast<Instance*>(it)->rouse(static_cast<Instance*>(it)->state); }
void pulse(void* instance, unsigned char* clock) {
  Instance& it = *static_cast<Instance*>(instance);
#define CLOCK(pin) if (clock == it.pin##_address) return it.on_##pin(it.state);
  CLOCKS
  it.settle(it.state);
}
#else
struct Instance final : OneThread { MODEL model{this}; };
void settle(void* it) { static_cast<Instance*>(it)->model.eval(); }
#endif
#endif

#ifndef CLOCKS
void rouse(void*) {}
void pulse(void* it, unsigned char* clock) {
  *clock = 1;
  settle(it);
  *clock = 0;
  settle(it);
}
#endif

void* create(void** pins) {
  Instance* it = new Instance;
#define PIN(name, bytes, ...) static_assert(sizeof it->model.name == bytes); *pins++ = &it->model.name;
  PINS
#ifdef WATCHED
  it->start(pins);
#else
  settle(it);
#endif
  return it;
}

void destroy(void* it) {
  Verilated::threadContextp(static_cast<Instance*>(it));
#ifdef WATCHED
  if (!static_cast<Instance*>(it)->stop()) return;
#endif
  delete static_cast<Instance*>(it);
}

void* root(void* it) { return static_cast<Instance*>(it)->model.rootp; }

struct Variable {
  const char* name;
  size_t offset, bytes, element_bytes;
  uint32_t width;
  bool is_pin;
};
#ifndef VARIABLES
#define VARIABLES
#endif
#define VARIABLE(path, name, ...) {path, offsetof(ROOT, name), sizeof(ROOT::name), __VA_ARGS__},
const Variable variables[] = {VARIABLES {}};

struct Pin {
  const char* name;
  size_t width;
  bool is_input;
};
#undef PIN
#define PIN(name, bytes, ...) {#name, __VA_ARGS__},
const Pin pins[] = {PINS};
}  // namespace

struct Api {
  void* (*create)(void**);
  void (*destroy)(void*);
  void (*settle)(void*);
  void (*pulse)(void*, unsigned char*);
  void (*rouse)(void*);
  void* (*root)(void*);
  const Variable* variables;
  size_t variable_count;
  const Pin* pins;
  size_t pin_count;
  const char* manifest;
};
extern "C" __attribute__((visibility("default"))) const Api API = {
    create, destroy, settle, pulse, rouse, root, variables, std::size(variables) - 1, pins, std::size(pins), MANIFEST};
