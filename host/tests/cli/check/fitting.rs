//! No right engine fails, and real RTL fits with no wrapper.

use super::*;

#[test]
fn ordinary_habits_of_rtl_are_no_fault() {
    let source = r#"`timescale 1ns/1ps
        module habits (input \io.clk , rst_n, link_up, input [8:0] tx_credits, input tx__sent, rrdy_received,
                       output tx__ready, input [7:0] mode [2]);
          reg enable, ready = 0;
          always @* if (!\io.clk ) enable = tx__sent || rrdy_received;
          wire gated = \io.clk && enable;
          reg [9:0] next;
          always @(posedge gated or negedge rst_n)
            if (!rst_n) next <= #1 1; else next <= #1 next + tx__sent - (rrdy_received && (next != 1 || tx__sent));
          logic [1:0] state;
          logic running;
          always_ff @(posedge \io.clk ) state <= rst_n ? 2'b10 : 2'b01;
          always_comb unique case (1'b1) state[0]: running = 0; state[1]: running = 1; endcase
          reg [7:0] tag [0:255];
          always @(posedge \io.clk ) if (!rst_n) for (int i = 0; i < 256; i++) tag[i] <= 0;
          assign #2 tx__ready = ready && running && link_up && mode[1] == 'h2A && next - 1 != tx_credits;
          always_comb assert (!(rst_n && tx__sent && next - 1 == tx_credits));
          initial begin $dumpfile("own.vcd"); $dumpvars; #25 ready = 1; end
          initial begin #4_294_967_300; $finish; end
          always @(negedge \io.clk ) if (rst_n && rrdy_received && next == 1) $display("ERROR: overflow at %0t", $time);
          final $display("goodbye");
        endmodule"#;
    let ports = r"--port clock=\io.clk --port reset=!rst_n --port frame_sent=tx__sent --port frame_allowed=tx__ready";
    let line = format!("--top habits {ports} --tie link_up=1 --tie mode=0x2A --waive long-run,long-stall");
    (Desk::new().check(source, &line).exits(0))
        .prints("skipped  rrdy-per-buffer   (no rrdy_due port)")
        .prints("up to 511 credits")
        .prints("ERROR: overflow")
        .prints("goodbye");
}

#[test]
fn a_library_counter_fits_from_a_file_list_as_either_side() {
    let desk = Desk::new();
    for (name, text) in [
        ("files.f", "// The library\r\n+incdir+.\r\n-y lib +define+STEP=1\r\ncounter.sv\r\n"),
        ("lib/adder.sv", "module adder (input [7:0] a, b, output [7:0] sum); assign sum = a + b; endmodule"),
        (
            "counter.sv",
            "module counter #(START = 0) (input clock, reset, input [1:0] up, input down, output logic [7:0] count);
               wire [7:0] sum;
               adder add (count, `STEP * (8'(up) - down), sum);
               always_ff @(posedge clock) count <= reset ? START : sum;
               assert property (@(posedge clock) up |-> ##[1:2] count != 0);
             endmodule",
        ),
    ] {
        fs::create_dir_all(desk.0.path().join("lib")).unwrap();
        fs::write(desk.0.path().join(name), text).unwrap();
    }
    let check = |line: &str| {
        let mut command = desk.command("", &format!("--top counter --waive long-run,long-stall {line} -f"));
        finish(command.arg(desk.0.path().join("files.f")))
    };
    let sender = "--port frame_allowed=count --port frame_sent=down --port rrdy_received=up -G START=12 --credits 12";
    check(sender).exits(2).complains("--no-assertions");
    check(&format!("{sender} --no-assertions --waive surplus-rrdy")).exits(0).prints("passed   take-and-return");
    let receiver = "--port rrdy_due=count --port rrdy_sent=down --port buffer_freed=up --no-assertions";
    check(&format!("{receiver} --max-credits 255")).exits(0).prints("passed   free-and-answer");
}

#[test]
fn every_port_that_does_not_fit_is_named() {
    let source = "module m (input clk, rst_n, input [7:0] tx_credits, input frame_allowed, input [1:0] frame_sent,
        input rrdy_received, buffer_freed, rrdy_sent, frame_droped, enable, output rrdy_due, input [3:0] bb_sc_n); endmodule";
    (Desk::new().check(source, "--top m").exits(2))
        .complains("`clock` is missing: a 1-bit input; is it `clk`?")
        .complains("--port 'reset=!rst_n'")
        .complains("`frame_sent` has a width of 2, and must have 1")
        .complains("`frame_allowed` is an input, and must be an output")
        .complains("`bb_scs_due` is missing: a 1-bit output, which an engine with BB_SC needs")
        .complains("--port frame_dropped=frame_droped")
        .complains("--tie enable=VALUE");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let desk = Desk::new();
    desk.check("module m (input a;", "--top m").exits(2).complains("design.sv:1:");
    desk.check(STARTER, "--top other").exits(2).complains("'other' was not found");
    desk.check(STARTER, "--top a;b").exits(2).complains("not a module name");
    desk.check(STARTER, "absent.v --top my_credit").exits(2).complains("cannot read absent.v");
    desk.check(STARTER, "examples --top my_credit").exits(2).complains("examples is not a file");
    desk.check_starter("", "--max-latency 0").exits(2).complains("1 to 64");
    desk.check_starter("", "--port clk=clock").exits(2).complains("must be one of clock");
    desk.check_starter("", "--waive surplus").exits(2).complains("did you mean `surplus-rrdy`?");
    desk.check_starter("", "--waive credit-limit,rrdy-per-buffer").exits(2).complains("nothing is left to judge");
    desk.check_starter("", "--tie reset=2").exits(2).complains("has a width of 1");
    desk.check_starter("", "--seeds 0").exits(2).complains("1 to 1000");
    desk.check_starter("", "-G W=1);$finish(").exits(2).complains("a number or a string");
    let narrow = STARTER.replace("[15:0] tx_credits", "[7:0] tx_credits");
    desk.check(&narrow, "--top my_credit --max-credits 256").exits(2).complains("no more than 255");
    desk.check_starter("", "-G WIDTH").exits(2).complains("NAME=VALUE");
}

#[test]
fn a_missing_verilator_is_named_with_the_cure() {
    let desk = Desk::new();
    let run = finish(desk.command(STARTER, "--top my_credit").env("PATH", desk.0.path()));
    run.exits(3).complains("`verilator` is not installed").complains("apt-get install");
}

#[test]
fn a_source_in_the_current_folder_is_found() {
    let desk = Desk::new();
    fs::write(desk.0.path().join("my.v"), STARTER).unwrap();
    let flags = format!("check --rtl my.v -I ./ --top my_credit {QUICK}");
    let output = command()
        .current_dir(desk.0.path())
        .env("BBCREDIT_CACHE", env!("CARGO_TARGET_TMPDIR"))
        .args(flags.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
