//! Source lines, from a code object's DWARF.

use super::binary::{Binary, Elf};
use addr2line::{Context, Location};
use gimli::{DwarfSections, EndianSlice, LittleEndian};
use object::{Object, ObjectKind, ObjectSection};
use std::borrow::Cow;

/// The source of each address, as in [`Line::source`](super::Line::source).
pub(super) fn locations(binary: &Binary, addresses: &[u64]) -> Vec<String> {
    // The DWARF of an object that was never linked is full of addresses that are still to be filled in.
    let elf = binary.elf().filter(|elf| elf.kind() != ObjectKind::Relocatable);
    elf.and_then(|elf| look_up(&elf, addresses)).unwrap_or_else(|| vec![String::new(); addresses.len()])
}

fn look_up(elf: &Elf, addresses: &[u64]) -> Option<Vec<String>> {
    let section =
        |id: gimli::SectionId| elf.section_by_name(id.name()).map_or(Ok(Cow::default()), |it| it.uncompressed_data());
    let sections = DwarfSections::load(section).ok()?;
    let context = Context::from_dwarf(sections.borrow(|bytes| EndianSlice::new(bytes, LittleEndian))).ok()?;
    let describe = |location: Location| Some(format!("{}:{}", location.file?, location.line.unwrap_or(0)));
    let frames = |address: u64| {
        let mut frames = context.find_frames(address).skip_all_loads().ok()?;
        let locations = std::iter::from_fn(|| frames.next().ok()?).filter_map(|frame| describe(frame.location?));
        Some(locations.collect::<Vec<_>>().join(" -> "))
    };
    // Line tables are still of use where the tree of functions cannot be read.
    let source = |&address: &u64| frames(address).or_else(|| describe(context.find_location(address).ok()??));
    Some(addresses.iter().map(|address| source(address).unwrap_or_default()).collect())
}
