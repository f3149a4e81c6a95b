/* What a processor beside the core would run. It brings the link up, and reports what happens on it. */
#include <stdio.h>

#include "bbcredit_core.h"
#include "firmware.h"

#define EXPECT(condition) \
    do { \
        if (!(condition)) { \
            printf("line %d: not so: %s\n", __LINE__, #condition); \
            return 1; \
        } \
    } while (0)

int firmware(const struct bbcredit_core *core)
{
    struct bbcredit_core_settings settings;
    struct bbcredit_core_counters counters;

    bbcredit_core_default_settings(&settings);
    settings.speed = 4;
    settings.login_mode = BBCREDIT_LOGIN_MODE_N;
    settings.bb_sc_n = 2;
    settings.port_name = 0x3000000000000A01u;
    settings.node_name = 0x3100000000000A01u;
    settings.interrupts = BBCREDIT_INTERRUPT_LINK_CHANGE | BBCREDIT_INTERRUPT_WAITED_LONG;
    EXPECT(bbcredit_core_set_up(core, &settings) == BBCREDIT_CORE_OK);

    /* A link sends OLS for its first 5 ms. A simulation need not wait for that. */
    EXPECT(bbcredit_core_wait_for_link(core, 50) == BBCREDIT_CORE_TIMED_OUT);
    bbcredit_core_write(core, BBCREDIT_PORT_OLS_TIME, 4);
    EXPECT(bbcredit_core_wait_for_link(core, 1000) == BBCREDIT_CORE_OK);
    EXPECT(bbcredit_core_clear_counters(core) == BBCREDIT_CORE_OK);
    EXPECT(interrupt_is_high() && bbcredit_core_serve_interrupts(core) == BBCREDIT_INTERRUPT_LINK_CHANGE);
    EXPECT(bbcredit_core_serve_interrupts(core) == 0 && !interrupt_is_high());
    printf("up, with %u credits and a tick of %u\n", (unsigned)bbcredit_core_read(core, BBCREDIT_PORT_AGREED_TX_CREDITS),
        (unsigned)bbcredit_core_read(core, BBCREDIT_PORT_TICK_PERIOD));

    /* The far end loses two R_RDYs, and BB_SC brings their credit back. */
    send_frames();
    EXPECT(bbcredit_core_snapshot(core, &counters) == BBCREDIT_CORE_OK);
    printf("sent %u, received %u, credits restored %u, credit %u\n", (unsigned)counters.frames_out,
        (unsigned)counters.frames_in, (unsigned)counters.bb_scr_credits_restored, (unsigned)counters.tx_credit_remaining);

    /* Then it stops reading. */
    bbcredit_core_write(core, BBCREDIT_CORE_LONG_WAIT, 2);
    stop_far_end();
    send_frames();
    EXPECT(interrupt_is_high() && bbcredit_core_serve_interrupts(core) == BBCREDIT_INTERRUPT_WAITED_LONG);
    printf("a frame has waited long\n");
    return 0;
}
