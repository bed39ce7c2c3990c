//! Parquet tables. Each has a subfolder, which any number of captures can share.

mod identity;
mod table;

use super::code::{self, Row};
use super::replay::{Writer, replay};
use super::{Written, files};
use crate::code::Listings;
use crate::counters::rows;
use crate::regions::{Marks, Span, each_span};
use crate::report::CATEGORIES;
use crate::totals::Totals;
use crate::verdict::Verdict;
use crate::{DispatchProfile, Error, Profile, TraceProfile};
use parquet::data_type::ByteArray;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::{fs, io};
use table::{Schema, Table, row};
use wavetap_core::Cycles;
use wavetap_core::sqtt::event::SLOTS;
use wavetap_core::sqtt::{Instruction, Pc, Site, Wave};
use wavetap_manifest::MarkKind;

const INSTRUCTIONS: Schema = (
    "instructions",
    "capture agent dispatch engine wave position time latency stall idle category:text code_object address",
);
const WAVES: Schema =
    ("waves", "capture agent dispatch engine wave cu simd slot start_time end_time instructions whole:flag");
const CODE: Schema = (
    "code",
    "capture agent dispatch code_object address function:text text:text source:text hits latency stall idle exposed",
);
const DISPATCHES: Schema = (
    "dispatches",
    "capture agent dispatch process:text kernel:text target:text regions:text simulated:flag verdict:text problems:text \
     waves instructions attributed simd_cycles busy exposed empty",
);
const COUNTERS: Schema = ("counters", "capture dispatch kernel:text counter:text value:real");
const REGIONS: Schema = ("regions", "capture thread kind:text name:text start_ns end_ns closed:flag annotations:text");

/// A table, and the name of one of its files.
type Part = (Schema, String);

/// Writes a capture's files into the six tables under `folder`. The profile must have its analyses.
pub fn write(profile: &Profile, folder: &Path) -> Result<Written, Error> {
    let (listings, captures) = rayon::join(|| code::listings(profile), || identity::of_processes(profile.capture));
    let (captures, staging) = (captures?, files::staging(folder).map_err(Error::writing(folder))?);
    let write = || {
        let process = |(process, &capture): (&String, &i64)| {
            Process { profile, process, capture, staging: staging.path() }.write(&listings)
        };
        let mut parts = captures.par_iter().map(process).collect::<io::Result<Vec<_>>>()?.concat();
        // Whoever sees a capture's dispatches sees all the rest of it.
        parts.sort_by_key(|(schema, _)| *schema == DISPATCHES);
        parts.iter().try_for_each(|part @ ((table, _), name)| {
            fs::create_dir_all(folder.join(table))?;
            fs::rename(staged(staging.path(), part), folder.join(table).join(format!("{name}.parquet")))
        })
    };
    write().map_err(Error::writing(folder))?;
    Ok(Written::together(profile, folder, listings.lacks_operands, Vec::new()))
}

fn staged(staging: &Path, ((table, _), name): &Part) -> PathBuf {
    staging.join(format!("{table}-{name}"))
}

struct Process<'a> {
    profile: &'a Profile<'a>,
    process: &'a str,
    capture: i64,
    staging: &'a Path,
}

