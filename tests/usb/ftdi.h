/* An FTDI chip as Linux's usbfs shows it, with its UART on a TCP connection to `bbcredit serve`. */
#pragma once
#include <stdbool.h>
#include <umockdev.h>

typedef struct {
    bool is_ft2232h;
    int packet_size;
    const char *serial;
    int server_port;

    /* What the test has asked for. */
    bool held_elsewhere;
    bool leaving;    /* another program has taken the tty, and lets go just after one claim is refused */
    bool split;      /* replies come a few bytes at a time */
    bool padded;     /* replies follow enough delimiters to straddle a 512-byte packet */
    bool silent;     /* the UART's wires are cut */
    bool stalled;    /* no IN transfer completes, not even with a status */
    bool scrambled;  /* every byte to the host is wrong */
    int spoil_every; /* one in this many requests, and of replies, has a byte damaged */

    /* What the host has set up. */
    bool kernel_bound;
    UMockdevIoctlClient *owner;
    int bit_mode, baud_value, baud_index, framing, flow_control, latency_ms;

    int uart;
    GByteArray *arriving, *to_host;
    bool framing_error;
    int requests, replies;
} Chip;

/* Guards every chip: umockdev calls the handlers on its own thread. */
extern GMutex chips_lock;

/* Leaves the chip as badly set up as a loader might, with stale bytes waiting. */
void chip_plug(Chip *chip);
void chip_unplug(Chip *chip);
/* The device and configuration descriptors, in hex. The caller frees them. */
char *chip_descriptors(const Chip *chip);
UMockdevIoctlBase *chip_handler(Chip *chip);
