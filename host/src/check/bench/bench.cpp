// Runs one trial: the design and the reference engine, each with a framer and buffers, on a faulty link.
//
//   bench SEED LATENCY TIMEOUT_MS [WAVE FIRST_CYCLE LAST_CYCLE] < phases > records
//
// It judges nothing. It reads the phases of trial.rs, and writes the word per cycle that judge.rs reads.
#include <csignal>
#include <fcntl.h>
#include <iostream>
#include <sys/time.h>
#include <unistd.h>

Engine* new_Vdesign();

namespace {

enum Word { FRAME, RRDY, BB_SCS, BB_SCR, IDLE };
enum Coincidence { AVOID, ALLOW, SEEK };
enum Exit { HUNG = 90, FINISHED = 91, CRASHED = 92 };
const int WORD_SPACING = 3, FIBRE_CYCLES = 8;

// Percentages.
struct Traffic { int offer, drain, drop, answer; };
struct Phase {
  long cycles;
  int reset, credits, bb_sc_n, coincidence, invent, loss[IDLE];
  Traffic design, peer;
};

std::istream& operator>>(std::istream& in, Traffic& t) { return in >> t.offer >> t.drain >> t.drop >> t.answer; }
std::istream& operator>>(std::istream& in, Phase& p) {
  in >> p.cycles >> p.reset >> p.credits >> p.bb_sc_n >> p.coincidence >> p.invent;
  for (int& loss : p.loss) in >> loss;
  return in >> p.design >> p.peer;
}

// SplitMix64, so that a seed means the same with every C++ library.
uint64_t random_state;
bool chance(int percent) {
  if (percent == 0 || percent == 100) return percent;
  uint64_t z = random_state += 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return int((z ^ z >> 31) % 100) < percent;
}

// An engine, with the framer and buffers round it.
struct End {
  Engine& engine;
  // After a strobe the framer does not trust the engine's answer for this long.
  int latency;
  long held = 0, frames_from = 0, rrdys_from = 0, line_from = 0;

  void receive(const Phase& phase, const Traffic& traffic, Word word) {
    Pins& pins = engine.pins;
    if (phase.reset) held = frames_from = rrdys_from = line_from = 0;
    pins.clock = pins.frame_sent = pins.rrdy_sent = pins.bb_scs_sent = pins.bb_scr_sent = 0;
    pins.reset = phase.reset;
    pins.tx_credits = pins.rx_credits = phase.credits;
    pins.bb_sc_n = phase.bb_sc_n;
    pins.frame_received = word == FRAME;
    pins.rrdy_received = word == RRDY;
    pins.bb_scs_received = word == BB_SCS;
    pins.bb_scr_received = word == BB_SCR;
    held -= pins.buffer_freed = held > 0 && ((phase.coincidence == SEEK && word == BB_SCS) || chance(traffic.drain));
    held -= pins.frame_dropped = held > 0 && chance(traffic.drop);
    held += pins.frame_received;
  }

  Word send(const Phase& phase, const Traffic& traffic, long cycle) {
    Pins& pins = engine.pins;
    if (phase.reset || cycle < line_from) return IDLE;
    auto goes = [&](bool counter_moves, int percent) {
      return counter_moves && phase.coincidence != ALLOW ? phase.coincidence == SEEK && percent : chance(percent);
    };
    bool earns = pins.buffer_freed || pins.frame_dropped || pins.bb_scs_received;
    bool regains = pins.rrdy_received || pins.bb_scr_received;
    bool rrdys = cycle >= rrdys_from, frames = cycle >= frames_from;
    Word word = rrdys && pins.bb_scr_due                                     ? BB_SCR
                : frames && pins.bb_scs_due                                  ? BB_SCS
                : rrdys && pins.rrdy_due && goes(earns, traffic.answer)      ? RRDY
                : frames && pins.frame_allowed && goes(regains, traffic.offer) ? FRAME
                                                                             : IDLE;
    if (word == IDLE) return IDLE;
    line_from = cycle + WORD_SPACING;
    (word == RRDY || word == BB_SCR ? rrdys_from : frames_from) = cycle + latency;
    pins.frame_sent = word == FRAME;
    pins.rrdy_sent = word == RRDY;
    pins.bb_scs_sent = word == BB_SCS;
    pins.bb_scr_sent = word == BB_SCR;
    return word;
  }
};

int record_pipe;
uint32_t records[1024];
volatile size_t record_count;

void flush_records() {
  const char *next = reinterpret_cast<char*>(records), *end = next + record_count * sizeof *records;
  record_count = 0;
  while (next < end) {
    ssize_t written = write(record_pipe, next, end - next);
    if (written <= 0) _exit(0);
    next += written;
  }
}

void leave(int status) {
  flush_records();
  _exit(status);
}

void set_watchdog(long milliseconds) {
  itimerval timer{};
  timer.it_value.tv_sec = milliseconds / 1000;
  timer.it_value.tv_usec = milliseconds % 1000 * 1000;
  setitimer(ITIMER_REAL, &timer, nullptr);
}

uint32_t record(const Pins& offered, const Pins& pins, Word lost, bool invented) {
  uint32_t bits = 0, place = 0;
  for (uint8_t bit : {offered.frame_allowed, offered.rrdy_due, offered.bb_scs_due, offered.bb_scr_due,
                      pins.frame_received, pins.rrdy_received, pins.bb_scs_received, pins.bb_scr_received,
                      pins.buffer_freed, pins.frame_dropped,
                      pins.frame_sent, pins.rrdy_sent, pins.bb_scs_sent, pins.bb_scr_sent})
    bits |= bit << place++;
  return bits | (lost == IDLE ? 0 : 1 << (place + lost)) | invented << (place + IDLE);
}

}  // namespace

