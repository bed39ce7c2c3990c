//! A run of packets with its own interned names and track ids.

use super::proto::{self, *};
use crate::export::files::Spool;
use prost::Message;
use serde_json::Value;
use std::io;

/// A track's id. 0 is the top, which is no track.
pub type Track = u64;

pub struct Sequence {
    pub spool: Spool,
    id: u32,
    /// The next track's id, and the distance to the one after. Sequences take turns, so that ids stay short.
    tracks: (Track, u64),
    names: u64,
    /// Kept for its memory.
    annotations: Vec<DebugAnnotation>,
}

/// The names of the figures that every instruction has.
const FIGURES: [&str; 2] = ["cycles", "stall"];

impl Sequence {
    /// The one with this number, from 0, of `count`.
    pub fn new(spool: Spool, number: usize, count: usize) -> io::Result<Self> {
        let mut it = Self {
            spool,
            id: number as u32 + 1,
            tracks: (number as u64 + 1, count as u64),
            names: 0,
            annotations: Vec::new(),
        };
        let debug_annotation_names =
            (1..).zip(FIGURES).map(|(iid, name)| Interned { iid, name: name.into() }).collect();
        let interned_data = Some(InternedData { debug_annotation_names, ..Default::default() }.into());
        it.put(&mut TracePacket {
            interned_data,
            sequence_flags: SEQ_INCREMENTAL_STATE_CLEARED,
            ..Default::default()
        })?;
        Ok(it)
    }

    #[inline(always)]
    fn put(&mut self, packet: &mut TracePacket) -> io::Result<()> {
        packet.trusted_packet_sequence_id = self.id;
        self.spool.bytes.push(1 << 3 | 2);
        packet.encode_length_delimited(&mut self.spool.bytes)?;
        self.spool.ease()
    }

    /// Adds a track, which is a counter if it has a unit. Siblings are shown by rising rank.
    pub fn track(&mut self, parent_uuid: Track, rank: usize, name: String, unit: Option<&str>) -> io::Result<Track> {
        let (uuid, counter) = (self.tracks.0, unit.map(|it| CounterDescriptor { unit_name: it.into() }));
        self.tracks.0 += self.tracks.1;
        let track = TrackDescriptor {
            uuid,
            name,
            parent_uuid,
            counter,
            child_ordering: EXPLICIT_ORDER,
            sibling_order_rank: rank as i32,
        };
        self.put(&mut TracePacket { track_descriptor: Some(track.into()), ..Default::default() }).map(|()| uuid)
    }

    /// Gives a name its number.
    pub fn intern(&mut self, name: String) -> io::Result<u64> {
        self.names += 1;
        let interned_data =
            Some(InternedData { event_names: vec![Interned { iid: self.names, name }], ..Default::default() }.into());
        self.put(&mut TracePacket { interned_data, sequence_flags: SEQ_NEEDS_INCREMENTAL_STATE, ..Default::default() })
            .map(|()| self.names)
    }

    #[inline(always)]
    fn event(&mut self, time: u64, event: TrackEvent) -> io::Result<Option<TrackEvent>> {
        let sequence_flags = if event.name_iid != 0 { SEQ_NEEDS_INCREMENTAL_STATE } else { 0 };
        let mut packet =
            TracePacket { timestamp: Some(time), track_event: Some(event), sequence_flags, ..Default::default() };
        self.put(&mut packet).map(|()| packet.track_event)
    }

    /// A slice with an interned name, and those of the [`FIGURES`] that are not zero.
    #[inline]
    pub fn slice(
        &mut self,
        track_uuid: Track,
        [begin, end]: [u64; 2],
        name_iid: u64,
        figures: [i64; 2],
    ) -> io::Result<()> {
        let mut debug_annotations = std::mem::take(&mut self.annotations);
        debug_annotations.clear();
        let figures = (1..).zip(figures).filter(|it| it.1 != 0);
        debug_annotations.extend(figures.map(|(name_iid, it)| DebugAnnotation {
            name_iid,
            int_value: Some(it),
            ..Default::default()
        }));
        let event =
            TrackEvent { r#type: TYPE_SLICE_BEGIN, track_uuid, name_iid, debug_annotations, ..Default::default() };
        self.annotations = self.event(begin, event)?.map(|it| it.debug_annotations).unwrap_or_default();
        self.event(end, TrackEvent { r#type: TYPE_SLICE_END, track_uuid, ..Default::default() }).map(drop)
    }

    /// A slice with any name and annotations, or an instant if it has no end.
    pub fn note(
        &mut self,
        track_uuid: Track,
        begin: u64,
        end: Option<u64>,
        name: String,
        annotations: Value,
    ) -> io::Result<()> {
        let kind = if end.is_some() { TYPE_SLICE_BEGIN } else { TYPE_INSTANT };
        let debug_annotations = annotations.as_object().into_iter().flatten().map(annotation).collect();
        self.event(
            begin,
            TrackEvent { r#type: kind, track_uuid, name: Some(name), debug_annotations, ..Default::default() },
        )?;
        end.map_or(Ok(None), |end| {
            self.event(end, TrackEvent { r#type: TYPE_SLICE_END, track_uuid, ..Default::default() })
        })
        .map(drop)
    }

    pub fn count(&mut self, track_uuid: Track, time: u64, value: f64) -> io::Result<()> {
        self.event(
            time,
            TrackEvent { r#type: TYPE_COUNTER, track_uuid, double_counter_value: Some(value), ..Default::default() },
        )
        .map(drop)
    }
}

fn annotation((name, value): (&String, &Value)) -> proto::DebugAnnotation {
    let named = DebugAnnotation { name: Some(name.clone()), ..Default::default() };
    match value {
        Value::Bool(it) => DebugAnnotation { bool_value: Some(*it), ..named },
        Value::Number(it) if it.is_i64() => DebugAnnotation { int_value: it.as_i64(), ..named },
        Value::Number(it) if it.is_u64() => DebugAnnotation { uint_value: it.as_u64(), ..named },
        Value::Number(it) => DebugAnnotation { double_value: it.as_f64(), ..named },
        Value::String(it) => DebugAnnotation { string_value: Some(it.clone()), ..named },
        other => DebugAnnotation { string_value: Some(other.to_string()), ..named },
    }
}
