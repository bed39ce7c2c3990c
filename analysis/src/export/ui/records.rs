//! What one engine's trace holds besides its waves.

use super::list::List;
use crate::export::files::Spool;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use wavetap_core::sqtt::{Dispatch, DispatchFlags, Event, EventKind, Pc, Record};

/// The most records in one file of shader data or of the other SIMD.
const BATCH: u64 = 65_536;

/// Each entry point's number and name.
pub type Kernels = BTreeMap<Pc, (usize, String)>;

/// Records that go into numbered files.
#[derive(Default)]
pub struct Batches {
    list: List,
    span: (i64, i64),
    /// Each file, with its first and last time.
    pub files: Vec<(String, i64, i64)>,
}

pub struct Records<'a> {
    folder: &'a Path,
    engine: u64,
    kernels: &'a Kernels,
    cu: u8,
    /// The starts of waves that began before the trace come first, though they are learnt late.
    first_starts: Vec<[i64; 11]>,
    occupancy: List,
    counters: List,
    pub events: List,
    pub realtime: List,
    pub hertz: u64,
    pub shader_data: Batches,
    pub other_simd: Batches,
}

impl Batches {
    /// Returns whether the file is full.
    fn add<const N: usize>(&mut self, row: [i64; N], end: i64) -> io::Result<bool> {
        self.span = (if self.list.count == 0 { row[0] } else { self.span.0 }, end);
        self.list.row(row).map(|()| self.list.count == BATCH)
    }

    fn close(&mut self, folder: &Path, prefix: String, key: &str, mut heading: Value) -> io::Result<()> {
        if self.list.count == 0 {
            return Ok(());
        }
        let (name, (begin, end)) = (format!("{prefix}_{}.json", self.files.len()), self.span);
        (heading["begin_time"], heading["end_time"]) = (begin.into(), end.into());
        heading[format!("{key}_count")] = self.list.count.into();
        let mut out = Spool::new(folder.join(&name));
        self.files.push((name, begin, end));
        write!(out, "{},", heading.to_string().trim_end_matches('}'))?;
        self.list.pour(key, &mut out).and_then(|()| out.write_all(b"}")).and_then(|()| out.flush())
    }
}

impl<'a> Records<'a> {
    pub fn new(folder: &'a Path, engine: u64, kernels: &'a Kernels) -> Self {
        let [occupancy, counters, events, realtime, data, other] =
            std::array::from_fn(|number| List::new(folder.join(format!("{engine}.{number}.part"))));
        let [shader_data, other_simd] = [data, other].map(|list| Batches { list, ..Batches::default() });
        let first_starts = Vec::new();
        Self {
            folder,
            engine,
            kernels,
            cu: 0,
            first_starts,
            occupancy,
            counters,
            events,
            realtime,
            hertz: 0,
            shader_data,
            other_simd,
        }
    }

    pub fn take(&mut self, record: Record) -> io::Result<()> {
        match record {
            Record::Header(header) => self.cu = header.cu,
            Record::Occupancy(it) => {
                let (kernel, place) = (self.kernels.get(&it.entry).map_or(0, |it| it.0), it.place);
                let small = [place.cu, place.simd, place.slot, it.is_start.into(), it.pipe.engine, it.pipe.pipe];
                let [cu, simd, slot, start, engine, pipe] = small.map(i64::from);
                let [is_long, workgroup, cluster] =
                    [it.workgroup.is_some().into(), it.workgroup.unwrap_or(0), it.cluster].map(i64::from);
                let row = [it.time.0, cu, simd, slot, start, kernel as i64, engine, pipe, is_long, workgroup, cluster];
                if it.is_start && it.time.0 == 0 { self.first_starts.push(row) } else { self.occupancy.row(row)? }
            }
            Record::Counters(it) => {
                let [a, b, c, d] = it.values.map(i64::from);
                self.counters.row([it.time.0, a, b, c, d, it.cu.into(), it.bank.into()])?;
            }
            Record::ShaderData(it) => {
                let flags = i64::from(it.is_immediate) | i64::from(it.is_privileged) << 1;
                let row =
                    [it.time.0, it.value.into(), it.place.cu.into(), it.place.simd.into(), it.place.slot.into(), flags];
                if self.shader_data.add(row, it.time.0)? {
                    self.close_shader_data()?;
                }
            }
            Record::OtherSimd(it) => {
                if self
                    .other_simd
                    .add([it.time.0, it.cycles.into(), it.category as i64], (it.time + i64::from(it.cycles)).0)?
                {
                    self.close_other_simd()?;
                }
            }
            Record::Realtime(it) => self.realtime.item(&(it.time.0, it.ticks))?,
            Record::RealtimeFrequency(hertz) => self.hertz = hertz,
            Record::Dispatch(it) if it.flags.contains(DispatchFlags::IS_INFERRED) => {}
            Record::Dispatch(it) => self.events.item(&dispatch(it, self.kernels))?,
            Record::Event(it) => self.events.item(&event(it))?,
            Record::Loss(_) => {}
        }
        Ok(())
    }