impl Process<'_> {
    fn fill(&self, part: Part, fill: impl FnOnce(&mut Table) -> io::Result<()>) -> io::Result<Part> {
        let mut table = Table::create(&staged(self.staging, &part), part.0)?;
        fill(&mut table).and_then(|()| table.close()).map(|()| part)
    }

    fn write(&self, listings: &Listings) -> io::Result<Vec<Part>> {
        let (capture, name) = (self.profile.capture, self.capture.to_string());
        let dispatches =
            Vec::from_iter(self.profile.dispatches.iter().filter(|it| it.dispatch.process == self.process));
        let traces = Vec::from_iter(
            dispatches.iter().flat_map(|&it| it.traces.iter().enumerate().map(move |trace| (it, trace))),
        );
        let mut parts = traces
            .into_par_iter()
            .map(|(it, (at, trace))| self.trace(it, at, trace))
            .collect::<io::Result<Vec<_>>>()?
            .concat();
        let mut counters = capture.counters.iter().filter(|it| capture.process_of_counters(it) == self.process);
        let mut marks = capture.marks.iter().filter(|it| it.process == self.process);
        // Every table gets a file, so that a query finds its columns though it has no rows.
        if parts.is_empty() {
            parts.extend([
                self.fill((INSTRUCTIONS, name.clone()), |_| Ok(()))?,
                self.fill((WAVES, name.clone()), |_| Ok(()))?,
            ]);
        }
        parts.extend([
            self.fill((COUNTERS, name.clone()), |table| counters.try_for_each(|path| self.counters(path, table)))?,
            self.fill((REGIONS, name.clone()), |table| marks.try_for_each(|it| self.regions(it, table)))?,
        ]);
        // A selection of dispatches must not replace the files of another.
        for it in &dispatches {
            let name = format!("{name}-{}-{}", it.dispatch.agent, it.dispatch.id);
            parts.push(self.fill((CODE, name.clone()), |table| self.code(it, &code::rows(it, listings), table))?);
            parts.push(self.fill((DISPATCHES, name), |table| self.dispatch(it, table))?);
        }
        if dispatches.is_empty() {
            parts.extend([self.fill((CODE, name.clone()), |_| Ok(()))?, self.fill((DISPATCHES, name), |_| Ok(()))?]);
        }
        Ok(parts)
    }

    fn trace(&self, it: &DispatchProfile, at: usize, trace: &TraceProfile) -> io::Result<[Part; 2]> {
        let key = [self.capture as u64, it.dispatch.agent, it.dispatch.id, trace.file.engine];
        let parts = [INSTRUCTIONS, WAVES].map(|schema| (schema, format!("{}-{}-{}-{at}", key[0], key[1], key[2])));
        let [instructions, waves] = parts.each_ref().map(|part| Table::create(&staged(self.staging, part), part.0));
        let name = |number| CATEGORIES.iter().find(|it| it.0 as usize == number).map_or("", |it| it.1).into();
        let (categories, progress) = (std::array::from_fn(name), [(Cycles::ZERO, 0); SLOTS]);
        let mut engine = Engine { key, instructions: instructions?, waves: waves?, categories, progress };
        replay(trace, &it.dispatch.program, &mut engine)?;
        engine.instructions.close().and(engine.waves.close()).map(|()| parts)
    }

    fn code(&self, it: &DispatchProfile, rows: &[Row], table: &mut Table) -> io::Result<()> {
        let (mut exposed, mut function) = (FxHashMap::<_, i64>::default(), ByteArray::from(""));
        it.insights()
            .flat_map(|it| &it.exposed.by_pc)
            .for_each(|(pc, cycles)| *exposed.entry(pc).or_default() += cycles);
        for Row { pc, line, cost, is_label, function: found } in rows {
            if *is_label || found.is_none() {
                function =
                    found.map(|it| it.demangled().unwrap_or(it.symbol.clone())).unwrap_or_default().as_str().into();
            }
            if !is_label {
                let (dispatch, exposed) = (it.dispatch, exposed.get(pc).copied().unwrap_or(0));
                row!(
                    table,
                    self.capture,
                    dispatch.agent,
                    dispatch.id,
                    pc.code_object,
                    pc.address,
                    &function,
                    &*line.text,
                    &*line.source,
                    cost.hits,
                    cost.latency,
                    cost.stall,
                    cost.idle,
                    exposed
                )?;
            }
        }
        Ok(())
    }

    fn dispatch(&self, it: &DispatchProfile, table: &mut Table) -> io::Result<()> {
        let ((kernel, target), verdict, time) = (it.kernel_and_target(), Verdict::new(it), it.simd_time());
        let (status, problems) = (json!(verdict.status), json!(verdict.problems).to_string());
        let regions = json!(self.profile.marks.around(self.process, it.dispatch.id)).to_string();
        row!(
            table,
            self.capture,
            it.dispatch.agent,
            it.dispatch.id,
            self.process,
            &*kernel,
            &*target,
            &*regions,
            self.profile.capture.is_simulated,
            status.as_str().unwrap_or_default(),
            &*problems,
            it.sum(|it| it.waves),
            it.sum(Totals::instructions),
            it.attributed(),
            time.total,
            time.busy,
            time.exposed,
            time.empty
        )
    }

    fn counters(&self, path: &Path, table: &mut Table) -> io::Result<()> {
        let read = rows::read(path, |it| {
            row!(table, self.capture, it.dispatch, it.kernel(), it.counter(), it.value)
                .map_err(Error::writing(self.staging))
        });
        read.map_err(|error| if let Error::Write { source, .. } = error { source } else { io::Error::other(error) })
    }

    fn regions(&self, marks: &Marks, table: &mut Table) -> io::Result<()> {
        let mut written = Ok(());
        let mut write = |Span { kind, name, begin, end, is_closed, annotations }: Span<Value>| {
            let kind = match kind {
                MarkKind::Begin => "region",
                MarkKind::Progress => "progress",
                _ => "mark",
            };
            let annotations = annotations.unwrap_or(json!({})).to_string();
            row!(table, self.capture, u64::from(begin.thread), kind, &*name, begin.time, end, is_closed, &*annotations)
        };
        // The profile has what cannot be read.
        _ = each_span(&marks.path, |it| written = std::mem::replace(&mut written, Ok(())).and_then(|()| write(it)));
        written
    }
}

struct Engine {
    /// The capture, the agent, the dispatch and the engine.
    key: [u64; 4],
    instructions: Table,
    waves: Table,
    categories: [ByteArray; 16],
    /// For each running wave, the time up to which it has been busy, and its instructions so far.
    progress: [(Cycles, u64); SLOTS],
}

impl Writer for Engine {
    fn begin(&mut self, wave: &Wave) -> io::Result<()> {
        self.progress[wave.index] = (wave.begin, 0);
        Ok(())
    }

    fn instructions(
        &mut self,
        wave: &Wave,
        number: u64,
        instructions: &[Instruction],
        sites: &[Site],
    ) -> io::Result<()> {
        let ([capture, agent, dispatch, engine], (busy_until, position)) = (self.key, &mut self.progress[wave.index]);
        for it in instructions {
            let pc = sites.get(it.site.index()).map(|site| site.pc);
            let (idle, pc) = pc.map_or((0, Pc::NONE), |pc| (crate::totals::idle(it, busy_until), pc));
            row!(
                self.instructions,
                capture,
                agent,
                dispatch,
                engine,
                number,
                *position,
                it.time.0,
                it.duration.0,
                it.stall.0,
                idle,
                &self.categories[it.category as usize],
                pc.code_object,
                pc.address
            )?;
            *position += 1;
        }
        Ok(())
    }

    fn end(&mut self, wave: &Wave, number: u64) -> io::Result<()> {
        let ([capture, agent, dispatch, engine], place) = (self.key, wave.place);
        row!(
            self.waves,
            capture,
            agent,
            dispatch,
            engine,
            number,
            place.cu,
            place.simd,
            place.slot,
            wave.begin.0,
            wave.end.0,
            self.progress[wave.index].1,
            wave.is_complete && wave.entry != Pc::NONE
        )
    }
}
