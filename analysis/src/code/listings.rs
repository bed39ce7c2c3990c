//! Text and source for the code that ran, made once for all dispatches.

use super::binary::Binary;
use super::file::Content;
use super::{CodeFile, Function, Line, Listing, Program, source, text};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::marker::PhantomData;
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
    by_file: FxHashMap<usize, Arc<Listing>>,
    files: PhantomData<&'a CodeFile>,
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
        Self::list(wanted.into_iter().map(|it| (it, true)), scope)
    }

    /// Lists some instructions in full, and others with their source and only their mnemonics.
    pub fn with_operands_of(
        shown: impl Iterator<Item = (&'a Program, Pc)>,
        others: impl Iterator<Item = (&'a Program, Pc)>,
    ) -> Self {
        Self::list(others.map(|it| (it, false)).chain(shown.map(|it| (it, true))), Scope::Instructions)
    }

    fn list(wanted: impl Iterator<Item = ((&'a Program, Pc), bool)>, scope: Scope) -> Self {
        let mut files = FxHashMap::<_, (&CodeFile, BTreeMap<u64, bool>)>::default();
        for (location, is_shown) in wanted.filter_map(|((program, pc), is_shown)| Some((program.locate(pc)?, is_shown)))
        {
            let (_, addresses) = files.entry(key(location.file)).or_insert((location.file, BTreeMap::new()));
            addresses.insert(location.pc.address, is_shown);
        }
        let (mut by_file, mut binaries) = (FxHashMap::default(), Vec::new());
        for (file, wanted) in files.into_values() {
            match file.content() {
                Ok(Content::Binary(binary)) => binaries.push(Excerpt::new(file, binary, wanted, scope)),
                Ok(Content::Text(listing)) => _ = by_file.insert(key(file), listing.clone()),
                Err(_) => {}
            }
        }
        // A disassembler takes far longer to start than to run, so each GPU's files share one.
        binaries.sort_by_key(|it| (it.binary.processor, &it.file.path));
        let mut lacks_operands = false;
        for alike in binaries.chunk_by(|a, b| a.binary.processor == b.binary.processor) {
            let shown = alike.iter().flat_map(|it| it.addresses.iter().filter(|it| *it.1).map(|(&at, _)| it.bytes(at)));
            let sources = |it: &Excerpt| source::locations(it.binary, &Vec::from_iter(it.addresses.keys().copied()));
            let ((texts, has_operands), sources) = rayon::join(
                || text::texts(alike[0].binary.processor, shown),
                || alike.par_iter().map(sources).collect::<Vec<_>>(),
            );
            let mut texts = texts.into_iter();
            for (it, sources) in alike.iter().zip(sources) {
                let line = |((&address, &is_shown), line): ((&u64, &bool), Line)| {
                    let text = is_shown.then(|| texts.next()).flatten();
                    let text = text.unwrap_or_else(|| text::bare_text(it.binary.processor, it.bytes(address)));
                    (Pc::absolute(address), Line { text, ..line })
                };
                let lines = it.addresses.iter().zip(sources).map(line).collect();
                by_file.insert(key(it.file), Arc::new(Listing { lines, functions: it.functions.clone() }));
            }
            lacks_operands |= !has_operands;
        }
        Self { by_file, lacks_operands, files: PhantomData }
    }

    /// The listing around an instruction that was asked for.
    pub fn view(&self, program: &Program, pc: Pc) -> Option<View<'_>> {
        let location = program.locate(pc)?;
        let listed = match location.file.content().ok()? {
            Content::Binary(_) => Pc::absolute(location.pc.address),
            Content::Text(_) => location.pc,
        };
        Some(View { listing: self.by_file.get(&key(location.file))?, pc, listed })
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

/// A file is known by its address, which is quicker than its path.
fn key(file: &CodeFile) -> usize {
    std::ptr::from_ref(file).addr()
}

/// The part of a binary that is to be listed.
struct Excerpt<'a> {
    file: &'a CodeFile,
    binary: &'a Binary,
    functions: Vec<Function>,
    /// Each with whether its operands are wanted.
    addresses: BTreeMap<u64, bool>,
}

impl<'a> Excerpt<'a> {
    fn new(file: &'a CodeFile, binary: &'a Binary, mut addresses: BTreeMap<u64, bool>, scope: Scope) -> Self {
        let mut functions: Vec<_> =
            addresses.keys().filter_map(|&it| Function::find(&binary.functions, Pc::absolute(it))).collect();
        functions.dedup_by_key(|function| function.start);
        for function in functions.iter().filter(|_| scope == Scope::Functions) {
            let mut address = function.start.address;
            while let Some(decoded) = binary.decode(address).filter(|_| address < function.end) {
                addresses.insert(address, true);
                // Data between instructions can lead a sweep astray. An instruction that ran sets it right.
                let next = address.saturating_add(decoded.shape.size.into());
                address = addresses.range(address + 1..next).next().map_or(next, |it| *it.0);
            }
        }
        Self { file, binary, functions: functions.into_iter().cloned().collect(), addresses }
    }

    fn bytes(&self, address: u64) -> &'a [u8] {
        self.binary.bytes_at(address).unwrap_or_default()
    }
}
