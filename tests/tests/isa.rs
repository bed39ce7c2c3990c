//! `wavetap_core::isa` without LLVM. `tools/tests/sweep.rs` compares every opcode with LLVM.

use wavetap_analysis::demo;
use wavetap_core::isa::{self, Class, Shape};
use wavetap_core::{Generation, Processor, Target};

fn decode(target: Target, words: &[u32]) -> Option<(Option<&'static str>, u32, Class)> {
    let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    isa::decode(target, &bytes).map(|it| (it.mnemonic, it.shape.size, it.shape.class))
}

#[test]
fn bytes_and_text_give_one_shape() {
    let kernel = demo::kernel();
    assert_eq!(kernel.len(), 23);
    for statement in kernel {
        let decoded = isa::decode(Target::Gfx942, &statement.bytes).unwrap();
        assert!(statement.text.starts_with(decoded.mnemonic.unwrap()), "{}", statement.text);
        assert_eq!(
            decoded.shape,
            Shape::from_text(Generation::Gfx9, statement.text.as_bytes(), statement.bytes.len() as u32)
        );
    }
}

#[test]
fn operands_can_lengthen_an_instruction() {
    let mov = |target, source: u32| decode(target, &[0x7e00_0200 | source, 0, 0]).unwrap().1;
    assert_eq!([0x101, 0xff, 0xfa, 0xf9].map(|source| mov(Target::Gfx942, source)), [4, 8, 8, 8]);
    assert_eq!([0x101, 0xff, 0xfa, 0xe9].map(|source| mov(Target::Gfx1100, source)), [4, 8, 8, 8]);
    assert_eq!(decode(Target::Gfx942, &[0x7e00_02ff]), None);
}

#[test]
fn stray_bits_and_unknown_opcodes_keep_their_formats_length() {
    assert_eq!(decode(Target::Gfx1100, &[0xd581_0000, 0x03fd_ff01]), Some((Some("v_mov_b32"), 8, Class::Valu)));
    assert_eq!(decode(Target::Gfx1200, &[0xee3f_c000, 0, 0]), Some((None, 12, Class::Vmem)));
    assert_eq!(decode(Target::Gfx942, &[u32::MAX]), Some((None, 4, Class::Unknown)));
}

#[test]
fn a_branchs_operand_may_be_spelled_in_several_ways() {
    for text in
        ["s_branch 65534", "\ts_branch -2 ", "s_branch 0xfffe", "s_branch 65534 // 000000001008: BF82FFFE <k+0x4>"]
    {
        assert_eq!(
            Shape::from_text(Generation::Gfx9, text.as_bytes(), 4).branch_target(0x1008),
            Some(0x1004),
            "{text}"
        );
    }
}

#[test]
fn a_processor_is_found_by_name_or_by_flags() {
    assert_eq!(Processor::from_name("GFX942:sramecc+:xnack-"), Processor::from_elf_flags(0x54c));
    assert_eq!(Processor::from_name("gfx1151").map(|it| it.target), Some(Target::Gfx1150));
    assert_eq!(Processor::from_name("gfx803"), None);
}
