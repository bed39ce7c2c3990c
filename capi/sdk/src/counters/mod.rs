//! The counters of this machine's GPUs, by id, and what can be asked about them.

pub mod configs;
pub mod queries;
pub mod service;

use crate::Status;
use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};
use wavetap_hsa::counters::{Definition, Dimension, Shape};
use wavetap_hsa::{Agent, Definitions, Streamed, tell};

static DEFINITIONS: LazyLock<Definitions> = LazyLock::new(|| {
    let built_in = |error| (tell(format_args!("{error}; using the built-in counters")), Definitions::new(Vec::new())).1;
    Definitions::installed().unwrap_or_else(built_in)
});

/// A counter, as the first GPU that has it defines it.
struct Known {
    definition: &'static Definition,
    /// The processors that have it, and its values on each.
    shapes: Vec<(&'static str, Shape)>,
    /// The addresses of its two arrays for `rocprofiler_counter_info_v1_t`.
    arrays: OnceLock<[usize; 2]>,
}

/// By name. A counter's id is its place plus one, and has to fit 16 bits.
static KNOWN: LazyLock<Vec<Known>> = LazyLock::new(|| {
    let (mut known, mut seen) = (BTreeMap::<_, Known>::new(), Vec::new());
    for (agent, catalogue) in Agent::gpus().filter_map(|agent| Some((agent, DEFINITIONS.of(agent).ok()?))) {
        if seen.contains(&&agent.name) {
            continue;
        }
        seen.push(&agent.name);
        for (&name, &definition) in &catalogue.definitions {
            let Ok(counter) = catalogue.compile(name) else { continue };
            let new = || Known { definition, shapes: Vec::new(), arrays: OnceLock::new() };
            known.entry(name).or_insert_with(new).shapes.push((&agent.name, counter.shape()));
        }
    }
    known.into_values().take(u16::MAX.into()).collect()
});

fn find(id: u64) -> Result<&'static Known, Status> {
    KNOWN.get((id as usize).wrapping_sub(1)).ok_or(Status::COUNTER_NOT_FOUND)
}

fn id_of(name: &str) -> u64 {
    KNOWN.binary_search_by_key(&name, |known| &known.definition.name).map_or(0, |place| place as u64 + 1)
}

fn gpu(id: u64) -> Result<&'static Agent, Status> {
    Agent::gpus().find(|gpu| gpu.id == id).ok_or(Status::AGENT_NOT_FOUND)
}

impl Known {
    fn shape_on(&self, agent: &Agent) -> Result<Shape, Status> {
        self.shapes.iter().find(|it| it.0 == agent.name).map(|it| it.1).ok_or(Status::METRIC_NOT_VALID_FOR_AGENT)
    }
}

/// The SDK's id for a dimension. A value's id has six bits for each, from the lowest id up.
fn dimension_id(dimension: Dimension) -> u64 {
    match dimension {
        Dimension::Die => 1,
        Dimension::Engine => 3,
        Dimension::Array => 5,
        Dimension::Wgp => 6,
        Dimension::Instance => 7,
    }
}

const COUNTER_SHIFT: u32 = 48;

/// The id of one of a counter's values.
fn value_id(counter: u64, shape: Shape, index: usize) -> u64 {
    let places = Dimension::ALL.into_iter().zip(shape.position(index));
    places.fold(counter << COUNTER_SHIFT, |id, (dimension, place)| {
        id | u64::from(place & 63) << (6 * (dimension_id(dimension) - 1))
    })
}

/// The counters among these ids and SIMDs that this GPU can stream. The others are left out, with a message.
pub(crate) fn streamed(agent: &Agent, counters: &[(u64, u8)]) -> Vec<Streamed> {
    let stream = |&(id, simds): &(u64, u8)| {
        let name = find(id).map_err(|_| format!("there is no counter {id}"))?;
        DEFINITIONS.streamed(agent, &name.definition.name, simds).map_err(|error| error.to_string())
    };
    counters
        .iter()
        .filter_map(|it| stream(it).map_err(|reason| tell(format_args!("{reason}; it is not streamed"))).ok())
        .collect()
}
