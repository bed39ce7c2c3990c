//! Each RDNA generation's tokens, as changes to the generation before.

use super::rdna::{Data, Format, Kind, Layout, Place, Recent, SLOT, Start, Timestamp, VECTOR_CODE};
use crate::bits::{Field, bit, bits};

pub(super) const FLAGS: [Field; 2] = [bits(16, 17), bits(19, 23)];

#[derive(Clone, Copy, Debug)]
pub(super) struct Layouts {
    pub by_byte: [Layout; 256],
    /// The newest layout of each kind.
    pub by_kind: [Option<Layout>; Kind::Invalid as usize + 1],
}

/// A kind, its prefix, the prefix's width, the token's length in bits, and its delta.
type Row = (Kind, u8, u8, u8, Field);

impl Layouts {
    const INVALID: Self = {
        let layout = Layout { kind: Kind::Invalid, prefix: 0b0111, nibbles: 1, delta: Field::ABSENT, bias: 0 };
        let mut layouts = Self { by_byte: [layout; _], by_kind: [None; _] };
        layouts.by_kind[Kind::Invalid as usize] = Some(layout);
        layouts
    };

    /// Adds rows. A later row wins where prefixes overlap.
    const fn with(mut self, mut rows: &[Row]) -> Self {
        while let [(kind, prefix, width, length, delta), rest @ ..] = rows {
            // Any token can carry less time than this.
            let bias = if matches!(kind, Kind::Time) { 4 } else { 0 };
            let layout = Layout { kind: *kind, prefix: *prefix, nibbles: *length / 4, delta: *delta, bias };
            let mut byte = *prefix as usize;
            while byte < 256 {
                self.by_byte[byte] = layout;
                byte += 1 << *width;
            }
            (self.by_kind[*kind as usize], rows) = (Some(layout), rest);
        }
        self
    }

    /// gfx1250's tokens fill whole bytes, and a vector token's code stands for its delta.
    const fn in_bytes(mut self) -> Self {
        let mut byte = 0;
        while byte < 256 {
            let layout = &mut self.by_byte[byte];
            layout.nibbles = layout.nibbles.next_multiple_of(2);
            layout.bias = match layout.kind {
                Kind::Time => 1,
                Kind::Vector => Recent::meaning(VECTOR_CODE.byte(byte as u64)).1,
                _ => 0,
            };
            if let Some(newest) = &mut self.by_kind[layout.kind as usize]
                && newest.prefix as usize == byte
            {
                *newest = *layout;
            }
            byte += 1;
        }
        self
    }
}

const fn place(array: u8, wgp_width: u8, slot: u8) -> Place {
    Place {
        array: bit(array),
        simd: bits(array + 1, array + 2),
        wgp: bits(array + 3, array + 2 + wgp_width),
        slot: bits(slot, slot + 4),
    }
}

pub(super) static GFX10: Format = Format {
    layouts: Layouts::INVALID.with(&[
        (Kind::Instruction, 0b010, 3, 20, bits(4, 6)),
        (Kind::Vector, 0b011, 3, 12, bits(3, 5)),
        (Kind::Padding, 0b0000, 4, 4, Field::ABSENT),
        (Kind::Time, 0b1000, 4, 8, bits(4, 7)),
        (Kind::Register, 0b1001, 4, 64, bits(4, 6)),
        (Kind::Immediate, 0b1101, 4, 12, bits(4, 6)),
        (Kind::AluExecuted, 0b1110, 4, 8, bits(4, 5)),
        (Kind::MemoryExecuted, 0b1111, 4, 8, bits(4, 5)),
        (Kind::Immediates, 0b00100, 5, 24, bits(5, 7)),
        (Kind::Ready, 0b10100, 5, 24, bits(5, 7)),
        (Kind::WaveAlloc, 0b00101, 5, 20, bits(5, 7)),
        (Kind::WaveEnd, 0b10101, 5, 20, bits(5, 7)),
        (Kind::ShaderData, 0b00110, 5, 52, bits(5, 7)),
        (Kind::ShortShaderData, 0b10110, 5, 28, bits(5, 7)),
        (Kind::WaveStart, 0b01100, 5, 32, bits(5, 6)),
        (Kind::LongWaveStart, 0b11100, 5, 48, bits(5, 6)),
        (Kind::Timestamp, 0b0000001, 7, 64, Field::ABSENT),
        (Kind::Header, 0b0010001, 7, 64, Field::ABSENT),
        (Kind::Pc, 0b0100001, 7, 64, bits(8, 10)),
        (Kind::Utilisation, 0b0110001, 7, 64, bits(7, 8)),
        (Kind::Misc, 0b1010001, 7, 24, bits(7, 15)),
        (Kind::Initiator, 0b1110001, 7, 64, bits(7, 9)),
        (Kind::Event, 0b01100001, 8, 24, bits(8, 10)),
        (Kind::SyncEvent, 0b11100001, 8, 32, bits(8, 10)),
    ]),
    immediate: SLOT,
    flags: FLAGS,
    slot: bits(8, 12),
    operation: bits(13, 19),
    pc: bits(16, 61),
    start: Start {
        place: place(7, 3, 13),
        pipe: bits(21, 22),
        engine: bit(23),
        count: bits(25, 31),
        workgroup: Field::ABSENT,
        is_allocation: Field::ABSENT,
    },
    end: place(8, 3, 15),
    data: Data {
        place: place(8, 3, 15),
        value: [bits(20, 51), bits(20, 27)],
        privilege: [Field::ABSENT; 2],
        is_other: Field::ABSENT,
    },
    timestamp: Timestamp {
        value: bits(16, 63),
        code: bits(14, 15),
        is_delta: 1,
        is_realtime: 2,
        is_delta_after_loss: None,
    },
};

