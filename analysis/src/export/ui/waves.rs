//! A file for each traced wave.

use super::list::List;
use crate::export::code::Finder;
use crate::insight::{Analysis, Batch, Outstanding};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{Instruction, Pc, Site, Span, Wave};

/// For each SIMD and slot, its waves' files, starts and ends.
pub type Names = BTreeMap<u8, BTreeMap<u8, BTreeMap<usize, (String, i64, i64)>>>;

/// The waits and accesses that each running wave has linked so far.
pub struct Links([Linked; SLOTS]);

/// Its open accesses, and its links both as a set of lines and in order.
type Linked = (Outstanding, FxHashSet<[u32; 2]>, Vec<[Pc; 2]>);

impl Default for Links {
    fn default() -> Self {
        Self(std::array::from_fn(|_| Default::default()))
    }
}

impl Analysis for Links {
    fn batch(&mut self, batch: &Batch) {
        let (outstanding, known, links) = &mut self.0[batch.wave.index];
        outstanding
            .follow(batch, |pair, _| links.extend(known.insert(pair).then(|| pair.map(|it| batch.lines.pc(it)))));
    }
}

impl Links {
    /// Takes out a wave's links, as its file has them.
    pub fn take(&mut self, wave: &Wave, finder: &Finder) -> Vec<(usize, Vec<[usize; 2]>)> {
        let ((outstanding, known, links), mut rows) = (&mut self.0[wave.index], BTreeMap::<_, Vec<_>>::new());
        for pair in links.drain(..) {
            if let [Some(wait), Some(access)] = pair.map(|pc| crate::export::code::find(finder.rows, pc)) {
                rows.entry(wait).or_default().push([access, 0]);
            }
        }
        outstanding.clear();
        known.clear();
        rows.into_iter().collect()
    }
}

#[derive(Default)]
struct Open {
    name: String,
    instructions: List,
    timeline: List,
    /// The state that the next spans may prolong.
    last: Option<Span>,
}

pub struct Waves<'a> {
    folder: &'a Path,
    engine: u64,
    pub names: Names,
    open: [Open; SLOTS],
}

impl<'a> Waves<'a> {
    pub fn new(folder: &'a Path, engine: u64) -> Self {
        Self { folder, engine, names: Names::new(), open: std::array::from_fn(|_| Open::default()) }
    }

    fn number(&self, wave: &Wave) -> usize {
        self.names.get(&wave.place.simd).and_then(|it| it.get(&wave.place.slot)).map_or(0, BTreeMap::len)
    }

    pub fn begin(&mut self, wave: &Wave) -> io::Result<()> {
        let name =
            format!("se{}_sm{}_sl{}_wv{}.json", self.engine, wave.place.simd, wave.place.slot, self.number(wave));
        let open = &mut self.open[wave.index];
        open.instructions.restart(self.folder.join(&name));
        open.timeline.restart(self.folder.join(format!("{name}.timeline")));
        (open.name, open.last) = (name, None);
        open.instructions.spool.write_all(br#"{"wave":{"instructions":["#)
    }

    pub fn instructions(
        &mut self,
        wave: &Wave,
        instructions: &[Instruction],
        sites: &[Site],
        finder: &mut Finder,
    ) -> io::Result<()> {
        let list = &mut self.open[wave.index].instructions;
        instructions.iter().try_for_each(|it| {
            list.row([
                it.time.0,
                it.category as i64,
                it.stall.0,
                it.duration.0,
                finder.row(it.site, sites).unwrap_or(0) as i64,
            ])
        })
    }

    pub fn states(&mut self, wave: &Wave, states: &[Span]) -> io::Result<()> {
        let Open { timeline, last, .. } = &mut self.open[wave.index];
        for span in states.iter().filter(|it| it.duration.0 != 0) {
            match last {
                Some(last) if last.state == span.state => last.duration += span.duration,
                _ => last.replace(*span).map_or(Ok(()), |it| timeline.row([it.state as i64, it.duration.0]))?,
            }
        }
        Ok(())
    }

    pub fn end(&mut self, wave: &Wave, links: &[(usize, Vec<[usize; 2]>)]) -> io::Result<()> {
        let (id, engine, Wave { place, begin, end, pipe, workgroup, cluster, .. }) =
            (self.number(wave), self.engine, *wave);
        let Open { name, instructions: List { spool: out, count }, timeline, last } = &mut self.open[wave.index];
        last.map_or(Ok(()), |it| timeline.row([it.state as i64, it.duration.0]))?;
        if *count == 0 && timeline.count < 3 {
            return Ok(());
        }
        out.write_all(b"],")?;
        timeline.pour("timeline", out)?;
        let (cu, simd, slot, duration) = (place.cu, place.simd, place.slot, end - begin);
        write!(out, r#","cu":{cu},"simd":{simd},"slot":{slot},"id":{id},"begin":{begin},"end":{end},"#)?;
        write!(
            out,
            r#""me_id":{},"pipe_id":{},"workgroup_id":{workgroup},"cluster_id":{cluster},"waitcnt":"#,
            pipe.engine, pipe.pipe
        )?;
        serde_json::to_writer(&mut out.bytes, links)?;
        write!(out, r#"}},"name":"SE{engine}","duration":{duration},"num_insts":{count},"num_stitched":{count}}}"#)?;
        self.names.entry(simd).or_default().entry(slot).or_default().insert(id, (std::mem::take(name), begin.0, end.0));
        out.flush()
    }
}
