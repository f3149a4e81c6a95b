/* Each thing that a careful host would not do is printed as a line that starts with "violation". */
#include "ftdi.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/usbdevice_fs.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { DELIMITER = 0xC0, SETUP_BYTES = 8, STATUS_BYTES = 2, PADDING_BYTES = 505 };

/* The one URB that a client has submitted and not yet reaped. */
typedef struct {
    UMockdevIoctlData *urb, *buffer;
    bool done;
} Transfer;

GMutex chips_lock;

static int uart_interface(const Chip *chip) { return chip->is_ft2232h ? 1 : 0; }
static int in_endpoint(int interface) { return 0x81 + 2 * interface; }
static int out_endpoint(int interface) { return 0x02 + 2 * interface; }

static void hang_up(Chip *chip) {
    if (chip->uart > 0) close(chip->uart);
    chip->uart = 0;
    g_byte_array_set_size(chip->arriving, 0);
}

void chip_plug(Chip *chip) {
    if (!chip->to_host) chip->to_host = g_byte_array_new(), chip->arriving = g_byte_array_new();
    g_byte_array_append(chip->to_host, (const guint8 *)"stale\xDB", 6);
    chip->kernel_bound = true;
    chip->bit_mode = 0x01FF, chip->baud_value = 0x4138, chip->framing = 0x0207, chip->flow_control = 1;
    chip->latency_ms = 16;
}

void chip_unplug(Chip *chip) {
    chip->owner = NULL;
    hang_up(chip);
}

char *chip_descriptors(const Chip *chip) {
    int interfaces = uart_interface(chip) + 1, size = chip->packet_size;
    GString *hex = g_string_new("12010002000000400304");
    g_string_append(hex, chip->is_ft2232h ? "1060000701020301" : "1560001001020301");
    g_string_append_printf(hex, "0902%02X00%02X01008032", 9 + 23 * interfaces, interfaces);
    for (int i = 0; i < interfaces; i++) {
        g_string_append_printf(hex, "0904%02X0002FFFFFF02", i);
        g_string_append_printf(hex, "0705%02X02%02X%02X00", in_endpoint(i), size & 0xFF, size >> 8);
        g_string_append_printf(hex, "0705%02X02%02X%02X00", out_endpoint(i), size & 0xFF, size >> 8);
    }
    return g_string_free(hex, false);
}

/* 1 Mbaud, 8N1, no flow control. */
static bool is_set_up(const Chip *chip) {
    bool baud = chip->is_ft2232h ? chip->baud_value == 0x000C && chip->baud_index == 0x0202
                                 : chip->baud_value == 0x0003 && chip->baud_index == 0;
    return baud && chip->bit_mode == 0 && chip->framing == 0x0008 && chip->flow_control == 0;
}

static int string_descriptor(const Chip *chip, int index, guint8 *data, int room) {
    const char *text = index == 3 ? chip->serial : "Emulated FTDI";
    guint8 whole[256] = {4, 3, 0x09, 0x04};
    for (int i = 0; index && text[i] && i < 100; i++) whole[2 + 2 * i] = text[i], whole[3 + 2 * i] = 0, whole[0] = 4 + 2 * i;
    memcpy(data, whole, MIN(room, whole[0]));
    return MIN(room, whole[0]);
}

/* The bytes returned, or a negative errno. */
static int control(Chip *chip, UMockdevIoctlClient *client, guint8 *setup) {
    int type = setup[0], request = setup[1];
    int value = setup[2] | setup[3] << 8, index = setup[4] | setup[5] << 8, length = setup[6] | setup[7] << 8;
    if (type == 0x80 && request == 6 && value >> 8 == 3) return string_descriptor(chip, value & 0xFF, setup + SETUP_BYTES, length);

    bool names_port = (index & 0xFF) == uart_interface(chip) + 1 || (request == 0x03 && !chip->is_ft2232h);
    switch (type == 0x40 && names_port && chip->owner == client ? request : -1) {
    case 0x00: if (value == 2) g_byte_array_set_size(chip->to_host, 0); return 0;
    case 0x02: chip->flow_control = index >> 8; return 0;
    case 0x03: chip->baud_value = value, chip->baud_index = index; return 0;
    case 0x04: chip->framing = value; return 0;
    case 0x06: case 0x07: return 0;
    case 0x09: chip->latency_ms = value; return 0;
    case 0x0B: chip->bit_mode = value; return 0;
    default:
        /* This takes in the EEPROM, the modem lines and the other port. */
        printf("violation: control request %02x %02x %04x %04x\n", type, request, value, index);
        return -EPIPE;
    }
}

