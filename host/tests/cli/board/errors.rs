use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use bbcredit::transport;
use bbcredit_hdl::bridge::packet::READ;
use bbcredit_hdl::registers::board;

use super::Served;
use crate::support::{Run, bbcredit};

/// Runs `show` against a server that treats its first client so.
fn show_against(serve: impl FnOnce(TcpStream) + Send + 'static) -> Run {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || serve(listener.accept().unwrap().0));
    bbcredit(&format!("show --device tcp:{address}")).exits(3)
}

/// A bridge in front of these registers, which leaves when one of them is `None`.
fn bridge(mut register: impl FnMut(u16) -> Option<u32>, client: TcpStream) -> Option<()> {
    let (mut request, mut escaped) = (Vec::new(), false);
    for byte in std::io::BufReader::new(&client).bytes().map_while(Result::ok) {
        match (std::mem::take(&mut escaped), byte) {
            (true, _) => request.push(if byte == 0xDC { 0xC0 } else { 0xDB }),
            (_, 0xDB) => escaped = true,
            (_, 0xC0) if !request.is_empty() => {
                let (first, mut reply) =
                    (u16::from_le_bytes([request[3], request[4]]), vec![0x80 | request[0], request[1], request[2]]);
                for address in first..first + u16::from(request[5]) * u16::from(request[0] == READ) {
                    reply.extend(register(address)?.to_le_bytes());
                }
                reply.extend(crc32fast::hash(&reply).to_le_bytes());
                let escape = |byte| match byte {
                    0xC0 => vec![0xDB, 0xDC],
                    0xDB => vec![0xDB, 0xDD],
                    _ => vec![byte],
                };
                (&client).write_all(&reply.into_iter().flat_map(escape).chain([0xC0]).collect::<Vec<_>>()).ok()?;
                request.clear();
            }
            (_, 0xC0) => {}
            _ => request.push(byte),
        }
    }
    Some(())
}

const IDENTITY: [u32; 5] = [board::IDENTITY_VALUE, board::VERSION_VALUE, 2, 1, 53_125_000];

#[test]
fn other_gateware_is_named_with_its_cure() {
    show_against(|client| _ = bridge(|_| Some(0x1234), client))
        .complains("0x00001234")
        .complains("help: load a bitstream");
}

#[test]
fn a_connection_that_ends_in_the_middle_is_a_disconnection() {
    show_against(|client| _ = bridge(|address| IDENTITY.get(usize::from(address)).copied(), client))
        .complains("was disconnected");
}

#[test]
fn a_dead_word_clock_does_not_hide_the_boards_diagnostics() {
    let mut timeouts = 0;
    let register = move |address: u16| match address {
        0x100.. => {
            timeouts += 1;
            Some(board::NO_ANSWER)
        }
        _ if address == board::BUS_TIMEOUTS.offset => Some(timeouts),
        _ => Some(IDENTITY.get(usize::from(address)).copied().unwrap_or(0)),
    };
    let run = show_against(move |client| _ = bridge(register, client)).complains("word clock is not running");
    run.complains("not locked").complains("no-reference").complains("help: try `bbcredit set --restart`");
}

#[test]
fn a_server_that_has_gone_is_named_with_its_cure() {
    let device = Served::start().device.clone();
    bbcredit(&format!("show --device {device}")).exits(3).complains("cannot connect").complains("bbcredit serve");
}

#[test]
fn a_board_that_another_program_keeps_is_busy_and_its_port_is_taken() {
    let board = Served::start();
    let _holder = transport::open(&board.device.parse().unwrap()).unwrap();
    board.run("clear").exits(3).complains("in use by another program");
    bbcredit(&format!("serve --listen {}", &board.device["tcp:".len()..])).exits(3).complains("cannot listen");
}

#[test]
fn bad_arguments_are_refused_before_any_device_is_opened() {
    for (line, complaint) in [
        ("show --device com3", "tcp:HOST:PORT"),
        ("show --port 1", "named a to z"),
        ("inject rrdy-lost", "rrdy-lost@"),
        ("set --distance 10", "10km"),
        ("trace --trigger sent:foo", "BB_SCr"),
        ("watch --interval 0s", "10ms or more"),
        ("watch --log soak.txt", ".csv or .jsonl"),
        ("watch --plot soak.png", "end in .svg"),
        ("watch --plot no/such/folder.svg", "cannot write"),
        ("serve --listen 7878", "127.0.0.1:7878"),
        ("serve --far-end switch", "--board versa"),
        ("set --destination 1234567", "six hexadecimal"),
    ] {
        bbcredit(line).exits(2).complains(complaint);
    }
}

#[test]
fn a_word_clock_at_the_wrong_rate_is_an_error() {
    use bbcredit_hdl::registers::node;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let register = |address: u16| match address {
        0x1000 => Some(node::IDENTITY_VALUE),
        0x1001 => Some(node::VERSION_VALUE),
        _ if address == board::TX_CLOCK_KHZ.offset => Some(42_500),
        _ => Some(IDENTITY.get(usize::from(address)).copied().unwrap_or(0)),
    };
    std::thread::spawn(move || listener.incoming().for_each(|client| _ = bridge(register, client.unwrap())));
    for command in ["show", "watch --count 1"] {
        bbcredit(&format!("{command} --device tcp:{address}")).exits(1).complains("42.5 MHz, where 53.125 MHz is due");
    }
}

#[test]
fn a_test_pattern_is_refused_where_scrambling_would_hide_it() {
    use bbcredit_hdl::registers::{lab, node};
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let register = |address: u16| match address {
        0x1000 => Some(node::IDENTITY_VALUE),
        0x1001 => Some(node::VERSION_VALUE),
        _ if address == 0x1000 + node::TICK_PERIOD.offset => Some(node::TICK_PERIOD.default),
        _ if [lab::SCRAMBLING.offset, lab::CUE_DEPTH.offset].contains(&address) => Some(1),
        _ => Some(IDENTITY.get(usize::from(address)).copied().unwrap_or(0)),
    };
    std::thread::spawn(move || listener.incoming().for_each(|client| _ = bridge(register, client.unwrap())));
    for command in ["set --pattern cjtpat", "qualify --pattern crpat"] {
        bbcredit(&format!("{command} --device tcp:{address}")).exits(2).complains("scrambles");
    }
}
