//! One file of code: a code object, raw instructions, or a listing.

use super::binary::Binary;
use super::facts::{Operands, Written};
use super::{Function, Listing, Location, Metadata};
use crate::Error;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use wavetap_core::bits::word_at;
use wavetap_core::isa::{Class, Shape};
use wavetap_core::sqtt::Pc;
use wavetap_core::{Generation, Processor, Resources};

pub(super) enum Content {
    Binary(Binary),
    Text(Arc<Listing>),
}

/// A file of code. It is read on first use.
pub struct CodeFile {
    /// Where it is.
    pub path: PathBuf,
    content: OnceLock<Result<Content, String>>,
}

fn read(path: &Path, raw_target: Option<Processor>) -> Result<Content, String> {
    if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")) {
        let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
        return Ok(Content::Text(Listing::from_code_json(&bytes)?.into()));
    }
    Binary::open(path, raw_target).map(Content::Binary)
}

impl CodeFile {
    pub(crate) fn lazy(path: PathBuf) -> Arc<Self> {
        Arc::new(Self { path, content: OnceLock::new() })
    }

    /// A code object that is not in a file.
    pub fn in_memory(name: PathBuf, bytes: Vec<u8>) -> Result<Arc<Self>, Error> {
        match Binary::new(bytes, None) {
            Ok(binary) => Ok(Arc::new(Self { path: name, content: Ok(Content::Binary(binary)).into() })),
            Err(reason) => Err(Error::Code { path: name, reason }),
        }
    }

    pub(crate) fn from_listing(name: PathBuf, listing: Listing) -> Arc<Self> {
        Arc::new(Self { path: name, content: Ok(Content::Text(listing.into())).into() })
    }

    pub(super) fn content(&self) -> Result<&Content, &str> {
        self.content.get_or_init(|| read(&self.path, None)).as_ref().map_err(String::as_str)
    }

    fn binary(&self) -> Option<&Binary> {
        if let Ok(Content::Binary(binary)) = self.content() { Some(binary) } else { None }
    }

    /// Why it cannot be used, if it cannot.
    pub fn fault(&self) -> Option<&str> {
        self.content().err()
    }

    /// The GPU that it was built for. A listing does not say.
    pub fn processor(&self) -> Option<Processor> {
        Some(self.binary()?.processor)
    }

    /// The function that holds `pc`.
    pub fn function(&self, pc: Pc) -> Option<&Function> {
        match self.content().ok()? {
            Content::Binary(binary) => Function::find(&binary.functions, Pc::absolute(pc.address)),
            Content::Text(listing) => Function::find(&listing.functions, pc),
        }
    }

    /// The addresses at which its code can be entered: its functions, or the start of raw instructions.
    pub fn entries(&self) -> Vec<u64> {
        self.binary().map_or(Vec::new(), Binary::entries)
    }

    pub(super) fn holds(&self, pc: Pc) -> bool {
        self.content().is_ok_and(|content| match content {
            Content::Binary(binary) => binary.bytes_at(pc.address).is_some(),
            Content::Text(listing) => listing.lines.contains_key(&pc),
        })
    }

    pub(super) fn shape(&self, generation: Generation, pc: Pc) -> Option<Shape> {
        match self.content().ok()? {
            Content::Binary(binary) if binary.processor.target.generation() != generation => None,
            Content::Binary(binary) => Some(binary.decode(pc.address)?.shape),
            Content::Text(listing) => listing.shape(generation, pc),
        }
    }

    pub(super) fn written(&self, generation: Generation, pc: Pc, class: Class) -> Option<Written<'_>> {
        let (target, mnemonic, operands) = match self.content().ok()? {
            Content::Binary(binary) => {
                let operation = word_at(binary.bytes_at(pc.address)?, if class == Class::ScaledMatrix { 8 } else { 0 });
                (Some(binary.processor.target), binary.decode(pc.address)?.mnemonic?, Operands::Bits(operation))
            }
            Content::Text(listing) => {
                let text = listing.lines.get(&pc)?.text.split(['/', ';']).next()?.trim_end();
                let (mnemonic, operands) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
                (None, mnemonic, Operands::Text(operands))
            }
        };
        Some(Written { generation, target, class, mnemonic, operands })
    }

    /// What the descriptor says of the kernel that starts at `entry`.
    pub fn resources(&self, entry: Pc) -> Option<Resources> {
        self.binary()?.resources(entry.address)
    }

    /// What the metadata says of it.
    pub fn metadata(&self, entry: Pc) -> Option<&Metadata> {
        self.binary()?.metadata(&self.function(entry)?.symbol)
    }
}

/// Code that the caller names, because the capture lacks it or does not say where it was loaded.
#[derive(Clone)]
pub struct Given {
    /// The file.
    pub file: Arc<CodeFile>,
    /// Where it was loaded, for traces whose addresses are absolute.
    pub address: Option<u64>,
}

impl Given {
    /// Reads a code object, a `code.json`, or raw instructions for `raw_target`.
    pub fn open(path: PathBuf, address: Option<u64>, raw_target: Option<Processor>) -> Result<Self, Error> {
        match read(&path, raw_target) {
            Ok(content) => Ok(Self { file: Arc::new(CodeFile { path, content: Ok(content).into() }), address }),
            Err(reason) => Err(Error::Code { path, reason }),
        }
    }

    /// Where `pc` would be in this file. For a code object that has an id, it must lie in one of the file's functions.
    pub(super) fn locate(&self, pc: Pc) -> Option<Location<'_>> {
        let pc = match (pc.code_object, self.file.binary()) {
            (0, Some(_)) => Pc::absolute(pc.address.checked_sub(self.address?)?),
            (_, Some(_)) => self.file.function(pc).map(|_| pc)?,
            (_, None) => pc,
        };
        Some(Location { file: &self.file, pc })
    }
}