pub(super) static GFX11: Format = Format {
    layouts: GFX10
        .layouts
        .with(&[(Kind::Timestamp, 0b0000001, 7, 48, Field::ABSENT), (Kind::Utilisation, 0b0110001, 7, 48, bits(7, 8))]),
    data: Data { is_other: bit(14), ..GFX10.data },
    timestamp: Timestamp {
        value: bits(12, 47),
        code: bits(8, 9),
        is_delta: 0,
        is_realtime: 2,
        is_delta_after_loss: Some(1),
    },
    ..GFX10
};

pub(super) static GFX12: Format = Format {
    layouts: GFX11.layouts.with(&[
        (Kind::Instruction, 0b010, 3, 20, bits(3, 5)),
        (Kind::WaveAlloc, 0b00101, 5, 24, bits(5, 7)),
        (Kind::LongWaveStart, 0b11100, 5, 40, bits(5, 6)),
        (Kind::LaneCount, 0b010110, 6, 48, bits(6, 8)),
        (Kind::Timestamp, 0b0000001, 7, 64, Field::ABSENT),
        (Kind::ShaderData, 0b0000110, 7, 56, bits(7, 9)),
        (Kind::Pc, 0b0100001, 7, 72, bits(8, 10)),
        (Kind::ShortShaderData, 0b1000110, 7, 32, bits(7, 9)),
        (Kind::LaneCount, 0b1100110, 7, 24, bits(7, 9)),
    ]),
    slot: SLOT,
    operation: bits(12, 19),
    // The field goes on to bit 70, but no address on these GPUs reaches that far.
    pc: bits(16, 63),
    start: Start {
        place: place(7, 4, 15),
        pipe: bits(20, 21),
        engine: bit(22),
        count: bits(25, 31),
        workgroup: bits(33, 37),
        is_allocation: bit(32),
    },
    end: place(8, 4, 15),
    data: Data {
        place: place(10, 4, 17),
        value: [bits(22, 53), bits(22, 29)],
        privilege: [bits(54, 55), bits(30, 31)],
        is_other: Field::ABSENT,
    },
    timestamp: Timestamp {
        value: bits(12, 63),
        code: bits(7, 8),
        is_delta: 0,
        is_realtime: 1,
        is_delta_after_loss: Some(2),
    },
    ..GFX11
};

pub(super) static GFX1250: Format = Format {
    layouts: GFX12
        .layouts
        .with(&[
            (Kind::Vector, 0b011, 3, 8, Field::ABSENT),
            (Kind::Instruction, 0b0010, 4, 24, bits(4, 5)),
            (Kind::Immediate, 0b1101, 4, 16, bits(7, 9)),
            (Kind::Time, 0b1110, 4, 8, bits(4, 7)),
            (Kind::Invalid, 0b1111, 4, 8, Field::ABSENT),
            (Kind::WaveEnd, 0b1000001, 7, 24, bits(7, 9)),
            (Kind::Misc, 0b1010001, 7, 24, bits(7, 9)),
            (Kind::LdsSplit, 0b00100110, 8, 24, bits(8, 9)),
            (Kind::LongTime, 0b10100110, 8, 16, bits(8, 15)),
        ])
        .in_bytes(),
    immediate: bits(10, 14),
    flags: [bits(10, 11), bits(12, 16)],
    operation: bits(12, 20),
    end: place(10, 4, 17),
    ..GFX12
};
