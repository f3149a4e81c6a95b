/* Between the firmware and the simulated board. */
#include "bbcredit_core.h"

#ifdef __cplusplus
extern "C" {
#endif

int firmware(const struct bbcredit_core *core);

int interrupt_is_high(void);
/* Offers 16 frames on the core's stream, and lets some time pass. */
void send_frames(void);
void stop_far_end(void);

#ifdef __cplusplus
}
#endif
