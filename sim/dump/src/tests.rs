use std::io::Cursor;

use super::*;

/// Each cycle's `data` and `flag`, with a `|` before a gap.
fn cycles(text: impl AsRef<[u8]>) -> Result<String, String> {
    let dump = Dump::open(Cursor::new(text.as_ref().to_vec())).map_err(|error| error.to_string())?;
    let probe = |name: &str| {
        let signal = dump.header.signals.iter().position(|signal| signal.name == name)?;
        Some(Probe { signal, low: 0, width: dump.header.signals[signal].width(), inverted: false })
    };
    let (clock, probes, mut seen) = (probe("clock"), [probe("data"), probe("flag")], Vec::new());
    let played = dump.cycles(clock, &probes, &mut |cycle| {
        let values: Vec<_> = cycle.values.iter().map(|it| it.map_or("x".into(), |it| format!("{it:x}"))).collect();
        seen.push(format!("{}{}", if cycle.follows_gap { "| " } else { "" }, values.join(",")));
        ControlFlow::Continue(())
    });
    played.map(|()| seen.join(" ")).map_err(|error| error.to_string())
}

const VCD: &str = "$timescale 1ns $end\n$scope module top $end\n$var wire 1 ! clock $end\n$var wire 8 # data [7:0] $end\n\
    $var wire 1 % flag $end\n$upscope $end\n$enddefinitions $end\n\
    #0\n0!\nbx #\n0%\n#1\nb10111100 #\n1!\n#2\n0!\n#3\n1!\nb10001 #\nH%\n#4\n0!\n#5\n1!\n";

#[test]
fn a_cycle_has_the_values_from_before_its_edge() {
    let endings = ["\n", "\r\n", "\r"].map(|ending| VCD.replace('\n', ending));
    let one_line = VCD.replace('\n', &" ".repeat(200));
    for text in endings.into_iter().chain([one_line, format!("\u{feff}{VCD}"), format!("{VCD}#6\nb101")]) {
        assert_eq!(cycles(&text).unwrap(), "x,0 bc,0 11,1", "{:?}", &text[..40]);
    }
}

#[test]
fn a_vector_that_is_dumped_bit_by_bit_is_one_signal() {
    let text = VCD
        .replace("$var wire 8 # data [7:0] $end", "$var wire 1 a data [1] $end\n$var wire 1 b data [0] $end")
        .replace("bx #", "xa\n0b")
        .replace("b10111100 #", "1a")
        .replace("b10001 #", "1b");
    assert_eq!(cycles(text).unwrap(), "x,0 2,0 3,1");
    assert_eq!(cycles("data[0],data[1],flag\n0,1,0\n1,1,1\n").unwrap(), "2,0 3,1");
}

#[test]
fn a_pause_in_the_dump_is_a_gap() {
    let text = format!("{VCD}#6\n$dumpoff\nx!\nbx #\nx%\n$end\n#8\n$dumpon\n0!\nb1 #\n0%\n$end\n#9\n1!\n");
    assert_eq!(cycles(text).unwrap(), "x,0 bc,0 11,1 | 1,0");
    assert_eq!(cycles("Sample in Window,data[3:0],flag\n0,1,0\n1,2,0\n0,3,0\n").unwrap(), "1,0 2,0 | 3,0");
}

#[test]
fn damage_is_named() {
    for (text, complaint) in [
        (format!("{VCD}#2\n0!\n"), "time runs back from 5 to 2"),
        (VCD.replace("b10001", "b1q001"), "damaged"),
        (VCD[..60].into(), "damaged"),
        (String::new(), "no VCD, FST or GHW"),
        ("data[7:0],flag\nbc,0\n1.2E+07,0\n".into(), "line 3: data[7:0] is \"1.2E+07\", which is no hex number"),
        ("data[3:0],flag\n1,0\n16,0\n".into(), "wider than the column's 4 bits"),
        ("data[7:0],flag[7:0]\nbc,1\n0f,10\n".into(), "may be decimal or hexadecimal"),
        ("data,flag\nbc,1\na remark that is long,0\n".into(), "line 3: data is \"a remark"),
        ("data[7:0],flag\nbc,1\nbc\n".into(), "line 3: flag is \"\", which is empty"),
    ] {
        assert!(cycles(&text).is_err_and(|error| error.contains(complaint)), "{text}: {:?}", cycles(&text));
    }
}

#[test]
fn every_analysers_table_reads_the_same() {
    let vivado = "Sample in Buffer,Sample in Window,TRIGGER,top/data[7:0],top/flag\n\
        Radix - UNSIGNED,UNSIGNED,UNSIGNED,HEX,HEX\n0,0,0,bc,0\n1,1,1,11,1\n";
    let wide: Vec<u8> = format!("\u{feff}{vivado}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(cycles(wide).unwrap(), "bc,0 11,1");
    for text in [
        vivado,
        &vivado.replace(',', ";").replace('\n', "\r\n"),
        &vivado.replace("HEX,HEX", "SIGNED,BINARY").replace("bc", "-68").replace(",11,", ",17,"),
        "A title\n\ndata\tflag\n188\t0\n\n17\t1\n",
        "data,flag\n188.0,0.0\n17.0,1E+00\n",
        "data,flag,clock\n0xBC,0,1\n8'h11,1,1",
        "time,data[7:0],flag\n0.5,10111100,0\n1.5,00010001,1\n",
        "Groups:\na:b|data[7..0] =, a:b|data[7], hex\n\nData:\ntime unit: ns, clock, a:b|data[7..0], flag, \n\
            0, 0, BC, 0, \n1, 1, BC, 0, \n2, 0, 11, 1, \n3, 1, 11, 1, \n",
    ] {
        assert_eq!(cycles(text).as_deref(), Ok("bc,0 11,1"), "{text}");
    }
}
