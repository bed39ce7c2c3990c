//! Time by region, and the rates of progress.

use super::{counted, table, visible};
use indicatif::{HumanCount, HumanFloatCount};
use std::io::{self, Write};
use wavetap_analysis::regions::{Progress, Region, Summary};

/// A framework can give each call a name of its own.
const ROWS: usize = 20;

fn time(nanoseconds: u64) -> String {
    format!("{:.2?}", std::time::Duration::from_nanos(nanoseconds))
}

pub fn write(Summary { regions, progress, .. }: &Summary, out: &mut impl Write) -> io::Result<()> {
    let region = |it: &Region| {
        let unclosed =
            if it.unclosed > 0 { format!(" ({} still open)", HumanCount(it.unclosed)) } else { String::new() };
        let [count, dispatches] = [it.count, it.dispatches].map(|it| HumanCount(it).to_string());
        let [total, mean, max] = [it.total_ns, it.total_ns / it.count.max(1), it.max_ns].map(time);
        [total, mean, max, count, dispatches, visible(&it.name) + &unclosed]
    };
    let step = |it: &Progress| {
        let rate = it.per_second.map_or("-".into(), |rate| format!("{:.2}", HumanFloatCount(rate)));
        [rate, HumanCount(it.count).to_string(), visible(&it.name)]
    };
    writeln!(out, "Regions and progress, in the host's time")?;
    table(
        ["total", "mean", "max", "count", "chosen dispatches", "region"],
        5,
        regions.iter().take(ROWS).map(region).collect(),
        out,
    )?;
    table(["per second", "count", "progress or mark"], 2, progress.iter().take(ROWS).map(step).collect(), out)?;
    match regions.len().saturating_sub(ROWS) + progress.len().saturating_sub(ROWS) {
        0 => Ok(()),
        more => writeln!(out, "\n  --json has {}.", counted(more as u64, "more name")),
    }
}
