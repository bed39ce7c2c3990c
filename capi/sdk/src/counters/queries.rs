//! What a tool can ask about counters and their values.

use super::{COUNTER_SHIFT, KNOWN, Known, dimension_id, find, gpu, value_id};
use crate::{Status, export, lasting, put};
use std::ffi::{c_char, c_void};
use wavetap_hsa::counters::{Dimension, Shape, Source};

#[repr(C)]
struct InfoV0 {
    id: u64,
    name_description_block_and_expression: [*const c_char; 4],
    /// Bit 0 is for a constant, and bit 1 for a derived counter.
    flags: u8,
}

#[repr(C)]
struct InfoV1 {
    size: u64,
    common: InfoV0,
    /// The length and address of its dimensions, and then of its values.
    arrays: [[usize; 2]; 2],
}

#[repr(C)]
pub struct DimensionInfo {
    name: *const c_char,
    extent: usize,
    id: u64,
}

#[repr(C)]
struct Place(usize, *const c_char, usize);

#[repr(C)]
struct ValueInfo {
    size: usize,
    id: u64,
    counter: u64,
    places: [usize; 2],
}

/// A single value counts as one instance.
fn dimensions(shape: Shape) -> impl Iterator<Item = (Dimension, u8)> + Clone {
    if shape == Shape::default() { shape.with(Dimension::Instance, 1) } else { shape }.dimensions()
}

fn describe((dimension, extent): (Dimension, u8)) -> DimensionInfo {
    DimensionInfo { name: lasting(dimension.name()), extent: extent.into(), id: dimension_id(dimension) }
}

/// The address of an array of pointers to the items, which all stay for good.
fn pointers<T: 'static>(items: impl Iterator<Item = T>) -> usize {
    Vec::from_iter(Vec::from_iter(items).leak().iter()).leak().as_ptr().expose_provenance()
}

impl Known {
    fn common(&self, id: u64) -> InfoV0 {
        let (block, expression) = match &self.definition.source {
            Source::Hardware { block, .. } => (block.as_str(), ""),
            Source::Derived { expression } => ("", expression.as_str()),
        };
        let texts = [&self.definition.name, &self.definition.description, block, expression].map(lasting);
        InfoV0 { id, name_description_block_and_expression: texts, flags: u8::from(block.is_empty()) << 1 }
    }

    fn full(&self, counter: u64) -> InfoV1 {
        let (shape, count) = (self.shapes[0].1, dimensions(self.shapes[0].1).count());
        let value = |index| {
            let place = |(it, _): (Dimension, _)| {
                Place(size_of::<Place>(), lasting(it.name()), shape.position(index)[it as usize].into())
            };
            let places = [count, pointers(dimensions(shape).map(place))];
            ValueInfo { size: size_of::<ValueInfo>(), id: value_id(counter, shape, index), counter, places }
        };
        let arrays = self
            .arrays
            .get_or_init(|| [pointers(dimensions(shape).map(describe)), pointers((0..shape.count()).map(value))]);
        InfoV1 {
            size: size_of::<InfoV1>() as u64,
            common: self.common(counter),
            arrays: [[count, arrays[0]], [shape.count(), arrays[1]]],
        }
    }
}

pub type DimensionsCallback = unsafe extern "C" fn(u64, *const DimensionInfo, usize, *mut c_void) -> Status;

pub unsafe fn iterate_dimensions(
    id: u64,
    callback: Option<DimensionsCallback>,
    data: *mut c_void,
) -> Result<(), Status> {
    let all = Vec::from_iter(dimensions(find(id)?.shapes[0].1).map(describe));
    // SAFETY: the caller gave the callback together with its data.
    unsafe { callback.ok_or(Status::INVALID_ARGUMENT)?(id, all.as_ptr(), all.len(), data) }.result()
}

export! {
    unsafe fn rocprofiler_iterate_agent_supported_counters(
        agent: u64,
        callback: Option<unsafe extern "C" fn(u64, *mut u64, usize, *mut c_void) -> Status>,
        data: *mut c_void,
    ) {
        let (gpu, callback) = (gpu(agent)?, callback.ok_or(Status::INVALID_ARGUMENT)?);
        let mut ids =
            Vec::from_iter((1..).zip(KNOWN.iter()).filter(|(_, known)| known.shape_on(gpu).is_ok()).map(|it| it.0));
        (!ids.is_empty()).then_some(()).ok_or(Status::AGENT_ARCH_NOT_SUPPORTED)?;
        callback(agent, ids.as_mut_ptr(), ids.len(), data).result()
    }

    unsafe fn rocprofiler_query_counter_info(id: u64, version: u32, out: *mut c_void) {
        let known = find(id)?;
        match (version, out.is_null()) {
            (1, false) => out.cast::<InfoV0>().write(known.common(id)),
            (2, false) => out.cast::<InfoV1>().write(known.full(id)),
            (_, is_null) => return Err(if is_null { Status::INVALID_ARGUMENT } else { Status::INCOMPATIBLE_ABI }),
        }
        Ok(())
    }

    fn rocprofiler_query_counter_instance_count(agent: u64, id: u64, out: Option<&mut usize>) {
        put(out, find(id)?.shape_on(gpu(agent)?)?.count())
    }

    fn rocprofiler_query_record_counter_id(value: u64, out: Option<&mut u64>) {
        put(out, value >> COUNTER_SHIFT)
    }

    fn rocprofiler_query_record_dimension_position(value: u64, dimension: u64, out: Option<&mut u64>) {
        match dimension {
            0 => put(out, value & ((1 << COUNTER_SHIFT) - 1)),
            1..=7 => put(out, value >> (6 * (dimension - 1)) & 63),
            _ => Err(Status::DIM_NOT_FOUND),
        }
    }
}