    fn close_shader_data(&mut self) -> io::Result<()> {
        let heading =
            json!({ "type": "shaderdata", "records_schema": ["time", "value", "cu", "simd", "wave_id", "flags"] });
        self.shader_data.close(self.folder, format!("shaderdata_{}", self.engine), "records", heading)
    }

    fn close_other_simd(&mut self) -> io::Result<()> {
        let schema = ["time", "duration", "category"];
        let heading = json!({ "type": "OTHER_SIMD_INSTRUCTIONS", "wgp": self.cu, "instructions_schema": schema });
        self.other_simd.close(self.folder, format!("other_simd_se{}", self.engine), "instructions", heading)
    }

    /// Writes the files that are this engine's alone.
    pub fn finish(&mut self) -> io::Result<()> {
        self.close_shader_data()?;
        self.close_other_simd()?;
        if self.counters.count > 0 {
            let mut out = Spool::new(self.folder.join(format!("se{}_perfcounter.json", self.engine)));
            out.write_all(b"{")?;
            self.counters.pour("data", &mut out).and_then(|()| out.write_all(b"}")).and_then(|()| out.flush())?;
        }
        Ok(())
    }

    /// Moves this engine's key of `occupancy.json` to `out`.
    pub fn pour_occupancy(&mut self, out: &mut impl Write) -> io::Result<()> {
        let first = Vec::from_iter(self.first_starts.iter().map(|row| json!(row).to_string())).join(",");
        write!(
            out,
            "\"{}\":[{first}{}",
            self.engine,
            if first.is_empty() || self.occupancy.count == 0 { "" } else { "," }
        )?;
        self.occupancy.spool.pour(out).and_then(|()| out.write_all(b"]"))
    }
}

fn dispatch(it: Dispatch, kernels: &Kernels) -> Value {
    let (id, name) = kernels.get(&it.entry).cloned().unwrap_or_default();
    json!({
        "kind": "dispatch", "time": it.time.0, "me_id": it.pipe.engine, "pipe_id": it.pipe.pipe,
        "flags": it.flags.bits(), "byte_offset": it.offset, "kernel_id": id, "kernel_name": name,
        "entry_point": { "address": it.entry.address, "code_object_id": it.entry.code_object },
        "user_sgprs": it.user_sgprs, "vgprs": it.vgprs, "sgprs": it.sgprs, "lds_size": it.lds,
        "thread_dim_x": it.workgroup[0], "thread_dim_y": it.workgroup[1], "thread_dim_z": it.workgroup[2],
        "dispatch_pkt_addr": it.packet,
    })
}

fn event(it: Event) -> Value {
    let ((kind, payload), flags) = (it.kind.numbers(), u8::from(it.per_pipe) | u8::from(it.bottom_of_pipe) << 1);
    let mut event = json!({
        "kind": "event", "time": it.time.0, "me_id": it.pipe.engine, "pipe_id": it.pipe.pipe,
        "flags": flags, "byte_offset": it.offset, "type": kind, "payload": payload,
    });
    if let EventKind::Load(id) | EventKind::Unload(id) = it.kind {
        event["code_object_id"] = id.into();
    }
    event
}
