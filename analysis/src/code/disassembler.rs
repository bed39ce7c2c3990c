//! Operand text, from `llvm-objdump`. It runs as a child process, because bad bytes can crash it.

use super::binary::Binary;
use object::write::{Object, StandardSection};
use object::{Architecture, BinaryFormat, Endianness};
use std::cmp::Reverse;
use std::collections::HashMap;
use std::env;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use wavetap_core::Processor;
use wavetap_core::isa::{Class, Decoded};

const NAME: &str = "llvm-objdump";

/// The programs to try: the one that `WAVETAP_OBJDUMP` names, or else ROCm's and then the newest on the path.
static CANDIDATES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    if let Some(chosen) = env::var_os("WAVETAP_OBJDUMP") {
        return vec![chosen.into()];
    }
    let rocm = env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into());
    // A relative entry would run a program from whatever folder the capture came in.
    let folders: Vec<_> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|it| it.is_absolute()).collect();
    let version = |entry: std::fs::DirEntry| {
        let version = match entry.file_name().to_str()?.strip_prefix(NAME)? {
            "" => 0,
            suffix => suffix.strip_prefix('-')?.parse::<u32>().ok()?,
        };
        Some((Reverse(version), entry.path()))
    };
    let mut found: Vec<_> =
        folders.iter().flat_map(|it| it.read_dir()).flatten().flatten().filter_map(version).collect();
    found.sort_by_key(|(version, _)| *version);
    found.dedup_by_key(|(version, _)| *version);
    [Path::new(&rocm).join("llvm/bin").join(NAME)].into_iter().chain(found.into_iter().map(|(_, path)| path)).collect()
});

/// The text of the instruction at each address, and whether a disassembler gave it.
pub(super) fn texts(binary: &Binary, addresses: &[u64]) -> (Vec<String>, bool) {
    let mut code = Vec::new();
    let mut gather = |&address: &u64| {
        let (decoded, start) = (binary.decode(address)?, code.len());
        code.extend(binary.bytes_at(address)?.iter().take(decoded.shape.size as usize));
        Some((decoded, start))
    };
    let instructions: Vec<_> = addresses.iter().map(&mut gather).collect();

    // A program that is too old for the GPU prints nothing, or another GPU's instructions.
    let fits = |lines: &HashMap<usize, String>| {
        let agrees = |(decoded, start): &&(Decoded, usize)| {
            let mnemonic = decoded.mnemonic.and_then(|it| it.split(' ').next());
            lines.get(start).zip(mnemonic).is_some_and(|(text, mnemonic)| text.starts_with(mnemonic))
        };
        instructions.iter().flatten().filter(agrees).count() * 2 > instructions.len()
    };
    let mut lines = CANDIDATES.iter().filter_map(|program| run(program, binary.processor, &code)).find(fits);
    let has_operands = lines.is_some();
    let mut text = |(decoded, start): (Decoded, usize)| {
        let bytes = &code[start..][..decoded.shape.size as usize];
        lines
            .as_mut()
            .and_then(|lines| lines.remove(&start))
            .unwrap_or_else(|| plain_text(decoded, bytes, has_operands))
    };
    (instructions.iter().map(|it| it.map(&mut text).unwrap_or_default()).collect(), has_operands)
}

/// The mnemonic and any branch offset. If the disassembler rejected the instruction, its words are shown as well.
fn plain_text(decoded: Decoded, bytes: &[u8], is_rejected: bool) -> String {
    let words =
        || Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| format!("{:#010x}", u32::from_le_bytes(it)))).join(", ");
    match decoded.mnemonic {
        None => format!(".long {}", words()),
        Some(mnemonic) if decoded.shape.class == Class::Branch => {
            format!("{mnemonic} {}", decoded.shape.branch_offset as u16)
        }
        Some(mnemonic) if is_rejected => format!("{mnemonic} ; {}", words()),
        Some(mnemonic) => mnemonic.into(),
    }
}

/// The instructions that `program` finds in `code`, by their offsets.
fn run(program: &Path, processor: Processor, code: &[u8]) -> Option<HashMap<usize, String>> {
    let mut input = tempfile::tempfile().ok()?;
    input.write_all(&wrap(processor, code)?).and_then(|()| input.rewind()).ok()?;
    let arguments = ["--disassemble", "--disassemble-zeroes", &format!("--mcpu={}", processor.name), "-"];
    let output = Command::new(program).args(arguments).stdin(input).stderr(Stdio::null()).output().ok()?;
    // Each line is `text // OFFSET: WORDS`.
    let line = |line: &str| {
        let (text, comment) = line.split_once("// ")?;
        let offset = usize::from_str_radix(comment.split_once(':')?.0, 16).ok()?;
        Some((offset, text.trim().to_owned())).filter(|(_, text)| !text.starts_with('.'))
    };
    Some(String::from_utf8_lossy(&output.stdout).lines().filter_map(line).collect())
}

/// An object file that holds nothing but `code`.
fn wrap(processor: Processor, code: &[u8]) -> Option<Vec<u8>> {
    // The writer knows no GPU, so the machine and its flags are set afterwards.
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let text = object.section_id(StandardSection::Text);
    object.append_section_data(text, code, 4);
    let mut bytes = object.write().ok()?;
    bytes[18..20].copy_from_slice(&object::elf::EM_AMDGPU.0.to_le_bytes());
    bytes[48] = processor.elf_machine;
    Some(bytes)
}
