use std::ops::Range;

/// The range that holds every value, and is never empty.
pub(super) fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    if low > high {
        0.0..1.0
    } else if high - low <= high.abs() * 1e-9 {
        low..low + low.abs().max(1.0)
    } else {
        low..high
    }
}

/// A tick's label: short, and free of rounding noise.
pub(super) fn label(value: f64) -> String {
    let plain = |value: f64| format!("{value:.4}").trim_end_matches('0').trim_end_matches('.').to_owned();
    match value.abs() {
        size if size < 1e-15 => "0".into(),
        size if !(1e-3..1e12).contains(&size) => format!("{value:.2e}").replace(".00e", "e"),
        size if size >= 1e9 => plain(value / 1e9) + "G",
        size if size >= 1e6 => plain(value / 1e6) + "M",
        size if size >= 1e4 => plain(value / 1e3) + "k",
        _ => plain(value),
    }
}
