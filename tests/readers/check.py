"""Reads wavetap's exports with DuckDB and with Perfetto's own schema, and compares them with its CSV and report.

Usage: check.py FOLDER, which has csv/, parquet/, perfetto and report.json.
"""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

Report = dict[str, Any]
MANUAL = Path(__file__).parents[2] / "docs/exports.md"


def check_parquet(folder: Path, report: Report) -> None:
    db = duckdb.connect()
    for table in ["instructions", "waves", "code", "dispatches", "counters", "regions"]:
        db.read_parquet(f"{folder}/parquet/{table}/*.parquet").create_view(table)
    for dispatch in report["dispatches"]:
        key = [dispatch["agent"], dispatch["id"]]
        csv = folder / "csv/stats_ui_output_agent_{}_dispatch_{}.csv".format(*key)
        stats = "select CodeObj, Vaddr, Hitcount, Latency, Stall, Idle from read_csv(?) where Hitcount::int > 0"
        expected = sorted(db.execute(stats, [str(csv)]).fetchall())
        own = "where agent = ? and dispatch = ?"
        summed = f"""select code_object, address, count(*), sum(latency), sum(stall), sum(idle)
                     from instructions {own} and address != 0 group by all"""
        listed = f"select code_object, address, hits, latency, stall, idle from code {own} and hits > 0"
        for query in [summed, listed]:
            assert sorted(db.execute(query, key).fetchall()) == expected, query
        waves = db.execute(f"select count(*), coalesce(sum(instructions), 0) from waves {own}", key).fetchall()
        assert waves == [(dispatch["waves"], dispatch["instructions"])]
        row = db.execute(f"select kernel, verdict, problems, exposed from dispatches {own}", key).fetchall()[0]
        verdict = {"status": row[1], "problems": json.loads(row[2])}
        assert (row[0], verdict, row[3]) == (dispatch["kernel"], dispatch["verdict"], dispatch["cycles"]["exposed"])
    regions = db.sql("select name, sum(end_ns - start_ns) from regions where kind = 'region' group by all").fetchall()
    assert dict(regions) == {it["name"]: it["total_ns"] for it in report["regions"]}
    kernels = report["counters"]["kernels"] if report["counters"] else []
    counted = [(kernel["kernel"], it["name"], it["sum"]) for kernel in kernels for it in kernel["counters"]]
    assert sorted(db.sql("select kernel, counter, sum(value) from counters group by all").fetchall()) == counted
    assert db.sql("from counters anti join dispatches using (capture)").fetchall() == []
    queries = re.findall(r"```sql\n(.*?)```", MANUAL.read_text(), re.DOTALL)
    assert len(queries) == 3
    for query in queries:
        db.sql(query.replace("'fleet/", f"'{folder}/parquet/")).fetchall()


def packets(path: Path) -> Iterator[TracePacket]:
    """A file is too large to parse at once, so it is cut between packets."""
    data, start, at = memoryview(path.read_bytes()), 0, 0
    while at < len(data):
        length, shift, at = 0, 0, at + 1
        while data[at] >= 128:
            length, shift, at = length | (data[at] & 127) << shift, shift + 7, at + 1
        at += 1 + (length | data[at] << shift)
        if at - start > 1 << 20 or at >= len(data):
            yield from Trace.FromString(bytes(data[start:at])).packet
            start = at


def check_perfetto(folder: Path, report: Report) -> None:
    kinds: dict[int, str] = {0: "top"}
    names: set[tuple[int, int]] = set()
    ends: dict[int, int] = {}
    opened: set[int] = set()
    slices: Counter[str] = Counter()
    dispatches = []
    for packet in packets(folder / "perfetto"):
        event, sequence = packet.track_event, packet.trusted_packet_sequence_id
        track, kind = event.track_uuid, event.type
        if not kind:
            names.update((sequence, it.iid) for it in packet.interned_data.event_names)
            if (it := packet.track_descriptor).uuid:
                assert it.parent_uuid in kinds and it.uuid not in kinds
                words = it.name.split()
                kinds[it.uuid] = words[-1] if words[0] == "SIMD" else words[0]
        elif kind == TrackEvent.TYPE_SLICE_BEGIN:
            assert track not in opened and packet.timestamp >= ends.get(track, 0)
            assert (sequence, event.name_iid) in names or event.name
            opened.add(track)
            ends[track] = packet.timestamp
            slices[kinds[track]] += 1
            if kinds[track] == "Dispatch":
                dispatches.append((event.name, {it.name: it.string_value for it in event.debug_annotations}["verdict"]))
        elif kind == TrackEvent.TYPE_SLICE_END:
            assert packet.timestamp >= ends[track]
            opened.remove(track)
            ends[track] = packet.timestamp
        else:
            assert track in kinds
    assert not opened and dispatches == [(it["kernel"], it["verdict"]["status"]) for it in report["dispatches"]]
    for key in ["waves", "instructions"]:
        assert slices[key] == sum(it[key] for it in report["dispatches"]), key
    assert slices["Thread"] == sum(it["count"] for it in report["regions"])


if __name__ == "__main__":
    exports = Path(sys.argv[1])
    for check in [check_parquet, check_perfetto]:
        check(exports, json.loads((exports / "report.json").read_text()))
