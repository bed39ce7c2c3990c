//! The tables of one dispatch.

use super::table::{cut, cycles, percent, short_source, sparkline, table};
use super::visible;
use crate::arguments::By;
use indicatif::{HumanCount, HumanFloatCount};
use std::cmp::Reverse;
use std::io::{self, Write};
use wavetap_analysis::report::{Barrier, Dispatch, Group, Hotspot, Loop, Spot, Timeline, Wait};

/// Longer instructions are cut, so that the source stays on the line.
const TEXT_WIDTH: usize = 44;
/// The accesses that are shown for each wait.
const ACCESSES: usize = 4;

struct Rows<'a> {
    dispatch: &'a Dispatch,
    has_many_objects: bool,
}

fn count(count: u64) -> String {
    HumanCount(count).to_string()
}

pub fn write(dispatch: &Dispatch, by: By, top: usize, out: &mut impl Write) -> io::Result<()> {
    let has_many_objects = dispatch.hotspots.windows(2).any(|pair| pair[0].code_object != pair[1].code_object);
    let rows = Rows { dispatch, has_many_objects };
    let groups = |name, groups: &[Group], out: &mut _| {
        table(
            ["exposed", "latency", "stall", "idle", "hits", name],
            5,
            groups.iter().take(top).map(|it| rows.group(it)).collect(),
            out,
        )
    };
    match by {
        By::Instruction => {
            let heading = ["exposed", "latency", "stall", "idle", "hits", "address", "instruction", "source"];
            table(heading, 6, dispatch.hotspots.iter().map(|it| rows.hotspot(it)).collect(), out)
        }
        By::Line => groups("line", &dispatch.lines, out),
        By::Function => groups("function", &dispatch.functions, out),
        By::Category => {
            let all = dispatch.categories.iter();
            let all = all.map(|it| {
                [rows.share(it.exposed), cycles(it.latency), cycles(it.stall), count(it.hits), it.category.into()]
            });
            table(["exposed", "latency", "stall", "hits", "category"], 4, all.collect(), out)
        }
        By::Loop => {
            let mut loops = Vec::from_iter(dispatch.loops.iter().enumerate());
            loops.sort_by_key(|it| Reverse(it.1.cycles));
            loops.truncate(top);
            loops.sort_by_key(|it| it.0);
            let heading = ["before", "inside", "after", "trips", "cycles", "p10-p90", "matrix", "loop", "each trip"];
            table(heading, 7, loops.into_iter().map(|it| rows.repetition(it.1)).collect(), out)
        }
        By::Wait => {
            let heading =
                ["exposed", "mean wait", "cycles ahead", "instructions ahead", "address", "instruction", "source"];
            table(heading, 5, dispatch.waits.iter().flat_map(|it| rows.wait(it)).collect(), out)
        }
        By::Barrier => {
            let heading = ["exposed", "latency", "meetings", "spread", "address", "source", "last most often"];
            table(heading, 5, dispatch.barriers.iter().map(|it| rows.barrier(it)).collect(), out)
        }
        By::Time => table(
            ["engine", "cycles", "most", "unit", "figure", "over time"],
            3,
            dispatch.timelines.iter().map(timeline).collect(),
            out,
        ),
    }
}

impl Rows<'_> {
    fn share(&self, exposed: i64) -> String {
        percent(exposed as f64 / self.dispatch.cycles.total.max(1) as f64)
    }

    fn address(&self, code_object: u64, address: u64) -> String {
        if self.has_many_objects { format!("{code_object}:{address:#x}") } else { format!("{address:#x}") }
    }

    fn hotspot(&self, it: &Hotspot) -> [String; 8] {
        let [latency, stall, idle] = [it.cost.latency, it.cost.stall, it.cost.idle].map(cycles);
        let (address, text) = (self.address(it.code_object, it.address), cut(&it.text, TEXT_WIDTH));
        [self.share(it.exposed), latency, stall, idle, count(it.cost.hits), address, text, short_source(&it.source)]
    }

    fn group(&self, it: &Group) -> [String; 6] {
        let [latency, stall, idle] = [it.cost.latency, it.cost.stall, it.cost.idle].map(cycles);
        [self.share(it.exposed), latency, stall, idle, count(it.cost.hits), visible(&it.name)]
    }

    fn repetition(&self, it: &Loop) -> [String; 9] {
        let [before, inside, after] =
            [it.prologue_share, it.share, it.epilogue_share].map(|it| format!("{:.0}%", 100.0 * it));
        let trips =
            if it.trips_min == it.trips_max { cycles(it.trips) } else { format!("{}-{}", it.trips_min, it.trips_max) };
        let matrix =
            it.matrix.map_or("-".into(), |it| it.busy.map_or("unknown".into(), |it| format!("{:.0}%", 100.0 * it)));
        let (indent, start) = ("  ".repeat(it.depth.min(8)), self.address(it.code_object, it.start));
        let mut mix = Vec::from_iter(&it.mix);
        mix.sort_by(|a, b| (*b.0 == "matrix").cmp(&(*a.0 == "matrix")).then(b.1.total_cmp(a.1)));
        let mix = Vec::from_iter(mix.iter().take(3).map(|(kind, count)| format!("{count:.0} {kind}"))).join(", ");
        let spread = format!("{}-{}", it.cycles_p10, it.cycles_p90);
        [
            before,
            inside,
            after,
            trips,
            cycles(it.cycles_per_iteration),
            spread,
            matrix,
            format!("{indent}{start}-{:#x}", it.end),
            mix,
        ]
    }

    fn wait(&self, wait: &Wait) -> impl Iterator<Item = [String; 7]> {
        let row = |[a, b, c, d]: [String; 4], indent: &str, it: &Spot| {
            let text = format!("{indent}{}", cut(&it.text, TEXT_WIDTH));
            [a, b, c, d, self.address(it.code_object, it.address), text, short_source(&it.source)]
        };
        let first =
            [self.share(wait.exposed), cycles(wait.latency / wait.hits.max(1) as i64), String::new(), String::new()];
        let accesses = wait.accesses.iter().take(ACCESSES).map(move |it| {
            let [cycles, instructions] =
                [it.cycles_ahead, it.instructions_ahead].map(|it| format!("{:.0}", HumanFloatCount(it)));
            row([String::new(), String::new(), cycles, instructions], "  for ", &it.spot)
        });
        let more = wait.accesses.len().checked_sub(ACCESSES + 1).map(|more| {
            std::array::from_fn(
                |column| if column == 5 { format!("  and {} earlier", more + 1) } else { String::new() },
            )
        });
        [row(first, "", &wait.spot)].into_iter().chain(accesses).chain(more)
    }

    fn barrier(&self, it: &Barrier) -> [String; 7] {
        let last = it
            .last
            .map(|it| format!("engine {}, SIMD {}, slot {}: {} of {}", it.engine, it.simd, it.slot, it.times, it.of));
        let (address, spread) = (self.address(it.spot.code_object, it.spot.address), cycles(it.spread.round() as i64));
        let last = last.unwrap_or("no two traced waves met".into());
        [
            self.share(it.exposed),
            cycles(it.latency),
            count(it.meetings),
            spread,
            address,
            short_source(&it.spot.source),
            last,
        ]
    }
}

fn timeline(Timeline { engine, name, unit, series }: &Timeline) -> [String; 6] {
    let most = format!("{:.1}", HumanFloatCount(series.values.iter().copied().fold(0.0, f64::max)));
    [
        engine.to_string(),
        cycles(series.end - series.start),
        most,
        (*unit).into(),
        visible(name),
        sparkline(&series.values),
    ]
}
