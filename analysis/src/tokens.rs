//! The raw token listing.

use crate::Error;
use crate::capture::TraceFile;
use std::io::{self, Write};
use wavetap_core::bits::{Field, bits};
use wavetap_core::sqtt::token::{Token, TokenSink, Tokenizer, gfx9, rdna};
use wavetap_core::sqtt::{Record, RecordSink, Trace};
use wavetap_core::{FromZeros, Generation};

/// Writes a line for each token of a trace: its byte offset, time, bits, kind and fields. Padding is left out.
///
/// The inner result is that of writing to `out`. After a failure there, the rest of the trace is left unread.
pub fn list(trace: &TraceFile, out: impl Write) -> Result<io::Result<()>, Error> {
    let mut tokenizer = Tokenizer::new_zeroed();
    tokenizer.every_token = true;
    let (mut lines, reader) = (Lines { generation: Generation::Gfx9, out, written: Ok(()) }, trace.reader(&|_| {}));
    reader.read(&mut |piece| tokenizer.feed(piece, &mut lines).is_ok() && lines.written.is_ok());
    reader.close()?;
    tokenizer.finish(&mut lines).map_err(|source| Error::Trace { path: trace.path.clone(), source })?;
    Ok(lines.written.and_then(|()| lines.out.flush()))
}

struct Lines<W> {
    generation: Generation,
    out: W,
    written: io::Result<()>,
}

impl<W: Write> Lines<W> {
    fn write(&mut self, write: impl FnOnce(&mut W) -> io::Result<()>) {
        if self.written.is_ok() {
            self.written = write(&mut self.out);
        }
    }
}

impl<W: Write> RecordSink for Lines<W> {
    fn record(&mut self, record: Record) {
        match record {
            Record::Header(header) => {
                self.generation = header.generation;
                self.write(|out| {
                    writeln!(out, "# {header:?}\n# {:>10} {:>12} {:>16} kind and fields", "byte", "cycle", "bits")
                });
            }
            Record::Loss(loss) => {
                self.write(|out| writeln!(out, "# {:?} at byte {}", loss.cause, loss.offset.unwrap_or(0)))
            }
            _ => {}
        }
    }
}

impl<W: Write> TokenSink for Lines<W> {
    fn tokens(&mut self, tokens: &[Token]) {
        let generation = self.generation;
        self.write(|out| tokens.iter().try_for_each(|token| line(generation, token, out)));
    }
}

type Fields = Vec<(&'static str, Field)>;

fn line(generation: Generation, token: &Token, out: &mut impl Write) -> io::Result<()> {
    let (format, gfx9_kind) = (rdna::Format::of(generation), gfx9::Kind::of(token.bits));
    let layout = format.layout(token.bits);
    let (kind, nibbles, fields): (&dyn std::fmt::Debug, _, _) = match generation {
        Generation::Gfx9 => (&gfx9_kind, 2 * gfx9_kind.size(), gfx9_fields(gfx9_kind)),
        _ => (&layout.kind, usize::from(layout.nibbles).min(16), rdna_fields(generation, layout.kind)),
    };
    let own_bits = token.bits & u64::MAX >> (64 - 4 * nibbles);
    write!(out, "{:>12} {:>12} {own_bits:>16x} {kind:?}", token.offset, token.time)?;
    for (name, field) in fields.into_iter().filter(|(_, field)| field.width > 0) {
        match (name, field.get(token.bits)) {
            ("pc", words) => write!(out, " pc={:#x}", words << 2),
            ("address" | "data" | "slots" | "flags", value) => write!(out, " {name}={value:#x}"),
            (_, value) => write!(out, " {name}={value}"),
        }?;
    }
    writeln!(out)
}

fn gfx9_fields(kind: gfx9::Kind) -> Fields {
    use gfx9::{Kind, counters, instruction, issue, misc, register, time, wave};
    let place = [("cu", wave::CU), ("simd", wave::SIMD), ("slot", wave::SLOT)];
    match kind {
        Kind::Misc => vec![("type", misc::TYPE)],
        Kind::Time => vec![("cycles", time::CYCLES)],
        Kind::Register => vec![("address", register::ADDRESS), ("data", register::DATA)],
        Kind::ComputeRegister | Kind::PrivateComputeRegister => {
            vec![("address", register::COMPUTE_ADDRESS), ("data", register::COMPUTE_DATA)]
        }
        Kind::WaveStart => [&place[..], &[("count", wave::COUNT)]].concat(),
        Kind::WaveAlloc | Kind::WaveEnd => place.into(),
        Kind::ShaderData => [&place[..], &[("data", wave::DATA)]].concat(),
        Kind::Instruction => {
            vec![("simd", instruction::SIMD), ("slot", instruction::SLOT), ("code", instruction::TYPE)]
        }
        Kind::Pc => vec![("simd", instruction::SIMD), ("slot", instruction::SLOT), ("pc", instruction::PC)],
        Kind::Issue => vec![("simd", issue::SIMD), ("slots", issue::SLOTS)],
        Kind::Counters => {
            let values = ["a", "b", "c", "d"].into_iter().zip(counters::VALUES);
            [("cu", counters::CU), ("bank", counters::BANK)].into_iter().chain(values).collect()
        }
        Kind::Event | Kind::ComputeEvent | Kind::GraphicsEvent => vec![("data", bits(5, 15))],
    }
}

fn rdna_fields(generation: Generation, kind: rdna::Kind) -> Fields {
    use rdna::{Kind, command, misc, register};
    let format = rdna::Format::of(generation);
    let placed =
        |it: rdna::Place, last| vec![("array", it.array), ("wgp", it.wgp), ("simd", it.simd), ("slot", it.slot), last];
    match kind {
        Kind::Vector if generation == Generation::Gfx1250 => vec![("code", rdna::VECTOR_CODE)],
        Kind::Vector => vec![("slot", rdna::SLOT)],
        Kind::Immediate => vec![("slot", format.immediate)],
        Kind::Misc if generation == Generation::Gfx1250 => vec![("flags", bits(10, 22))],
        Kind::Instruction => vec![("slot", format.slot), ("code", format.operation)],
        Kind::Immediates | Kind::Ready => vec![("slots", rdna::SLOT_SET)],
        Kind::Pc => vec![("slot", rdna::PC_SLOT), ("pc", format.pc)],
        Kind::WaveStart | Kind::LongWaveStart => placed(format.start.place, ("count", format.start.count)),
        Kind::WaveEnd => placed(format.end, ("", Field::ABSENT)),
        Kind::ShaderData => placed(format.data.place, ("data", format.data.value[0])),
        Kind::ShortShaderData => placed(format.data.place, ("data", format.data.value[1])),
        Kind::Misc => vec![("flags", misc::ANY)],
        Kind::Event | Kind::SyncEvent => vec![("id", command::EVENT)],
        Kind::Register => {
            vec![("compute", register::IS_COMPUTE), ("address", register::ADDRESS), ("data", register::DATA)]
        }
        Kind::Timestamp => vec![("code", format.timestamp.code), ("value", format.timestamp.value)],
        _ => Vec::new(),
    }
}
