//! Text and source for the code that ran, made once for all dispatches.

use super::binary::Binary;
use super::file::Content;
use super::{CodeFile, Function, Line, Listing, Program, source, text};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use wavetap_core::sqtt::Pc;

/// How much code to list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// Only the instructions that are asked for.
    Instructions,
    /// Every function that holds one of them.
    Functions,
}

/// A listing for each file that holds any of some instructions.
pub struct Listings<'a> {
    by_file: BTreeMap<&'a Path, Arc<Listing>>,
    /// Whether some instructions have only their mnemonics, because no disassembler for them was found.
    pub lacks_operands: bool,
}

/// A file's listing, as one dispatch sees it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    listing: &'a Listing,
    /// One instruction, as the dispatch and as the listing address it.
    pc: Pc,
    listed: Pc,
}

impl<'a> Listings<'a> {
    /// Lists these instructions of these programs.
    pub fn new(wanted: impl IntoIterator<Item = (&'a Program, Pc)>, scope: Scope) -> Self {
        let mut files = BTreeMap::<&Path, (&CodeFile, BTreeSet<u64>)>::new();
        for location in wanted.into_iter().filter_map(|(program, pc)| program.locate(pc)) {
            files.entry(&location.file.path).or_insert((location.file, BTreeSet::new())).1.insert(location.pc.address);
        }
        let (mut by_file, mut binaries) = (BTreeMap::new(), Vec::new());
        for (path, (file, wanted)) in files {
            match file.content() {
                Ok(Content::Binary(binary)) => binaries.push(Excerpt::new(path, binary, &wanted, scope)),
                Ok(Content::Text(listing)) => _ = by_file.insert(path, listing.clone()),
                Err(_) => {}
            }
        }
        // A disassembler takes far longer to start than to run, so each GPU's files share one.
        binaries.sort_by_key(|it| it.binary.processor);
        let mut lacks_operands = false;
        for alike in binaries.chunk_by(|a, b| a.binary.processor == b.binary.processor) {
            let code =
                alike.iter().flat_map(|it| it.addresses.iter().map(|&at| it.binary.bytes_at(at).unwrap_or_default()));
            let ((texts, has_operands), sources) = rayon::join(
                || text::texts(alike[0].binary.processor, code),
                || alike.par_iter().map(|it| source::locations(it.binary, &it.addresses)).collect::<Vec<_>>(),
            );
            let mut lines =
                texts.into_iter().zip(sources.into_iter().flatten()).map(|(text, source)| Line { text, source });
            for Excerpt { path, functions, addresses, .. } in alike {
                let lines = addresses.iter().map(|&address| Pc::absolute(address)).zip(lines.by_ref()).collect();
                by_file.insert(path, Arc::new(Listing { lines, functions: functions.clone() }));
            }
            lacks_operands |= !has_operands;
        }
        Self { by_file, lacks_operands }
    }

    /// The listing around an instruction that was asked for.
    pub fn view(&self, program: &Program, pc: Pc) -> Option<View<'_>> {
        let location = program.locate(pc)?;
        let listed = match location.file.content().ok()? {
            Content::Binary(_) => Pc::absolute(location.pc.address),
            Content::Text(_) => location.pc,
        };
        Some(View { listing: self.by_file.get(&*location.file.path)?, pc, listed })
    }
}

impl<'a> View<'a> {
    /// The instruction itself.
    pub fn line(self) -> Option<&'a Line> {
        self.listing.lines.get(&self.listed)
    }

    /// The function that holds it.
    pub fn function(self) -> Option<&'a Function> {
        Function::find(&self.listing.functions, self.listed)
    }

    /// That function's instructions, with the dispatch's addresses. Without a function, it is the one instruction.
    pub fn function_lines(self) -> impl Iterator<Item = (Pc, &'a Line)> {
        let (start, last) = self.function().map_or((self.listed, self.listed.address), |it| (it.start, it.end - 1));
        let shift = self.pc.address.wrapping_sub(self.listed.address);
        let lines = self.listing.lines.range(start..=Pc { address: last, ..start });
        lines.map(move |(listed, line)| (Pc { address: listed.address.wrapping_add(shift), ..self.pc }, line))
    }
}

/// The part of a binary that is to be listed.
struct Excerpt<'a> {
    path: &'a Path,
    binary: &'a Binary,
    functions: Vec<Function>,
    addresses: Vec<u64>,
}

impl<'a> Excerpt<'a> {
    fn new(path: &'a Path, binary: &'a Binary, wanted: &BTreeSet<u64>, scope: Scope) -> Self {
        let mut functions: Vec<_> =
            wanted.iter().filter_map(|&it| Function::find(&binary.functions, Pc::absolute(it))).collect();
        functions.dedup_by_key(|function| function.start);
        let mut addresses = wanted.clone();
        for function in functions.iter().filter(|_| scope == Scope::Functions) {
            let mut address = function.start.address;
            while let Some(decoded) = binary.decode(address).filter(|_| address < function.end) {
                addresses.insert(address);
                // Data between instructions can lead a sweep astray. An instruction that ran sets it right.
                let next = address.saturating_add(decoded.shape.size.into());
                address = wanted.range(address + 1..next).next().copied().unwrap_or(next);
            }
        }
        Self { path, binary, functions: functions.into_iter().cloned().collect(), addresses: Vec::from_iter(addresses) }
    }
}
