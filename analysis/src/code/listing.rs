//! Code as text, and rocprofv3's `code.json`, which holds it in that form.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use std::collections::BTreeMap;
use std::sync::Arc;
use wavetap_core::Generation;
use wavetap_core::isa::{MAX_SIZE, Shape};
use wavetap_core::sqtt::Pc;

/// Instructions with their text and source.
#[derive(Debug, Default)]
pub struct Listing {
    /// The instructions.
    pub lines: BTreeMap<Pc, Line>,
    /// The functions that they belong to, sorted and without overlaps.
    pub functions: Vec<Function>,
}

/// One instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    /// Its text, in LLVM's syntax.
    pub text: String,
    /// `path:line`, with inlined frames joined by ` -> `, innermost first. It is empty without debug information.
    pub source: String,
    /// The symbols of those frames' functions, if the debug information has them.
    pub functions: Vec<Arc<str>>,
}

/// What stands between the frames of a [`Line::source`].
pub const FRAME_SEPARATOR: &str = " -> ";

/// A frame's path and line.
pub fn split_frame(frame: &str) -> Option<(&str, u32)> {
    frame.rsplit_once(':').and_then(|(path, line)| Some((path, line.parse().ok()?)))
}

/// A symbol's C++ name, if it is a mangled one.
pub fn demangled(symbol: &str) -> Option<String> {
    // A plain name such as `f` would otherwise be read as a type.
    cpp_demangle::Symbol::new(symbol.starts_with("_Z").then_some(symbol)?).ok()?.demangle().ok()
}

/// A kernel or a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Its name in the symbol table.
    pub symbol: String,
    /// Its first instruction.
    pub start: Pc,
    /// The address after its last.
    pub end: u64,
}

impl Function {
    /// The function in a sorted list that holds `pc`.
    pub(super) fn find(functions: &[Self], pc: Pc) -> Option<&Self> {
        let function = functions[..functions.partition_point(|it| it.start <= pc)].last()?;
        (function.start.code_object == pc.code_object && pc.address < function.end).then_some(function)
    }

    /// Its C++ name, if its symbol is a mangled one.
    pub fn demangled(&self) -> Option<String> {
        demangled(&self.symbol)
    }
}

#[derive(Deserialize)]
struct CodeJson {
    /// Each row's text, a flag, its number, its source, its code object and its address. Totals follow.
    #[serde(deserialize_with = "Option::deserialize")]
    code: Option<Vec<Vec<Value>>>,
    #[serde(rename = "top_n")]
    from_rocprofv2: Option<IgnoredAny>,
}

impl Listing {
    /// Reads rocprofv3's `code.json`.
    pub fn from_code_json(bytes: &[u8]) -> Result<Self, String> {
        let (text, ..) = encoding_rs::UTF_8.decode(bytes);
        let json: CodeJson = serde_json::from_str(&text)
            .map_err(|error| format!("it is not a code.json as rocprofv3 writes it ({error}); copy it again"))?;
        if json.from_rocprofv2.is_some() {
            return Err("it is from rocprofv2, whose rows lack usable addresses; give the code object instead".into());
        }
        let mut listing = Self::default();
        for (number, row) in json.code.iter().flatten().enumerate() {
            let columns = || {
                let [text, _, _, source, code_object, address, ..] = row.as_slice() else { return None };
                let pc = Pc { code_object: code_object.as_u64()?, address: address.as_u64()? };
                Some((text.as_str()?.trim(), source.as_str().unwrap_or_default().trim(), pc))
            };
            let (text, source, pc) = columns().ok_or_else(|| {
                format!("row {number} of \"code\" lacks its text, code object or address; use the file as rocprofv3 wrote it")
            })?;
            listing.push(pc, text, source);
        }
        listing.functions.sort_by_key(|function| function.start);
        Ok(listing)
    }

    /// Adds an instruction to the last function, or starts a function if `text` is `; symbol`.
    pub(crate) fn push(&mut self, pc: Pc, text: &str, source: &str) {
        if let Some(symbol) = text.strip_prefix(';') {
            return self.functions.push(Function { symbol: symbol.trim().into(), start: pc, end: pc.address });
        }
        if let Some(function) = self.functions.last_mut().filter(|it| it.start.code_object == pc.code_object) {
            function.end = function.end.max(pc.address.saturating_add(1));
        }
        self.lines.insert(pc, Line { text: text.into(), source: source.into(), functions: Vec::new() });
    }

    /// A listing has no lengths, so each instruction is taken to reach to the next.
    pub(super) fn shape(&self, generation: Generation, pc: Pc) -> Option<Shape> {
        let mut lines = self.lines.range(pc..);
        let (_, line) = lines.next().filter(|(at, _)| **at == pc)?;
        let next = lines.next().filter(|(next, _)| next.code_object == pc.code_object);
        let size = next.map(|(next, _)| next.address - pc.address).filter(|&size| size <= MAX_SIZE as u64);
        Some(Shape::from_text(generation, line.text.as_bytes(), size.unwrap_or(4) as u32))
    }
}
