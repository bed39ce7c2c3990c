//! A program as text.

use crate::ENTRY;
use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use wavetap_core::Generation;
use wavetap_core::isa::Shape;
use wavetap_core::sqtt::{Code, Pc};

/// Each instruction's length and text.
#[derive(Clone, Debug, Default)]
pub struct Assembly(pub HashMap<Pc, (u32, String)>);

/// The address of the kernel's instruction number `line`, counted from 0.
pub const fn pc(line: usize) -> Pc {
    Pc { code_object: 1, address: ENTRY + 4 * line as u64 }
}

impl Assembly {
    /// The kernel with these instructions, which are separated by `;` and are four bytes each.
    pub fn new(text: &str) -> Self {
        Self(text.split(';').enumerate().map(|(line, text)| (pc(line), (4, text.trim().into()))).collect())
    }

    /// The `isa.tsv` of a real capture.
    pub fn of_capture(folder: &Path) -> Self {
        let row = |row: &str| {
            let [object, address, size, text] = row.splitn(4, '\t').collect::<Vec<_>>()[..] else { return None };
            let pc = Pc { code_object: object.parse().ok()?, address: u64::from_str_radix(address, 16).ok()? };
            Some((pc, (size.parse().ok()?, text.to_owned())))
        };
        let rows = std::fs::read_to_string(folder.join("isa.tsv")).expect("cannot read isa.tsv");
        Self(rows.lines().map(|line| row(line).expect("a bad row in isa.tsv")).collect())
    }

    /// What llvm-objdump lists of a code object, as the first that was loaded.
    pub fn of_elf(path: &Path) -> Self {
        let listing = Command::new("llvm-objdump-22").arg("-d").arg(path).output().expect("cannot run llvm-objdump-22");
        let row = |row: &str| {
            let (text, comment) = row.split_once("//")?;
            let (address, words) = comment.split_once(':')?;
            let pc = Pc { code_object: 1, address: u64::from_str_radix(address.trim(), 16).ok()? };
            let size = 4 * words.split_whitespace().take_while(|word| !word.starts_with('<')).count();
            Some((pc, (size as u32, text.trim().to_owned())))
        };
        Self(String::from_utf8_lossy(&listing.stdout).lines().filter_map(row).collect())
    }

    /// The program as rocprofv3's `code.json`, as one function with this symbol and source file.
    pub fn code_json(&self, symbol: &str, source: &str) -> String {
        let mut lines: Vec<_> = self.0.iter().collect();
        lines.sort();
        let row = |pc: &Pc, text: &str, line| {
            serde_json::json!([text, 0, line, format!("{source}:{line}"), pc.code_object, pc.address, 0, 0])
        };
        let label = lines.first().map(|(pc, _)| row(pc, &format!("; {symbol}"), 0));
        let rows = label.into_iter().chain(lines.iter().zip(1..).map(|((pc, (_, text)), line)| row(pc, text, line)));
        serde_json::json!({ "code": Vec::from_iter(rows), "version": "3.0.0" }).to_string()
    }
}

impl Code for &Assembly {
    fn shape(&mut self, generation: Generation, pc: Pc) -> Option<Shape> {
        self.0.get(&pc).map(|(size, text)| Shape::from_text(generation, text.as_bytes(), *size))
    }
}
