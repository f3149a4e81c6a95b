// Two Verilated nodes with nothing between them but a ring of words: the simulator's upper bound.
// Usage: bare_loop DELAY WARM_UP CYCLES START_ADDRESS. Prints the seconds that CYCLES took.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "Vnode.h"

struct OneThread : VerilatedContext {
  OneThread() { threads(1); }
};

struct End {
  OneThread context;
  Vnode node{&context};
  std::vector<uint64_t> inbound = std::vector<uint64_t>(1 << 16);
};

static const uint64_t BATCH = 512;
static uint64_t now;

static void run(End* ends, uint64_t delay, uint64_t cycles) {
  for (uint64_t stop = now + cycles; now < stop; now += BATCH) {
    for (int at = 0; at < 2; at++) {
      Vnode& node = ends[at].node;
      for (uint64_t cycle = now; cycle < now + BATCH; cycle++) {
        uint64_t word = ends[at].inbound[cycle & 0xFFFF];
        node.line_rx_data = word;
        node.line_rx_control = word >> 32;
        node.clock = 1;
        node.eval();
        node.clock = 0;
        node.eval();
        node.bus_write = 0;
        ends[1 - at].inbound[(cycle + delay) & 0xFFFF] = node.line_tx_data | uint64_t{node.line_tx_control} << 32;
      }
    }
  }
}

int main(int, char** argv) {
  uint64_t delay = atoll(argv[1]);
  End* ends = new End[2];
  for (int reset : {1, 0}) {
    for (int at = 0; at < 2; at++) {
      ends[at].node.reset = reset;
      ends[at].node.line_rx_sync = ends[at].node.line_rx_signal = 1;
    }
    run(ends, delay, reset ? BATCH : atoll(argv[2]));
  }
  ends[0].node.bus_address = atoi(argv[4]);
  ends[0].node.bus_write = 1;
  auto start = std::chrono::steady_clock::now();
  run(ends, delay, atoll(argv[3]));
  printf("%f\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  // Without traffic the figure would mean nothing.
  return ends[1].node.status_buffers_used == 0;
}
