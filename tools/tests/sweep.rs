//! `wavetap_core::isa` against LLVM 22.

use wavetap_core::isa::{self, Class, Encoding, Shape};
use wavetap_core::{Generation, Target};
use wavetap_tools::llvm::Llvm;
use wavetap_tools::probe::{self, Candidate};
use wavetap_tools::tables;

/// Compares one instruction, and says whether LLVM accepted it.
fn compare(llvm: &Llvm, target: Target, candidate: Candidate, differences: &mut Vec<String>) -> bool {
    let bytes = candidate.bytes();
    let Some(theirs) = llvm.read(&bytes) else { return false };
    let ours = isa::decode(target, &bytes).expect("no instruction is longer than MAX_SIZE");
    // LLVM also accepts what no GPU does: a literal in a format that has none or as a barrier's number, two
    // literals, and gfx9's v_fma_mix on RDNA.
    let has_sources = Encoding::of(target.generation(), candidate.0).is_some_and(|(_, it)| !it.sources.is_empty());
    let has_bad_literal =
        theirs.size == ours.shape.size + 4 && ["lit(", "/*Invalid "].iter().any(|it| theirs.text.contains(it));
    let is_old_mix = target.generation() > Generation::Gfx9 && matches!((candidate.0 >> 16) as u16, 0xd3a0..=0xd3a2);
    let has_bad_wide_literal = ["fmamk", "fmaak", "_barrier"].iter().any(|it| theirs.text.contains(it))
        && theirs.text.contains("lit64(")
        && theirs.size > ours.shape.size;
    if is_old_mix || has_bad_wide_literal || !has_sources && has_bad_literal {
        return false;
    }
    let mut shape = Shape::from_text(target.generation(), theirs.text.as_bytes(), theirs.size);
    if theirs.text.contains("_g_fork") || theirs.text.contains("_join") {
        shape.branch_offset = ours.shape.branch_offset; // These branch through registers.
    }
    if ours.mnemonic != Some(&theirs.mnemonic()) || ours.shape != shape {
        differences.push(format!("{target:?} {candidate:x?}: {ours:?}, but LLVM has {theirs:?}"));
    }
    true
}

fn assert_none(differences: &[String]) {
    let shown: Vec<_> = differences.iter().step_by(differences.len() / 40 + 1).map(String::as_str).collect();
    assert!(differences.is_empty(), "{} differ, among them:\n{}", differences.len(), shown.join("\n"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn the_committed_tables_are_what_the_generator_writes() {
    for generation in Generation::ALL {
        let committed = std::fs::read_to_string(tables::path(generation)).unwrap();
        assert!(committed == tables::source(generation).unwrap(), "{generation} is stale: run isa-tables");
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn every_opcode_agrees_with_every_special_source() {
    let mut differences = Vec::new();
    for target in Target::ALL {
        let llvm = Llvm::new(target).unwrap();
        let opcodes = probe::opcodes(&llvm, target);
        assert!(opcodes.len() > 1000, "{target:?} has only {} opcodes", opcodes.len());
        for found in opcodes {
            assert!(compare(&llvm, target, found.example, &mut differences));
            let class = isa::decode(target, &found.example.bytes()).unwrap().shape.class;
            assert!(class != Class::Unknown || found.encoding.name == "EXP", "{} has no class", found.reading.text);
            for source in found.encoding.sources {
                for value in [0xe9, 0xea, 0xf9, 0xfa, 0xfe, 0xff, 0x1ff] {
                    compare(&llvm, target, found.example.with(*source, value), &mut differences);
                }
            }
        }
    }
    assert_none(&differences);
}

/// Knows nothing of the probe's operands, so it also finds opcodes and formats that the tables miss.
#[test]
#[ignore = "needs LLVM 22"]
fn random_instructions_agree() {
    let mut state = 1u64;
    let mut random = move || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state ^ state >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93).rotate_left(32)
    };
    let mut differences = Vec::new();
    for target in Target::ALL {
        let llvm = Llvm::new(target).unwrap();
        let formats = Encoding::all(target.generation());
        let mut accepted = 0;
        for round in 0..200_000 {
            // LLVM wants unused fields to be zero, so most rounds set few bits.
            let operands = (0..round % 4).fold(random(), |word, _| word & random());
            let word = match formats.get(random() as usize % (formats.len() + 2)) {
                Some(format) => format.word(random() as u16) | operands & !format.selector.put(u64::MAX),
                None => random() & 0xffff_0000 | operands,
            };
            accepted += usize::from(compare(&llvm, target, Candidate(word, 0), &mut differences));
        }
        assert!(accepted > 20_000, "LLVM accepted only {accepted} instructions of {target:?}");
    }
    assert_none(&differences);
}

#[test]
#[ignore = "needs LLVM 22"]
fn scaled_matrix_instructions_agree() {
    let (llvm, mut differences) = (Llvm::new(Target::Gfx950).unwrap(), Vec::new());
    for opcode in [0xd3ad, 0xd3ae] {
        let candidate = Candidate(0x0002_3318_d3ac_0000, 0x0402_1904_0000_0800 | opcode << 16);
        assert!(compare(&llvm, Target::Gfx950, candidate, &mut differences));
        assert_eq!(isa::decode(Target::Gfx950, &candidate.bytes()).unwrap().shape.class, Class::ScaledMatrix);
    }
    let llvm = Llvm::new(Target::Gfx1250).unwrap();
    for scale in [0x0402_0902_cc35_0000, 0x0402_0902_cc3a_0000] {
        for matrix in [0x04a2_3108_cc33_0000, 0x1c02_0108_cc88_4000] {
            assert!(compare(&llvm, Target::Gfx1250, Candidate(scale, matrix), &mut differences));
        }
    }
    assert_none(&differences);
}
