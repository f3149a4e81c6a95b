//! Any text as each quantity: whatever is accepted must print as text that reads back the same.
#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use bbcredit::driver::{Fault, WorldWideName};
use bbcredit::scenario::FrameSizes;
use bbcredit::units::{BitRate, Distance, FrameSize, MeanFrameSize, Percent, Speed, TimeSpan};

fn reads_back<T: FromStr<Err: Display> + Display + Debug + PartialEq>(text: &str) {
    match text.parse::<T>() {
        Ok(value) => assert_eq!(value.to_string().parse().ok(), Some(value)),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    reads_back::<BitRate>(text);
    reads_back::<Distance>(text);
    reads_back::<Fault>(text);
    reads_back::<FrameSize>(text);
    reads_back::<FrameSizes>(text);
    reads_back::<MeanFrameSize>(text);
    reads_back::<Percent>(text);
    reads_back::<Speed>(text);
    reads_back::<TimeSpan>(text);
    reads_back::<WorldWideName>(text);
});
