//! What a code object says of its kernels: their descriptors, and their metadata.

use super::binary::Elf;
use object::read::elf::ProgramHeader;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol};
use serde::Deserialize;
use std::collections::HashMap;
use wavetap_core::{Resources, Target};

/// The part of a kernel's metadata that its descriptor lacks or rounds.
#[derive(Clone, Debug, Deserialize)]
pub struct Metadata {
    #[serde(rename = ".symbol")]
    symbol: String,
    /// The scalar registers that it uses.
    #[serde(rename = ".sgpr_count")]
    pub sgprs: Option<u32>,
    /// The only workgroup size that it may be launched with.
    #[serde(rename = ".reqd_workgroup_size")]
    pub workgroup: Option<[u32; 3]>,
}

/// Each kernel's resources, by its entry point.
pub(super) fn descriptors(elf: &Elf, target: Target) -> HashMap<u64, Resources> {
    let symbols = elf.symbols().chain(elf.dynamic_symbols());
    let descriptors = symbols.filter(|it| it.name_bytes().is_ok_and(|name| name.ends_with(b".kd")));
    let read = |index, address: u64| {
        let bytes = elf.section_by_index(index).ok()?.data_range(address, 64).ok()??;
        let words = <[[u8; 4]; 16]>::try_from(bytes.as_chunks().0).ok()?.map(u32::from_le_bytes);
        let resources = Resources::new(words, Some(target));
        Some((address.wrapping_add_signed(resources.entry_offset), resources))
    };
    descriptors.filter_map(|it| read(it.section_index()?, it.address())).collect()
}

/// Each kernel's metadata, by the symbol of its code.
pub(super) fn metadata(elf: &Elf) -> HashMap<String, Metadata> {
    const NT_AMDGPU_METADATA: u32 = 32;
    #[derive(Deserialize)]
    struct Note {
        #[serde(rename = "amdhsa.kernels")]
        kernels: Vec<Metadata>,
    }
    let segments = elf.elf_program_headers().iter().filter_map(|it| it.notes(LittleEndian, elf.data()).ok()?);
    let notes = segments.flat_map(|notes| notes.map_while(Result::ok));
    let ours = notes.filter(|it| it.name() == b"AMDGPU" && it.n_type(LittleEndian).0 == NT_AMDGPU_METADATA);
    let kernels = ours.filter_map(|it| rmp_serde::from_slice::<Note>(it.desc()).ok()).flat_map(|it| it.kernels);
    kernels.map(|it| (it.symbol.trim_end_matches(".kd").to_owned(), it)).collect()
}
