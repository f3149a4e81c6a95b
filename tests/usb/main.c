/* A USB bus of emulated FTDI chips, for programs run under umockdev-wrapper.
 *
 * usage: umockdev-wrapper ftdi-bus SERVER_PORT [ft2232h|ft231x PACKET_SIZE SERIAL]...
 *
 * It prints the value for UMOCKDEV_DIR. Each line of input is a word and a number, changes the
 * first chip, and is answered with "ok". It ends when its input does. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ftdi.h"

enum { MAX_CHIPS = 4 };

static UMockdevTestbed *testbed;
static Chip chips[MAX_CHIPS];
static UMockdevIoctlBase *handlers[MAX_CHIPS];
static int last_address = 1;

static void plug(int at) {
    g_autoptr(GError) error = NULL;
    int address = ++last_address;
    g_autofree char *descriptors = chip_descriptors(&chips[at]);
    g_autofree char *node = g_strdup_printf("/dev/bus/usb/001/%03d", address);
    g_autofree char *device = g_strdup_printf(
        "P: /devices/1-%d\nN: %s=00\nE: SUBSYSTEM=usb\nE: DEVTYPE=usb_device\nE: BUSNUM=001\nE: DEVNUM=%03d\n"
        "E: DEVNAME=%s\nA: busnum=1\\n\nA: devnum=%d\\n\nA: speed=%d\\n\nA: bConfigurationValue=1\\n\nH: descriptors=%s\n",
        at + 1, node + strlen("/dev/"), address, node, address, chips[at].packet_size == 512 ? 480 : 12, descriptors);
    g_mutex_lock(&chips_lock);
    chip_plug(&chips[at]);
    g_mutex_unlock(&chips_lock);
    handlers[at] = chip_handler(&chips[at]);
    if (!umockdev_testbed_attach_ioctl(testbed, node, handlers[at], &error) ||
        !umockdev_testbed_add_from_string(testbed, device, &error))
        g_error("%s", error->message);
}

static void unplug(void) {
    umockdev_testbed_remove_device(testbed, "/sys/devices/1-1");
    g_mutex_lock(&chips_lock);
    g_object_set_data(G_OBJECT(handlers[0]), "unplugged", handlers[0]);
    chip_unplug(&chips[0]);
    g_mutex_unlock(&chips_lock);
}

static void change(Chip *chip, const char *word, int number) {
    g_mutex_lock(&chips_lock);
    if (!strcmp(word, "held")) chip->held_elsewhere = number;
    else if (!strcmp(word, "leaving")) chip->leaving = true, chip->kernel_bound = false;
    else if (!strcmp(word, "split")) chip->split = number;
    else if (!strcmp(word, "padded")) chip->padded = number;
    else if (!strcmp(word, "silent")) chip->silent = number;
    else if (!strcmp(word, "stalled")) chip->stalled = number;
    else if (!strcmp(word, "scrambled")) chip->scrambled = number;
    else if (!strcmp(word, "spoil")) chip->spoil_every = number;
    else g_error("unknown word %s", word);
    g_mutex_unlock(&chips_lock);
}

int main(int count, char **arguments) {
    if (count % 3 != 2 || count > 2 + 3 * MAX_CHIPS) return 2;
    setlinebuf(stdout);
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    g_random_set_seed(1);
    testbed = umockdev_testbed_new();
    for (int at = 0; 2 + 3 * at < count; at++) {
        char **chip = arguments + 2 + 3 * at;
        chips[at] = (Chip){.is_ft2232h = !strcmp(chip[0], "ft2232h"), .packet_size = atoi(chip[1]), .serial = chip[2],
                           .server_port = atoi(arguments[1])};
        plug(at);
    }
    puts(umockdev_testbed_get_root_dir(testbed));

    char word[32];
    for (int number; scanf("%31s %d", word, &number) == 2; puts("ok")) {
        if (strcmp(word, "plugged")) change(&chips[0], word, number);
        else if (number) plug(0);
        else unplug();
    }
    g_object_unref(testbed);
}