static int uart_write(Chip *chip, const guint8 *data, int length) {
    if (!is_set_up(chip)) puts("violation: data sent before the UART was set up");
    if (!is_set_up(chip) || chip->silent) return length;
    if (!chip->uart) {
        struct sockaddr_in server = {AF_INET, htons(chip->server_port), {htonl(INADDR_LOOPBACK)}, {0}};
        chip->uart = socket(AF_INET, SOCK_STREAM, 0);
        setsockopt(chip->uart, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        if (connect(chip->uart, (struct sockaddr *)&server, sizeof server)) return hang_up(chip), length;
    }
    /* Like a write that times out half way. */
    if (chip->split) length = MIN(length, 9);
    g_autofree guint8 *bytes = g_memdup2(data, length);
    if (chip->spoil_every && ++chip->requests % (4 * chip->spoil_every) == 0) bytes[length / 2] ^= 0x10;
    if (send(chip->uart, bytes, length, MSG_NOSIGNAL) < 0) hang_up(chip);
    return length;
}

/* Waits one latency period, and passes on a reply once it is whole, so that it fills whole packets. */
static void uart_listen(Chip *chip) {
    GByteArray *reply = chip->arriving;
    struct pollfd uart = {chip->uart ? chip->uart : -1, POLLIN, 0};
    guint8 bytes[1024];
    if (poll(&uart, 1, chip->to_host->len ? 0 : chip->latency_ms) <= 0) return;
    int length = read(chip->uart, bytes, sizeof bytes);
    if (length <= 0) return hang_up(chip);
    g_byte_array_append(reply, bytes, length);
    if (reply->len < 3 || reply->data[reply->len - 1] != DELIMITER) return;

    if (chip->spoil_every && ++chip->replies % chip->spoil_every == 0) {
        reply->data[g_random_int_range(1, reply->len - 1)] ^= 1 << g_random_int_range(0, 8);
        chip->framing_error = true;
    }
    for (guint i = 0; chip->scrambled && i < reply->len; i++) reply->data[i] ^= reply->data[i] == DELIMITER ? 0 : 0x05;
    for (int i = 0; chip->padded && i < PADDING_BYTES; i++) g_byte_array_append(chip->to_host, &(guint8){DELIMITER}, 1);
    g_byte_array_append(chip->to_host, reply->data, reply->len);
    g_byte_array_set_size(reply, 0);
}

/* Packets until a short one, each behind its two status bytes. */
static int uart_read(Chip *chip, guint8 *data, int room) {
    if (room % chip->packet_size) return puts("violation: a read that is not whole packets"), -EOVERFLOW;
    uart_listen(chip);
    int length = 0, payload;
    do {
        int most = chip->split ? g_random_int_range(0, 24) : chip->packet_size - STATUS_BYTES;
        payload = MIN((int)chip->to_host->len, most);
        data[length++] = chip->packet_size == 512 ? 0x32 : 0x31;
        data[length++] = 0x60 | (chip->framing_error ? 0x08 : 0);
        memcpy(data + length, chip->to_host->data, payload);
        if (payload) g_byte_array_remove_range(chip->to_host, 0, payload), chip->framing_error = false;
        length += payload;
    } while (payload == chip->packet_size - STATUS_BYTES && length < room);
    return length;
}

static void finish(Transfer *transfer, int outcome) {
    struct usbdevfs_urb *urb = (void *)transfer->urb->data;
    urb->status = MIN(outcome, 0);
    urb->actual_length = MAX(outcome, 0);
    transfer->done = true;
}

static void free_transfer(gpointer pointer) {
    Transfer *transfer = pointer;
    g_object_unref(transfer->urb);
    g_object_unref(transfer->buffer);
    g_free(transfer);
}

static int submit(Chip *chip, UMockdevIoctlClient *client, UMockdevIoctlData *argument) {
    Transfer *transfer = g_new0(Transfer, 1);
    transfer->urb = umockdev_ioctl_data_resolve(argument, 0, sizeof(struct usbdevfs_urb), NULL);
    struct usbdevfs_urb *urb = (void *)transfer->urb->data;
    transfer->buffer = umockdev_ioctl_data_resolve(transfer->urb, offsetof(struct usbdevfs_urb, buffer), urb->buffer_length, NULL);
    g_object_set_data_full(G_OBJECT(client), "transfer", transfer, free_transfer);

    int interface = uart_interface(chip);
    if (urb->type == USBDEVFS_URB_TYPE_CONTROL) {
        finish(transfer, control(chip, client, transfer->buffer->data));
    } else if (chip->owner == client && urb->endpoint == out_endpoint(interface)) {
        finish(transfer, uart_write(chip, transfer->buffer->data, urb->buffer_length));
    } else if (chip->owner != client || urb->endpoint != in_endpoint(interface)) {
        printf("violation: a transfer on endpoint %02x\n", urb->endpoint);
        finish(transfer, -EPIPE);
    }
    return 0;
}

static int reap(Chip *chip, Transfer *transfer, UMockdevIoctlData *argument, bool gone) {
    if (!transfer) return EAGAIN;
    if (!transfer->done && gone) finish(transfer, -ESHUTDOWN);
    if (!transfer->done && chip->stalled) return g_usleep(2000), EAGAIN;
    if (!transfer->done) finish(transfer, uart_read(chip, transfer->buffer->data, transfer->buffer->data_len));
    g_autoptr(UMockdevIoctlData) slot = umockdev_ioctl_data_resolve(argument, 0, sizeof(gpointer), NULL);
    umockdev_ioctl_data_set_ptr(slot, 0, transfer->urb);
    return 0;
}

static int attach(Chip *chip, bool claimed) {
    if (claimed || chip->kernel_bound) return EBUSY;
    chip->kernel_bound = true;
    return puts("tty returned"), 0;
}

/* Linux unbinds whatever holds the interface at that moment, even another program. */
static int detach(Chip *chip) {
    if (!chip->kernel_bound) return puts("violation: a detach with no kernel driver bound"), ENODATA;
    chip->kernel_bound = false;
    return puts("tty taken"), 0;
}

/* Claiming and releasing, and the kernel's serial driver. Returns an errno. */
static int manage(Chip *chip, UMockdevIoctlClient *client, gulong request, UMockdevIoctlData *argument) {
    g_autoptr(UMockdevIoctlData) data = umockdev_ioctl_data_resolve(argument, 0, _IOC_SIZE(request), NULL);
    bool claimed = chip->owner || chip->held_elsewhere;
    if (request == USBDEVFS_GET_CAPABILITIES) {
        *(guint32 *)data->data = USBDEVFS_CAP_BULK_CONTINUATION | USBDEVFS_CAP_NO_PACKET_SIZE_LIM;
        return 0;
    }
    if (*(int *)data->data != uart_interface(chip)) return puts("violation: the JTAG interface was touched"), EINVAL;
    switch (request) {
    case USBDEVFS_CLAIMINTERFACE:
        if (chip->leaving) return chip->leaving = false, EBUSY;
        if (claimed || chip->kernel_bound) return EBUSY;
        chip->owner = client;
        return puts("claimed"), 0;
    case USBDEVFS_RELEASEINTERFACE:
        chip->owner = NULL;
        return hang_up(chip), 0;
    case USBDEVFS_GETDRIVER:
        strcpy(((struct usbdevfs_getdriver *)data->data)->driver, claimed ? "usbfs" : "ftdi_sio");
        return claimed || chip->kernel_bound ? 0 : ENODATA;
    default:
        return ((struct usbdevfs_ioctl *)data->data)->ioctl_code == (int)USBDEVFS_CONNECT ? attach(chip, claimed) : detach(chip);
    }
}

static gboolean on_ioctl(UMockdevIoctlBase *handler, UMockdevIoctlClient *client, Chip *chip) {
    gulong request = umockdev_ioctl_client_get_request(client);
    UMockdevIoctlData *argument = umockdev_ioctl_client_get_arg(client);
    Transfer *transfer = g_object_get_data(G_OBJECT(client), "transfer");
    g_mutex_lock(&chips_lock);
    /* A handle from before a replug stays dead. */
    bool gone = g_object_get_data(G_OBJECT(handler), "unplugged");
    int error, result = 0;
    switch (request) {
    case USBDEVFS_REAPURBNDELAY: error = reap(chip, transfer, argument, gone); break;
    case USBDEVFS_SUBMITURB: error = gone ? ENODEV : submit(chip, client, argument); break;
    case USBDEVFS_DISCARDURB:
        error = transfer && !transfer->done ? 0 : EINVAL;
        if (!error) finish(transfer, -ENOENT);
        break;
    case USBDEVFS_GET_CAPABILITIES: case USBDEVFS_CLAIMINTERFACE: case USBDEVFS_RELEASEINTERFACE:
    case USBDEVFS_GETDRIVER: case USBDEVFS_IOCTL:
        error = gone ? ENODEV : manage(chip, client, request, argument);
        result = request == USBDEVFS_IOCTL && chip->kernel_bound;
        break;
    default:
        printf("violation: ioctl %lx\n", request);
        error = ENOTTY;
    }
    g_mutex_unlock(&chips_lock);
    if (request == USBDEVFS_REAPURBNDELAY && !error) g_object_set_data(G_OBJECT(client), "transfer", NULL);
    umockdev_ioctl_client_complete(client, error ? -1 : result, error);
    return true;
}

UMockdevIoctlBase *chip_handler(Chip *chip) {
    UMockdevIoctlBase *handler = umockdev_ioctl_base_new();
    g_signal_connect(handler, "handle-ioctl", G_CALLBACK(on_ioctl), chip);
    return handler;
}
