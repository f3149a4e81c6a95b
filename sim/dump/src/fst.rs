//! FST, through the library under wellen. That one would hold every time step of the dump in memory.

use std::io::BufReader;

use fst_reader::{
    FstFilter, FstHierarchyEntry, FstReader, FstSignalHandle, FstSignalValue, FstVarType, ReadSignalsError,
};

use crate::sampler::Sampler;
use crate::signal::{Piece, declare, level};
use crate::{Body, DumpError, Header, Signal, Source, damaged};

struct Fst {
    reader: FstReader<BufReader<Box<dyn Source>>>,
    /// GHDL declares a VHDL integer as one bit long, which loses its value.
    lost: Vec<(usize, String)>,
}

pub(crate) fn open(source: BufReader<Box<dyn Source>>) -> Result<(Header, Box<dyn Body>), DumpError> {
    let mut fst = FstReader::open(source).map_err(damaged)?;
    let (mut signals, mut scopes, mut lost) = (Vec::new(), Vec::new(), Vec::new());
    fst.read_hierarchy(|entry| match entry {
        FstHierarchyEntry::Scope { name, .. } => scopes.push(name),
        FstHierarchyEntry::UpScope => _ = scopes.pop(),
        FstHierarchyEntry::Var { tpe, name, length, handle, .. } if !tpe.is_real() => {
            lost.extend(((tpe, length) == (FstVarType::Integer, 1)).then(|| (handle.get_index(), name.clone())));
            let (name, range) = Signal::split_range(&name);
            declare(&mut signals, &scopes.join("."), name, range, Piece { source: handle.get_index(), width: length });
        }
        _ => {}
    })
    .map_err(damaged)?;
    let about = fst.get_header();
    let (time_exponent, is_ours) = (Some(about.timescale_exponent.into()), about.version == "bbcredit");
    Ok((Header { signals, time_exponent, is_table: false, is_ours }, Box::new(Fst { reader: fst, lost })))
}

impl Body for Fst {
    fn play(mut self: Box<Self>, sampler: &mut Sampler) -> Result<(), DumpError> {
        if let Some((_, name)) = self.lost.iter().find(|(source, _)| sampler.sources().contains(source)) {
            return Err(DumpError::LostInteger(name.clone()));
        }
        let filter =
            FstFilter::filter_signals(sampler.sources().into_iter().map(FstSignalHandle::from_index).collect());
        let played = self.reader.read_signals(&filter, |time, source, value| {
            if let FstSignalValue::String(letters) = value {
                let letter = |bit| letters.get(letters.len().wrapping_sub(1 + bit as usize));
                sampler.change(time, source.get_index(), |bit| level(*letter(bit)?));
            }
            if sampler.has_had_enough { Err(()) } else { Ok(()) }
        });
        if let Err(ReadSignalsError::ReadError(error)) = played { Err(damaged(error)) } else { Ok(()) }
    }
}
