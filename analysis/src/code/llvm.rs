//! LLVM's disassemblers. They run as child processes, because bad bytes can crash them.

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

/// The first needs less time and memory. The second is the one that ROCm promises to have.
const NAMES: [&str; 2] = ["llvm-mc", "llvm-objdump"];

/// The programs to try: the one that `WAVETAP_DISASSEMBLER` names, or else ROCm's and then the newest on the path.
pub(super) static PROGRAMS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    if let Some(chosen) = env::var_os("WAVETAP_DISASSEMBLER") {
        return vec![chosen.into()];
    }
    let rank = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let (kind, suffix) = NAMES.iter().enumerate().find_map(|(kind, it)| Some((kind, name.strip_prefix(it)?)))?;
        let version = if suffix.is_empty() { 0 } else { suffix.strip_prefix('-')?.parse::<u32>().ok()? };
        Some(((Reverse(version), kind), entry.path()))
    };
    // A relative entry would run a program from whatever folder the capture came in.
    let folders: Vec<_> =
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(|it| it.is_absolute()).collect();
    let mut found: Vec<_> = folders.iter().flat_map(|it| it.read_dir()).flatten().flatten().filter_map(rank).collect();
    found.sort_by_key(|(rank, _)| *rank);
    found.dedup_by_key(|(rank, _)| *rank);
    let rocm = Path::new(&env::var_os("ROCM_PATH").unwrap_or("/opt/rocm".into())).join("llvm/bin");
    NAMES.iter().map(|name| rocm.join(name)).chain(found.into_iter().map(|(_, path)| path)).collect()
});

/// The text that `program` gives to each instruction, if it gives one.
pub(super) fn disassemble(program: &Path, processor: Processor, code: &[&[u8]]) -> Option<Vec<Option<String>>> {
    let mut command = Command::new(program);
    command.arg("--disassemble").arg(format!("--mcpu={}", processor.name));
    let is_objdump = program.file_name()?.to_string_lossy().contains("objdump");
    let mut texts = if is_objdump { with_objdump(command, processor, code) } else { with_mc(command, code) }?;
    texts.resize(code.len(), None);
    Some(texts)
}

fn run(command: &mut Command, input: &[u8]) -> Option<String> {
    let mut file = tempfile::tempfile().ok()?;
    file.write_all(input).and_then(|()| file.rewind()).ok()?;
    let output = command.stdin(file).stderr(Stdio::null()).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// It prints no addresses, and nothing for what it rejects, so an odd `s_nop` follows each instruction as a divider.
fn with_mc(mut command: Command, code: &[&[u8]]) -> Option<Vec<Option<String>>> {
    let mut input = Vec::new();
    for bytes in code {
        writeln!(input, "{bytes:?} [0xa5 0x5a 0x80 0xbf]").ok()?;
    }
    let output = run(command.arg("--triple=amdgcn-amd-amdhsa"), &input)?;
    let only_line = |lines: &str| {
        let mut lines = lines.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('.'));
        lines
            .next()
            .filter(|_| lines.next().is_none())
            .map(|line| line.split(" ;").next().unwrap_or(line).trim_end().to_owned())
    };
    Some(output.split("s_nop 0x5aa5").map(only_line).collect())
}

fn with_objdump(mut command: Command, processor: Processor, code: &[&[u8]]) -> Option<Vec<Option<String>>> {
    // The writer knows no GPU, so the machine and its flags are set afterwards.
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    let section = object.section_id(StandardSection::Text);
    let offsets: Vec<_> = code.iter().map(|bytes| object.append_section_data(section, bytes, 4)).collect();
    let mut input = object.write().ok()?;
    input[18..20].copy_from_slice(&object::elf::EM_AMDGPU.0.to_le_bytes());
    input[48] = processor.elf_machine;
    // Each line is `text // OFFSET: WORDS`.
    let line = |line: &str| {
        let (text, comment) = line.split_once("// ")?;
        let offset = u64::from_str_radix(comment.split_once(':')?.0, 16).ok()?;
        Some((offset, text.trim().to_owned())).filter(|(_, text)| !text.starts_with('.'))
    };
    let mut lines: HashMap<_, _> =
        run(command.args(["--disassemble-zeroes", "-"]), &input)?.lines().filter_map(line).collect();
    Some(offsets.iter().map(|offset| lines.remove(offset)).collect())
}
