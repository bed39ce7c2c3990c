//! Machine code: an ELF code object, or raw instructions.

use super::{Function, Metadata, kernel};
use memmap2::Mmap;
use object::elf::{EM_AMDGPU, PF_X, PT_LOAD};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use std::collections::HashMap;
use std::fs::File;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::OnceLock;
use wavetap_core::isa::{self, Decoded};
use wavetap_core::sqtt::Pc;
use wavetap_core::{Processor, Resources};

pub(super) type Elf<'a> = ElfFile64<'a, LittleEndian>;

/// Executable bytes: their address, and where they lie in the file.
type Segment = (u64, Range<usize>);

pub(super) struct Binary {
    pub processor: Processor,
    /// Sorted, and without overlaps. Their code object is 0.
    pub functions: Vec<Function>,
    segments: Vec<Segment>,
    resources: OnceLock<HashMap<u64, Resources>>,
    metadata: OnceLock<HashMap<String, Metadata>>,
    bytes: Box<dyn Deref<Target = [u8]> + Send + Sync>,
}

impl Binary {
    pub fn open(path: &Path, raw_target: Option<Processor>) -> Result<Self, String> {
        let file = File::open(path).map_err(|error| error.to_string())?;
        // SAFETY: captures are not rewritten while they are read. A library's code object can be hundreds of
        // megabytes of which one kernel is needed, so reading it whole would cost more than the rest of a report.
        #[allow(unsafe_code)]
        let bytes = unsafe { Mmap::map(&file) }.map_err(|error| format!("{error}; give a regular file"))?;
        Self::new(bytes, raw_target)
    }

    pub fn new(
        bytes: impl Deref<Target = [u8]> + Send + Sync + 'static,
        raw_target: Option<Processor>,
    ) -> Result<Self, String> {
        let (processor, functions, segments) = match raw_target {
            _ if bytes.is_empty() => return Err("it is empty; copy it again".into()),
            _ if bytes.starts_with(b"\x7fELF") => index(&bytes)?,
            _ if bytes.starts_with(b"__CLANG_OFFLOAD_BUNDLE__") || bytes.starts_with(b"CCOB") => {
                return Err("it is an offload bundle; take the GPU's code object out with clang-offload-bundler".into());
            }
            Some(processor) => (processor, Vec::new(), vec![(0, 0..bytes.len())]),
            None => return Err("it is not an ELF file; if it is raw instructions, name their GPU with --target".into()),
        };
        Ok(Self {
            processor,
            functions,
            segments,
            resources: OnceLock::new(),
            metadata: OnceLock::new(),
            bytes: Box::new(bytes),
        })
    }

    pub fn elf(&self) -> Option<Elf<'_>> {
        Elf::parse(&**self.bytes).ok()
    }

    /// The executable bytes from `address` on.
    pub fn bytes_at(&self, address: u64) -> Option<&[u8]> {
        let (start, range) = segment_from(&self.segments, address)?;
        self.bytes.get(range.clone())?.get(usize::try_from(address - start).ok()?..).filter(|rest| !rest.is_empty())
    }

    pub fn decode(&self, address: u64) -> Option<Decoded> {
        isa::decode(self.processor.target, self.bytes_at(address)?)
    }

    pub fn resources(&self, entry: u64) -> Option<Resources> {
        let read = || self.elf().map(|elf| kernel::descriptors(&elf, self.processor.target)).unwrap_or_default();
        self.resources.get_or_init(read).get(&entry).copied()
    }

    pub fn metadata(&self, symbol: &str) -> Option<&Metadata> {
        self.metadata.get_or_init(|| self.elf().as_ref().map(kernel::metadata).unwrap_or_default()).get(symbol)
    }

    pub fn entries(&self) -> Vec<u64> {
        match self.functions.as_slice() {
            [] => self.segments.iter().map(|(start, _)| *start).collect(),
            functions => functions.iter().map(|function| function.start.address).collect(),
        }
    }
}

fn index(bytes: &[u8]) -> Result<(Processor, Vec<Function>, Vec<Segment>), String> {
    let elf = Elf::parse(bytes).map_err(|error| format!("it is cut or damaged ({error}); copy it again"))?;
    let header = elf.elf_header();
    if header.e_machine(LittleEndian) != EM_AMDGPU {
        return Err(
            "it is a host program or library, not GPU code; give the code object that the profiler saved".into()
        );
    }
    let flags = header.e_flags(LittleEndian).0;
    let processor = Processor::from_elf_flags(flags).ok_or_else(|| {
        format!(
            "it is for a GPU that wavetap does not know (ELF machine {:#x}); gfx90a to gfx1250 are known",
            flags as u8
        )
    })?;

    let segment =
        |address, (offset, size): (u64, u64)| (address, offset as usize..offset.saturating_add(size) as usize);
    let loaded = elf
        .elf_program_headers()
        .iter()
        .filter(|it| it.p_type(LittleEndian) == PT_LOAD && it.p_flags(LittleEndian).contains(PF_X));
    let mut segments: Vec<_> =
        loaded.map(|it| segment(it.p_vaddr(LittleEndian), it.file_range(LittleEndian))).collect();
    if segments.is_empty() {
        // An object that was never linked has only sections.
        let text = elf.sections().filter(|section| section.kind() == SectionKind::Text);
        segments
            .extend(text.filter_map(|it| Some(segment(it.address(), it.file_range().filter(|range| range.1 > 0)?))));
    }
    segments.sort_by_key(|(address, _)| *address);
    let functions = functions(&elf, &segments);
    Ok((processor, functions, segments))
}

/// The last segment that starts at or before `address`. It may end before it.
fn segment_from(segments: &[Segment], address: u64) -> Option<&Segment> {
    segments[..segments.partition_point(|(start, _)| *start <= address)].last()
}

fn functions(elf: &Elf, segments: &[Segment]) -> Vec<Function> {
    let symbols =
        elf.symbols().chain(elf.dynamic_symbols()).filter(|it| it.kind() == SymbolKind::Text && !it.is_undefined());
    let mut symbols: Vec<_> =
        symbols.map(|it| (it.address(), it.size(), it.name_bytes().unwrap_or_default())).collect();
    symbols.sort_by_key(|symbol| symbol.0);
    symbols.dedup_by_key(|symbol| symbol.0);
    let nexts = symbols.iter().skip(1).map(|symbol| symbol.0).chain([u64::MAX]);
    let function = |(&(start, size, name), next): (&(u64, u64, &[u8]), u64)| {
        let (address, range) = segment_from(segments, start)?;
        // Assembly often gives no size.
        let end = if size == 0 { next } else { start.saturating_add(size).min(next) };
        let end = end.min(address.saturating_add(range.len() as u64));
        Some(Function { symbol: String::from_utf8_lossy(name).into_owned(), start: Pc::absolute(start), end })
    };
    symbols.iter().zip(nexts).filter_map(function).collect()
}
