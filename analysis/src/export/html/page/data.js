// Unpacks what the page holds. `engine.rs` describes the records.

const BLOCKS = document.querySelectorAll('script[type="text/plain"]');
const WAVE_BEGINS = 15;
const WAVE_ENDS = 13;
/** The most records that stay unpacked. */
const KEPT_RECORDS = 3e6;

function bytesOf(block) {
    const text = atob(BLOCKS[block].textContent);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
}

async function inflate(bytes) {
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream('deflate-raw'));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

const readJson = async block => JSON.parse(new TextDecoder().decode(await inflate(bytesOf(block))));

/** A dispatch, with a row for each instruction and the cost of each line of source. */
async function readDispatch(block) {
    const { report, rows, files, engines } = await readJson(block);
    const row = ([text, object, address, frames = [], hits = 0, latency, stall, idle, exposed = 0], index) =>
        ({ index, text, object, address, frames, hits, latency, stall, idle, exposed, isLabel: object === undefined });
    const data = { report, files, rows: rows.map(row), engines: engines.map((it, at) => new Engine(it, block + 1 + at)) };
    const byAddress = new Map(data.rows.map(it => [`${it.object} ${it.address}`, it]));
    data.rowAt = (spot, address = spot.address) => byAddress.get(`${spot.code_object} ${address}`);
    for (const wait of report.waits) {
        for (const access of wait.accesses) {
            const [from, to] = [wait, access].map(it => data.rowAt(it));
            if (!from || !to) continue;
            (from.waitsFor ??= []).push({ ...access, row: to });
            (to.waitedBy ??= []).push({ ...access, row: from });
        }
    }
    for (const barrier of report.barriers) Object.assign(data.rowAt(barrier) ?? {}, { barrier });
    const loop = it => ({ ...it, first: data.rowAt(it, it.start), last: data.rowAt(it, it.end) });
    data.loops = report.loops.map(loop).filter(it => it.first && it.last);
    files.forEach((file, index) => {
        file.lines = file.lines.map(([number, text]) => ({ file: index, number, text, exposed: 0, rows: [] }));
        file.byNumber = new Map(file.lines.map(it => [it.number, it]));
        file.exposed = 0;
    });
    for (const it of data.rows) {
        it.lines = [...new Set(it.frames.map(([file, number]) => files[file].byNumber.get(number)))];
        for (const line of it.lines) (line.exposed += it.exposed), line.rows.push(it);
        for (const file of new Set(it.lines.map(line => files[line.file]))) file.exposed += it.exposed;
    }
    return data;
}

/** One shader engine's slots. Chunks are unpacked when they come into view. */
class Engine {
    unpacked = new Set();

    constructor({ engine, waves, timelines }, block) {
        Object.assign(this, waves, { engine, timelines, block });
        this.end = Math.max(this.until, ...this.slots.map(slot => slot.chunks.at(-1).until));
    }

    inflate([start, end]) {
        this.bytes ??= bytesOf(this.block);
        return inflate(this.bytes.subarray(start, end));
    }

    async readOverviews() {
        await Promise.all(this.slots.map(async slot => slot.overview && (slot.bins ??= await this.inflate(slot.overview))));
    }

    /** The chunks of a slot that have records in a span of time. */
    within(slot, from, until) {
        return slot.chunks.filter(chunk => chunk.until >= from && chunk.from <= until);
    }

    async read(chunks) {
        await Promise.all(chunks.map(async chunk => {
            chunk.reading ??= this.inflate(chunk.packed).then(bytes => (chunk.data = recordsOf(bytes, chunk.records)));
            this.unpacked.delete(chunk);
            this.unpacked.add(chunk);
            await chunk.reading;
        }));
        let excess = [...this.unpacked].reduce((sum, chunk) => sum + chunk.records, -KEPT_RECORDS);
        for (const chunk of this.unpacked) {
            if (excess <= 0 || chunks.includes(chunk)) break;
            excess -= chunk.records;
            this.unpacked.delete(chunk);
            chunk.reading = chunk.data = undefined;
        }
    }
}

function recordsOf(bytes, count) {
    const [time, stall, duration] = [0, 0, 0].map(() => new Float64Array(count));
    const records = { count, row: new Int32Array(count), category: new Uint8Array(count), time, stall, duration };
    let [next, row, now] = [0, -1, 0];
    const number = () => {
        let [sum, scale] = [0, 1];
        for (; bytes[next] >= 128; scale *= 128) sum += (bytes[next++] - 128) * scale;
        return sum + bytes[next++] * scale;
    };
    const signed = it => (it % 2 ? -(it + 1) / 2 : it / 2);
    for (let at = 0; at < count; at++) {
        const first = number();
        records.category[at] = first % 16;
        records.row[at] = row += 1 + signed(Math.floor(first / 16));
        time[at] = now += signed(number());
        stall[at] = number();
        duration[at] = stall[at] + number();
    }
    return records;
}
