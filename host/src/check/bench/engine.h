// A credit engine, as the bench sees it.
#include "verilated_vcd_c.h"

struct Pins {
  uint16_t tx_credits, rx_credits;
  uint8_t clock, reset, bb_sc_n;
  uint8_t frame_allowed, rrdy_due, bb_scs_due, bb_scr_due;
  uint8_t frame_sent, rrdy_sent, bb_scs_sent, bb_scr_sent;
  uint8_t frame_received, rrdy_received, bb_scs_received, bb_scr_received;
  uint8_t buffer_freed, frame_dropped;
};

struct Engine {
  Pins pins{};
  virtual void eval() = 0;
  virtual void trace(VerilatedVcdC* wave) = 0;
};

template <class Model> struct ModelEngine final : Engine {
  Model model;
  void eval() override;
  void trace(VerilatedVcdC* wave) override { model.trace(wave, 99); }
};
