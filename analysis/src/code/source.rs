//! Source lines, from a code object's DWARF.

use super::binary::{Binary, Elf};
use super::{FRAME_SEPARATOR, Line};
use addr2line::{Context, Location};
use gimli::{DwarfSections, EndianSlice, LittleEndian};
use object::{Object, ObjectKind, ObjectSection};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::sync::Arc;

/// The line of each address, without its text.
pub(super) fn locations(binary: &Binary, addresses: &[u64]) -> Vec<Line> {
    // The DWARF of an object that was never linked is full of addresses that are still to be filled in.
    let elf = binary.elf().filter(|elf| elf.kind() != ObjectKind::Relocatable);
    elf.and_then(|elf| look_up(&elf, addresses)).unwrap_or_else(|| vec![Line::default(); addresses.len()])
}

fn look_up(elf: &Elf, addresses: &[u64]) -> Option<Vec<Line>> {
    let section =
        |id: gimli::SectionId| elf.section_by_name(id.name()).map_or(Ok(Cow::default()), |it| it.uncompressed_data());
    let sections = DwarfSections::load(section).ok()?;
    let context = Context::from_dwarf(sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian))).ok()?;
    let describe = |location: Location| Some(format!("{}:{}", location.file?, location.line.unwrap_or(0)));
    let mut names = FxHashMap::<_, Arc<str>>::default();
    let mut frames = |address: u64| {
        let (mut frames, mut line) = (context.find_frames(address).skip_all_loads().ok()?, Line::default());
        while let Ok(Some(frame)) = frames.next() {
            let name = frame
                .function
                .map(|it| names.entry(it.name.slice()).or_insert_with(|| it.name.to_string_lossy().into()));
            line.functions.extend(name.cloned());
            if let Some(place) = frame.location.and_then(describe) {
                line.source.extend([if line.source.is_empty() { "" } else { FRAME_SEPARATOR }, &place]);
            }
        }
        Some(line)
    };
    // Line tables are still of use where the tree of functions cannot be read.
    let bare = |address| Some(Line { source: describe(context.find_location(address).ok()??)?, ..Line::default() });
    Some(addresses.iter().map(|&address| frames(address).or_else(|| bare(address)).unwrap_or_default()).collect())
}
