use super::*;
use std::{fmt::Debug, str::FromStr};

fn problem<T: FromStr<Err = UnitError> + Debug>(text: &str) -> UnitProblem {
    text.parse::<T>().unwrap_err().problem
}

#[test]
fn units_are_read_in_any_case_with_or_without_a_space() {
    for text in ["4G", "4gfc", "4 Gbps", " 4.0\u{a0}GB/S "] {
        assert_eq!(text.parse(), Ok(Speed::G4));
    }
    assert_eq!("0.3 KM".parse(), Ok(Distance::from_metres(300)));
    assert_eq!("6mi".parse::<Distance>().unwrap().millimetres(), 9_656_064);
    assert_eq!("1.5S".parse(), Ok(TimeSpan::from_millis(1500)));
    assert_eq!("100 µs".parse(), Ok(TimeSpan::from_micros(100)));
    assert_eq!("12.5 %".parse::<Percent>().unwrap().ppm(), 125_000);
    assert_eq!("2145".parse::<FrameSize>().unwrap().wire_bytes(), 2148);
}

#[test]
fn bad_quantities_name_their_cause() {
    use UnitProblem::*;
    assert_eq!(problem::<Distance>("10"), MissingUnit);
    assert_eq!(problem::<Distance>("-1km"), Negative);
    assert_eq!(problem::<Distance>("1,5km"), Comma);
    assert_eq!(problem::<Distance>("10ms"), UnknownUnit);
    assert_eq!(problem::<TimeSpan>("NaNs"), NotANumber);
    assert_eq!(problem::<TimeSpan>("1.2.3s"), NotANumber);
    assert_eq!(problem::<FrameSize>("100.5"), TooFine);
    assert!(matches!(problem::<Speed>("12G"), OutOfRange(_)));
    assert!(matches!(problem::<Percent>("101%"), OutOfRange(_)));
    assert!(matches!(problem::<FrameSize>("2149"), OutOfRange(_)));
    for digits in [30, 38, 400] {
        let huge = "9".repeat(digits) + "s";
        assert!(matches!(problem::<TimeSpan>(&huge), OutOfRange(_)));
    }
}

#[test]
fn what_is_displayed_parses_back() {
    for text in ["0s", "0.001ns", "2.5us", "10ms", "1.5s", "100s"] {
        assert_eq!(text.parse::<TimeSpan>().unwrap().to_string(), text);
    }
    for text in ["0m", "300m", "10km", "9.656064km"] {
        assert_eq!(text.parse::<Distance>().unwrap().to_string(), text);
    }
    assert_eq!(BitRate::from(Speed::G16).to_string(), "13.6Gbps");
    assert_eq!(Percent::FULL.to_string(), "100%");
}

#[test]
fn cycles_survive_a_round_trip_through_time() {
    assert_eq!(Speed::G1.cycles(TimeSpan::from_micros(80)), 2125);
    for &speed in Speed::ALL {
        for cycles in [0, 1, 543, 1 << 48, u64::MAX] {
            assert_eq!(speed.cycles(speed.time(cycles)), cycles);
        }
    }
}

#[test]
fn a_stored_bare_number_is_refused_with_an_example() {
    let error = serde_json::from_str::<Distance>("10").unwrap_err();
    assert!(error.to_string().contains("10km"), "{error}");
    assert_eq!(serde_json::from_str::<FrameSize>("36").unwrap(), FrameSize::MIN);
    assert_eq!(serde_json::to_string(&Speed::G8).unwrap(), "\"8G\"");
}

#[test]
fn digits_finer_than_a_unit_counts_are_rounded() {
    assert_eq!("6.2mi".parse::<Distance>().unwrap(), "9977.933m".parse().unwrap());
    assert!("33.33333333%".parse::<Percent>().is_ok() && "1322.84321".parse::<MeanFrameSize>().is_ok());
    assert_eq!(problem::<Distance>("0.0000001m"), UnitProblem::TooFine);
}
