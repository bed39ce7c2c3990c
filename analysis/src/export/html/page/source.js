// The source, shaded by the exposed cycles of all that was inlined into each line.

class SourcePane {
    constructor(view, data) {
        Object.assign(this, { view, data, list: new List((line, at) => this.row(line, at)) });
        const options = data.files.map((file, at) => el('option', { value: at, title: file.path }, fileName(file.path)));
        this.chooser = el('select', { onchange: () => this.open(+this.chooser.value), ariaLabel: 'Source file' }, options);
        this.path = el('span.grow.faint');
        this.element = el('.panel.pane.source', el('.bar', el('h2', 'Source'), this.chooser, this.path), this.list.element);
        this.open(data.files.reduce((best, file, at) => (file.exposed > data.files[best].exposed ? at : best), 0));
    }

    open(index) {
        const { lines, path } = (this.file = this.data.files[index]);
        this.most = lines.reduce((most, line) => Math.max(most, line.exposed), 0);
        this.chooser.value = index;
        const hasText = lines.some(line => line.text);
        Object.assign(this.path, { textContent: hasText ? path : 'no text', title: path });
        this.element.classList.toggle('bare', !this.data.files.some(file => file.lines.some(line => line.text)));
        this.list.show(lines);
    }

    row(line, at) {
        const { selection, found } = this.view;
        const classes = [
            line.rows.length === 0 && 'cold',
            line === selection.line ? 'selected' : selection.row?.lines.includes(line) && 'related',
            found.lines.has(line) && 'found',
            at > 0 && this.file.lines[at - 1].number + 1 < line.number && 'gap',
        ];
        const text = line.number === 0 ? '(no line)' : line.text?.replaceAll('\t', '    ');
        return el(['', 'row', ...classes.filter(Boolean)].join('.'), { onclick: () => this.view.selectLine(line) },
            heatCell(line.exposed, this.data.report.cycles.total, this.most), el('span.cell.number', `${line.number}`), el('span.grow', text));
    }

    /** The line of a row that this pane would show: one in the open file, or else the innermost. */
    lineOf(row) {
        const lines = row.lines.filter(line => line.number > 0);
        return lines.find(line => this.data.files[line.file] === this.file) ?? lines[0] ?? row.lines[0];
    }

    update() {
        const { line } = this.view.selection;
        if (line && this.data.files[line.file] !== this.file) this.open(line.file);
        if (line) this.list.reveal(this.file.lines.indexOf(line));
        this.list.draw();
    }
}
