/* The driver of a 64-bit core for 16GFC, over an array in place of the registers. */
#include <assert.h>
#include <string.h>

#include "bbcredit_core.h"

static uint32_t registers[512];
static unsigned writes;

static uint32_t read_register(void *context, uint32_t address)
{
    return ((uint32_t *)context)[address / 4];
}

static void write_register(void *context, uint32_t address, uint32_t value)
{
    ((uint32_t *)context)[address / 4] = value;
    writes++;
}

static const struct bbcredit_core core = {read_register, write_register, registers};

#define REFUSES(change) \
    (bbcredit_core_default_settings(&settings), (change), \
        assert(bbcredit_core_set_up(&core, &settings) == BBCREDIT_CORE_BAD_SETTING && writes == 0))

int main(void)
{
    struct bbcredit_core_settings settings;
    struct bbcredit_core_counters counters;
    int byte;

    bbcredit_core_default_settings(&settings);
    for (byte = 0xFF; byte >= 0; byte -= 0xFF) {
        memset(registers, byte, sizeof registers);
        assert(bbcredit_core_set_up(&core, &settings) == BBCREDIT_CORE_NOT_FOUND);
        assert(bbcredit_core_wait_for_link(&core, 1) == BBCREDIT_CORE_NOT_FOUND);
        assert(bbcredit_core_snapshot(&core, &counters) == BBCREDIT_CORE_NOT_FOUND);
        assert(bbcredit_core_serve_interrupts(&core) == 0 && writes == 0);
    }

    registers[BBCREDIT_PORT_IDENTITY] = 0x4242434E;
    registers[BBCREDIT_PORT_VERSION] = 1;
    registers[BBCREDIT_PORT_BUFFERS] = 40;
    REFUSES(settings.speed = 3);
    REFUSES(settings.rx_credits = 41);
    REFUSES(settings.bb_sc_n = 16);
    REFUSES(settings.login_mode = 5);
    REFUSES(settings.interrupts = 16);
    REFUSES((settings.login_mode = BBCREDIT_LOGIN_MODE_NONE, settings.tx_credits = 0));

    bbcredit_core_default_settings(&settings);
    assert(bbcredit_core_set_up(&core, &settings) == BBCREDIT_CORE_OK);
    assert(registers[BBCREDIT_PORT_TICK_PERIOD] == 17000 && registers[BBCREDIT_PORT_RX_CREDITS] == 40);
    settings.speed = 8;
    assert(bbcredit_core_set_up(&core, &settings) == BBCREDIT_CORE_OK);
    assert(registers[BBCREDIT_PORT_TICK_PERIOD] == 8500 && registers[BBCREDIT_PORT_FILL_ARBFF] == 1);

    registers[BBCREDIT_COUNTER_BYTES_IN] = 5;
    registers[BBCREDIT_COUNTER_BYTES_IN + 1] = 3;
    assert(bbcredit_core_snapshot(&core, &counters) == BBCREDIT_CORE_OK && counters.bytes_in == 0x300000005u);
    registers[BBCREDIT_PORT_COUNTERS_BUSY] = 1;
    assert(bbcredit_core_snapshot(&core, &counters) == BBCREDIT_CORE_TIMED_OUT);

    /* An event that is masked stays for whoever polls it. */
    registers[BBCREDIT_CORE_INTERRUPT_STATUS] = BBCREDIT_INTERRUPT_OVERRUN | BBCREDIT_INTERRUPT_CREDIT_LOSS;
    registers[BBCREDIT_CORE_INTERRUPT_MASK] = BBCREDIT_INTERRUPT_OVERRUN;
    assert(bbcredit_core_serve_interrupts(&core) == BBCREDIT_INTERRUPT_OVERRUN);
    assert(registers[BBCREDIT_CORE_INTERRUPT_CLEAR] == BBCREDIT_INTERRUPT_OVERRUN);
    return 0;
}
