// One capture: its panes, and the selection and search that they share.

class View {
    constructor(capture, categories, buttons) {
        Object.assign(this, { capture, categories, element: el('section.view'), heading: el('h1.grow'), badge: el('span') });
        const isOneProcess = capture.dispatches.every(it => it.process === capture.dispatches[0].process);
        const name = it => `Dispatch ${it.id}${isOneProcess ? '' : ` of ${it.process}`}: ${it.kernel} (${it.verdict.status}${it.block ? '' : ', left out'})`;
        const options = capture.dispatches.map((it, at) => el('option', { value: at, disabled: !it.block }, name(it)));
        this.chooser = el('select', { onchange: () => this.open(+this.chooser.value), hidden: options.length < 2, ariaLabel: 'Dispatch' }, options);
        this.search = el('input', { type: 'search', placeholder: 'Search  /', oninput: () => this.find(), ariaLabel: 'Search' });
        this.search.onkeydown = event => {
            if (event.key === 'Enter') this.nextFound(event.shiftKey ? -1 : 1);
            if (event.key === 'Escape') this.search.blur();
        };
        this.count = el('span.faint');
        this.bar = el('.bar', capture.title && el('b.faint', capture.title), this.badge,
            capture.report.simulated && el('span.badge.simulated', { title: 'No GPU made it, and its timings are invented' }, 'simulated'),
            this.heading, this.chooser, this.count, this.search, buttons);
        this.element.append(this.bar);
    }

    async open(index) {
        if (!this.capture.dispatches[index]?.block) return;
        const data = (this.data = await readDispatch(this.capture.dispatches[index].block));
        const { report } = data;
        Object.assign(this, { selection: { rows: new Set() }, found: { rows: new Set(), lines: new Set() } });
        Object.assign(this.badge, { className: `badge ${report.verdict.status}`, textContent: report.verdict.status });
        this.heading.replaceChildren(report.kernel, el('span.faint', `  dispatch ${report.id}, ${report.target}`));
        document.title = `${report.kernel} - wavetap`;
        this.chooser.value = index;
        this.timeline = data.engines.length > 0 && new Timeline(this, data);
        this.source = data.files.length > 0 && new SourcePane(this, data);
        this.code = new CodePane(this, data);
        const summary = summaryOf(report, this.notes(), spot => this.selectRow(data.rowAt(spot)));
        const panes = el('.panes', this.source.element, this.code.element);
        this.element.replaceChildren(...[this.bar, summary, this.timeline.element, panes].filter(Boolean));
        await this.timeline.ready;
        this.selectRow(data.rows.reduce((best, row) => (row.exposed > (best?.exposed ?? 0) ? row : best), null), false);
        this.find();
    }

    notes() {
        const { report, dispatches } = this.capture;
        const cut = this.data.engines.filter(it => it.left_out !== null).map(it => `engine ${it.engine} from cycle ${whole(it.left_out)}`);
        return [
            cut.length > 0 && `single instructions are left out of the timeline for ${cut.join(', ')}; the totals have them all`,
            dispatches.some(it => !it.block) && 'later dispatches are left out; export them with --dispatch or --kernel',
            report.lacks_operands && 'operands are not shown, because no disassembler was found',
            report.packets_not_inspected > 0 && `${report.packets_not_inspected} vendor packets passed not inspected`,
            ...report.errors,
        ].filter(Boolean);
    }

    select(selection) {
        this.selection = selection;
        for (const pane of [this.timeline, this.source, this.code]) pane && pane.update();
    }

    /** `isMarked` says whether the timeline shows its executions. */
    selectRow(row, isMarked = true) {
        if (row) this.select({ row, line: this.source && this.source.lineOf(row), rows: new Set(isMarked ? [row] : []) });
    }

    selectLine(line) {
        const row = line.rows.reduce((best, it) => (it.exposed > best.exposed ? it : best), line.rows[0]);
        this.select({ row, line, rows: new Set(line.rows) });
    }

    /** Moves the selection to the next row in a direction that `accepts` takes, round the ends. */
    step(direction, accepts = () => true) {
        const [{ rows }, start] = [this.data, this.selection.row?.index ?? 0];
        for (let count = 1; count <= rows.length; count++) {
            const row = rows.at((start + direction * count) % rows.length);
            if (!row.isLabel && accepts(row)) return this.selectRow(row);
        }
    }

    /** The same, by falling exposed cycles. */
    stepByCost(direction) {
        const ranked = this.data.rows.filter(it => it.hits > 0).sort((a, b) => b.exposed - a.exposed);
        this.selectRow(ranked[Math.max(0, ranked.indexOf(this.selection.row) + direction)]);
    }

    find() {
        const words = this.search.value.trim().toLowerCase();
        const has = text => words && text?.toLowerCase().includes(words);
        const lines = this.data.files.flatMap(file => file.lines.filter(it => has(it.text) || has(`${fileName(file.path)}:${it.number}`)));
        const rows = this.data.rows.filter(it => !it.isLabel && (has(it.text) || has(hex(it.address))));
        this.found = { lines: new Set(lines), rows: new Set([...rows, ...lines.flatMap(it => it.rows)]) };
        this.count.textContent = words && `${whole(this.found.rows.size)} found`;
        this.select(this.selection);
    }

    nextFound(direction) {
        this.step(direction, row => this.found.rows.has(row));
    }
}