int main(int argc, char** argv) {
  random_state = strtoull(argv[1], nullptr, 10);
  const long timeout = atol(argv[3]);
  const bool tracing = argc > 4;
  const long first_traced = tracing ? atol(argv[5]) : 0, last_traced = tracing ? atol(argv[6]) : 0;
  std::vector<Phase> phases;
  for (Phase phase; std::cin >> phase;) phases.push_back(phase);

  // Whatever the design prints must stay out of the records.
  record_pipe = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  signal(SIGALRM, [](int) { leave(HUNG); });
  for (int crash : {SIGABRT, SIGSEGV, SIGBUS, SIGFPE, SIGILL}) signal(crash, [](int) { leave(CRASHED); });
  atexit([] { leave(CRASHED); });
  set_watchdog(timeout);

  VerilatedContext context;
  context.threads(1);
  context.traceEverOn(tracing);
  context.commandArgs(1, argv);
  End peer{*new_Vreference(), 1}, design{*new_Vdesign(), atoi(argv[2])};
  VerilatedVcdC wave;
  if (tracing) {
    design.engine.trace(&wave);
    wave.open(argv[4]);
    if (!wave.isOpen()) _exit(CRASHED);
  }

  Word to_design[FIBRE_CYCLES], to_peer[FIBRE_CYCLES];
  long cycle = 0;
  auto settle_design = [&](int time) {
    context.time(10 * cycle + time);
    design.engine.eval();
    if (!tracing || cycle < first_traced) return;
    wave.dump(context.time());
    wave.flush();  // The design may never return from the next step.
  };

  for (const Phase& phase : phases) {
    for (long step = 0; step < phase.cycles; step++, cycle++) {
      if (phase.reset) for (int at = 0; at < FIBRE_CYCLES; at++) to_design[at] = to_peer[at] = IDLE;
      Word &inbound = to_design[cycle % FIBRE_CYCLES], &outbound = to_peer[cycle % FIBRE_CYCLES];
      auto is_lost = [&](Word word) { return word != IDLE && chance(phase.loss[word]); };
      Word lost = is_lost(inbound) ? std::exchange(inbound, IDLE) : IDLE;
      bool invented = step == 0 && phase.invent != IDLE;
      design.receive(phase, phase.design, invented ? Word(phase.invent) : inbound);
      peer.receive(phase, phase.peer, is_lost(outbound) ? IDLE : outbound);

      // The design's outputs may depend on this cycle's arrivals. The reference's are registers.
      settle_design(0);
      const Pins offered = design.engine.pins;
      outbound = design.send(phase, phase.design, cycle);
      if (outbound != IDLE) settle_design(1);
      inbound = peer.send(phase, phase.peer, cycle);
      peer.engine.eval();
      design.engine.pins.clock = peer.engine.pins.clock = 1;
      settle_design(5);
      peer.engine.eval();
      if (context.gotFinish()) leave(FINISHED);

      records[record_count] = record(offered, design.engine.pins, lost, invented);
      record_count = record_count + 1;
      if (record_count == std::size(records)) {
        set_watchdog(0);
        flush_records();
        set_watchdog(timeout);
      }
      if (tracing && cycle == last_traced) leave(0);
    }
  }
  leave(0);
}
