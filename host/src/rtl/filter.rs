//! Edits preprocessed Verilog, word by word, where a tool would stumble. Every line keeps its number.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

/// What the text is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Simulation { assertions: bool },
    Synthesis,
}

/// Space, comments and `line directives, and then a word, a string or a sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)((?:\s|//[^\n]*|/\*.*?\*/|`line[^\n]*)*)("(?:\\.|[^"\\])*"|\\\S+|[A-Za-z0-9_$`']+|.|$)"#)
        .expect("valid")
});

/// Each token, after the space before it.
pub(super) fn tokens(text: &str) -> Vec<[&str; 2]> {
    TOKEN.captures_iter(text).map(|found| found.extract().1).collect()
}

/// The modules that `texts` instantiate and do not define.
pub(super) fn missing_modules(texts: &[String]) -> BTreeSet<&str> {
    let (mut defined, mut used) = (BTreeSet::new(), BTreeSet::new());
    let is_word = |word: &str| word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_' || c == '\\');
    for text in texts {
        let words: Vec<_> = tokens(text).into_iter().map(|[_, word]| word).collect();
        for window in words.windows(3) {
            match *window {
                ["module" | "macromodule" | "interface" | "primitive", "automatic" | "static", name]
                | ["module" | "macromodule" | "interface" | "primitive", name, _] => _ = defined.insert(name),
                [name, "#", _] if super::source::is_name(name) => _ = used.insert(name),
                [name, instance, "(" | "["] if super::source::is_name(name) && is_word(instance) => {
                    _ = used.insert(name)
                }
                _ => {}
            }
        }
    }
    &used - &defined
}

pub(super) fn prepare(text: &str, purpose: Purpose) -> String {
    const TIMED: &str = "/*verilator timing_on*/";
    const UNTIMED: &str = "/*verilator timing_off*/";
    let simulating = purpose != Purpose::Synthesis;
    let drops_assertions = purpose != Purpose::Simulation { assertions: true };
    let tokens = tokens(text);
    let word = |at: usize| tokens.get(at).map_or("", |token| token[1]);
    let next = |from: usize, wanted: &str| (from..tokens.len()).find(|&at| word(at) == wanted);
    let closing = |open: usize| {
        let mut depth = 0;
        (open..tokens.len()).find(|&at| {
            depth += i32::from(word(at) == "(") - i32::from(word(at) == ")");
            depth == 0
        })
    };
    let with_label = |end: usize| if word(end + 1) == ":" { end + 2 } else { end };

    let is_foreign = |at: usize| (at.saturating_sub(4)..at).any(|before| word(before).starts_with("\"DPI"));
    let starts_statement = |at: usize| {
        let before = |back: usize| at.checked_sub(back).map_or("", word);
        [";", ")", "=", "initial", "always", "begin", "end", "else", "fork", "forever"].contains(&before(1))
            || [before(3), before(2)] == ["begin", ":"]
    };

    let (mut out, mut at, mut is_timed) = (String::with_capacity(text.len()), 0, false);
    while at < tokens.len() {
        let wide_delay;
        // What to write, and the last token that it replaces. With none, it goes before this token.
        let (new, last) = match (word(at), word(at + 1)) {
            ("wire", _) if at > 0 && word(at - 1) == "`default_nettype" => ("", None),
            // The variables of a static function would become latches wherever it is called under a condition.
            ("function", lifetime)
                if !simulating && !["automatic", "static"].contains(&lifetime) && !is_foreign(at) =>
            {
                ("function automatic", Some(at))
            }
            // The waveform is ours to write.
            ("$dumpfile" | "$dumpvars" | "$dumpon" | "$dumpoff" | "$dumpall" | "$dumpflush" | "$dumplimit", _) => {
                next(at, ";").map_or(("", None), |end| (";", Some(end)))
            }
            ("assert" | "assume" | "cover" | "restrict", "property" | "sequence") if drops_assertions => {
                let never = if word(at) == "restrict" {
                    "restrict property (@(posedge 1'b0) 1'b1)"
                } else {
                    "assert property (@(posedge 1'b0) 1'b1)"
                };
                closing(at + 2).map_or(("", None), |end| (never, Some(end)))
            }
            (kind @ ("property" | "sequence"), _) if drops_assertions => {
                // In Verilog-2005 these are ordinary names, and have no end.
                ("", next(at, &format!("end{kind}")).map(with_label))
            }
            ("default", "disable") if drops_assertions => ("", next(at, ";")),
            // Delays keep a test bench's time. In logic they only offset a waveform, and would cost dearly.
            ("always", "@") if simulating => (UNTIMED, None),
            ("initial" | "always" | "task", _) if simulating => (TIMED, None),
            ("module" | "assign" | "wire" | "always_ff" | "always_comb" | "always_latch", _) if simulating => {
                (UNTIMED, None)
            }
            // Verilator 5.006 works a delay out in its own width, and 32 bits hold only 4 ms.
            ("#", first) if is_timed && starts_statement(at) && first != "#" => {
                let end = if first == "(" { closing(at + 1).unwrap_or(at + 1) } else { at + 1 };
                let delay: Vec<_> = (at + 1..=end).map(word).collect();
                let size = if first.chars().all(|c| c.is_ascii_digit() || c == '_') { "64'd" } else { "" };
                wide_delay = format!("#(64'(0.49 + {size}{}))", delay.concat());
                let is_whole = !delay.iter().chain([&word(end + 1)]).any(|word| [".", ":"].contains(word));
                if is_whole { (&*wide_delay, Some(end)) } else { ("", None) }
            }
            _ => ("", None),
        };
        is_timed = new == TIMED || is_timed && new != UNTIMED;
        out.extend([tokens[at][0], new]);
        match last {
            Some(last) => out.extend(tokens.iter().take(last + 1).skip(at + 1).map(|token| token[0])),
            None => out.push_str(word(at)),
        }
        at = last.unwrap_or(at) + 1;
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assertions_go_and_lines_and_strings_stay() {
        let text = "property p; a |->\n ##[1:2] b; endproperty : p\nl: assert property (@(posedge c) (a) |=> p)\n\
                    else $error(\"assert property (\"); $dumpvars(0,\n top); x";
        let lines: Vec<_> = prepare(text, Purpose::Synthesis).lines().map(|line| line.trim().to_owned()).collect();
        assert_eq!(
            lines,
            ["", "", "l: assert property (@(posedge 1'b0) 1'b1)", "else $error(\"assert property (\"); ;", "x"]
        );
        assert!(prepare(text, Purpose::Simulation { assertions: true }).contains("##[1:2] b; endproperty"));
    }

    #[test]
    fn only_modules_that_no_file_defines_are_missing() {
        let texts =
            ["module top #(N = 1); fifo #(2) a (); sync b (.x); known c (); endmodule", "module known; endmodule"];
        let texts = texts.map(String::from);
        assert_eq!(missing_modules(&texts), BTreeSet::from(["fifo", "sync"]));
    }
}
