//! Small code objects.

use crate::ENTRY;
use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SymbolFlags, SymbolKind, SymbolScope};
use wavetap_core::Processor;

/// An unlinked code object with one function, at [`ENTRY`].
pub fn code_object(processor: &str, symbol: &str, code: &[u8]) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let text = object.section_id(StandardSection::Text);
    object.append_section_data(text, &[&[0; ENTRY as usize], code].concat(), 4);
    object.add_symbol(Symbol {
        name: symbol.into(),
        value: ENTRY,
        size: code.len() as u64,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Section(text),
        flags: SymbolFlags::None,
    });
    let mut bytes = object.write().unwrap();
    (bytes[18], bytes[48]) = (0xe0, Processor::from_name(processor).unwrap().elf_machine);
    bytes
}
