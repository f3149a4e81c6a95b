// Defines API, laid out as the crate's `Api`, for the class MODEL and its PINS.
namespace {
#ifdef WATCHED
struct Instance final : Watch {
  MODEL model{this};
  void trace(VerilatedVcdC* wave) override { model.trace(wave, 99); }
  void finish() override { model.final(); }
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
struct Instance final : OneThread { MODEL model{this}; };
void settle(void* it) { static_cast<Instance*>(it)->model.eval(); }
#endif

void* create(void** pins) {
  Instance* it = new Instance;
#define PIN(name, bytes) static_assert(sizeof it->model.name == bytes); *pins++ = &it->model.name;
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

void pulse(void* it, unsigned char* clock) {
  *clock = 1;
  settle(it);
  *clock = 0;
  settle(it);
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
#define VARIABLE(name, ...) {#name, offsetof(ROOT, name), sizeof(ROOT::name), __VA_ARGS__},
const Variable variables[] = {VARIABLES {}};
}  // namespace

struct Api {
  void* (*create)(void**);
  void (*destroy)(void*);
  void (*settle)(void*);
  void (*pulse)(void*, unsigned char*);
  void* (*root)(void*);
  const Variable* variables;
  size_t variable_count;
};
extern "C" __attribute__((visibility("default"))) const Api API = {
    create, destroy, settle, pulse, root, variables, sizeof variables / sizeof *variables - 1};
