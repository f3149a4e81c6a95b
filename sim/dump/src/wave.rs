//! VCD and GHW, through the library wellen.

use std::io::{BufReader, Seek};

use wellen::simple::Waveform;
use wellen::stream::{Filter, StreamError, StreamingWaveform};
use wellen::{BitVecRef, Hierarchy, LoadOptions, SignalRef, SignalValue, SignalValueRef, WellenError};

use crate::sampler::Sampler;
use crate::sieve::{SharedMesh, Sieve};
use crate::signal::{Piece, declare, level};
use crate::{Body, DumpError, Header, Source, damaged};

const BUFFER_BYTES: usize = 1 << 18;

fn failed(error: WellenError) -> DumpError {
    match error {
        WellenError::FailedToLoad(_, why) => damaged(why),
        WellenError::Io(error) => damaged(error),
        WellenError::UnknownFileFormat => DumpError::UnknownFormat,
    }
}

/// The header, and the library's name for each source.
fn header(hierarchy: &Hierarchy) -> (Header, Vec<SignalRef>) {
    let (mut signals, mut sources) = (Vec::new(), Vec::new());
    for var in hierarchy.all_vars().map(|var| &hierarchy[var]).filter(|var| var.is_bit_vector(hierarchy)) {
        let (path, name, source) = (var.full_name(hierarchy), var.name(hierarchy), var.signal_ref());
        let scope = path.strip_suffix(name).unwrap_or_default().trim_end_matches('.');
        let piece = Piece { source: source.index(), width: var.length(hierarchy).unwrap_or(0) };
        declare(&mut signals, scope, name, var.index().map(|index| (index.msb(), index.lsb())), piece);
        sources.push(source);
    }
    let scale = hierarchy.timescale();
    let time_exponent =
        scale.and_then(|it| Some(i32::from(it.unit.to_exponent()?) + it.factor.checked_ilog10()? as i32));
    (Header { signals, time_exponent, is_table: false, is_ours: hierarchy.version() == "bbcredit" }, sources)
}

fn wanted(all: &[SignalRef], sampler: &Sampler) -> Vec<SignalRef> {
    let named = |source| all.iter().copied().find(|it| it.index() == source);
    sampler.sources().into_iter().filter_map(named).collect()
}

#[inline]
fn change(sampler: &mut Sampler, time: u64, source: SignalRef, value: SignalValueRef) {
    let SignalValueRef::BitVec(bits) = value else { return };
    match bits.be_bytes() {
        Some(bytes) => sampler
            .change(time, source.index(), |bit| Some(bytes[bytes.len() - 1 - bit as usize / 8] >> (bit % 8) & 1 == 1)),
        None => sampler.change(time, source.index(), |bit| level(bits.get_bit(bit).as_ascii() as u8)),
    }
}

struct Vcd {
    wave: StreamingWaveform<BufReader<Sieve>>,
    sources: Vec<SignalRef>,
    mesh: SharedMesh,
}

pub(crate) fn open_vcd(mut source: Box<dyn Source>) -> Result<(Header, Box<dyn Body>), DumpError> {
    source.rewind()?;
    let mesh = SharedMesh::default();
    let lines = BufReader::with_capacity(BUFFER_BYTES, Sieve { source, mesh: mesh.clone() });
    let wave = wellen::stream::read(lines, &LoadOptions::default()).map_err(failed)?;
    let (header, sources) = header(wave.hierarchy());
    Ok((header, Box::new(Vcd { wave, sources, mesh })))
}

impl Body for Vcd {
    fn play(mut self: Box<Self>, sampler: &mut Sampler) -> Result<(), DumpError> {
        let sources = wanted(&self.sources, sampler);
        self.mesh.lock().keep(&sampler.names);
        let played = self.wave.stream_changes(Filter::include_signals(&sources), |time, source, value| {
            change(sampler, time, source, value);
            if sampler.has_had_enough { Err(()) } else { Ok(()) }
        });
        match played {
            Err(StreamError::Wellen(error)) => Err(failed(error)),
            _ => self.mesh.lock().fault.take().map_or(Ok(()), |fault| Err(damaged(fault))),
        }
    }
}

struct Ghw(Waveform, Vec<SignalRef>);

pub(crate) fn open_ghw(source: BufReader<Box<dyn Source>>) -> Result<(Header, Box<dyn Body>), DumpError> {
    let wave = wellen::simple::read_from_reader(source).map_err(failed)?;
    let (header, sources) = header(wave.hierarchy());
    Ok((header, Box::new(Ghw(wave, sources))))
}

impl Body for Ghw {
    fn play(mut self: Box<Self>, sampler: &mut Sampler) -> Result<(), DumpError> {
        let sources = wanted(&self.1, sampler);
        let whole =
            |wave: &Waveform, source| wave.hierarchy().get_derived_signal(source).map_or(source, |it| it.inputs()[0]);
        self.0.load_signals(&sources.iter().map(|&source| whole(&self.0, source)).collect::<Vec<_>>());
        let changes_of = |&source| Some((source, self.0.get_signal(whole(&self.0, source))?.iter_changes().peekable()));
        let mut changes: Vec<_> = sources.iter().filter_map(changes_of).collect();
        for (step, &time) in (0..).zip(self.0.time_table()) {
            for (source, changes) in &mut changes {
                while let Some((_, value)) = changes.next_if(|(at, _)| *at <= step) {
                    match (self.0.hierarchy().get_derived_signal(*source), value) {
                        // The library counts a slice from the wrong end of its vector, so both are mirrored here.
                        (Some(slice), SignalValueRef::BitVec(bits)) => {
                            let mirror: SignalValue = bits
                                .bit_string()
                                .chars()
                                .rev()
                                .collect::<String>()
                                .parse()
                                .map_err(|()| damaged("a vector has an unknown level"))?;
                            let SignalValueRef::BitVec(mirror) = (&mirror).into() else { continue };
                            let part = BitVecRef::from(&slice.on_change(&[Some(mirror)])).bit_string();
                            sampler.change(time, source.index(), |bit| level(*part.as_bytes().get(bit as usize)?));
                        }
                        _ => change(sampler, time, *source, value),
                    }
                }
            }
        }
        Ok(())
    }
}
