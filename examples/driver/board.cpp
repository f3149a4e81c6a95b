// Runs firmware.c against the Verilated core. run.sh has the commands.
#include "Vboard.h"
#include "firmware.h"
#include "verilated_vcd_c.h"

static Vboard *board;
static VerilatedVcdC *dump;

static void cycle()
{
    for (int level : {0, 1}) {
        board->clock = level;
        board->eval();
        dump->dump(board->contextp()->time());
        board->contextp()->timeInc(4706);  // 4GFC
    }
}

// Until the edge at which `signal` is high.
static void until(const CData &signal)
{
    while (!signal)
        cycle();
    cycle();
}

static uint32_t read_register(void *, uint32_t address)
{
    board->s_axil_araddr = address;
    board->s_axil_arvalid = 1;
    until(board->s_axil_arready);
    board->s_axil_arvalid = 0;
    until(board->s_axil_rvalid);
    return board->s_axil_rresp ? UINT32_MAX : board->s_axil_rdata;
}

static void write_register(void *, uint32_t address, uint32_t value)
{
    board->s_axil_awaddr = address;
    board->s_axil_wdata = value;
    board->writes = 1;
    until(board->s_axil_awready);
    board->writes = 0;
    until(board->s_axil_bvalid);
}

int interrupt_is_high()
{
    return board->interrupt_pin;
}

void send_frames()
{
    board->frames_wanted += 16;
    for (int cycles = 0; cycles < 2000; cycles++)
        cycle();
}

void stop_far_end()
{
    board->stops = 1;
}

int main(int count, char **arguments)
{
    VerilatedContext context;
    context.commandArgs(count, arguments);
    context.traceEverOn(true);
    Vboard model(&context);
    VerilatedVcdC file;
    board = &model;
    dump = &file;
    model.trace(dump, 1);
    file.open("board.vcd");

    for (int cycles = 0; cycles < 40; cycles++) {
        model.reset = cycles < 20;
        cycle();
    }
    const bbcredit_core core = {read_register, write_register, nullptr};
    const int status = firmware(&core);
    file.close();
    return status;
}
