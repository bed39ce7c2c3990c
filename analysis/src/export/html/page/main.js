// Puts the page together, and takes the keys. `data-drawn` on the root has the milliseconds that it took.

function toggleTheme() {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
    dataset.theme = isDark ? 'light' : 'dark';
    redraw();
}

const KEYS = [
    [['/'], 'Search instructions, addresses and source', view => view.search.select()],
    [['n', 'N'], 'The next or the previous match', (view, sign) => view.nextFound(sign)],
    [['j', 'k', 'ArrowDown', 'ArrowUp'], 'The next or the previous instruction', (view, sign) => view.step(sign)],
    [['c', 'C'], 'The next or the previous by cost', (view, sign) => view.stepByCost(sign)],
    [['e'], 'Zoom to the next execution of the selection', view => (view.selectRow(!view.selection.rows.size && view.selection.row), view.timeline.update().then(() => view.timeline.nextExecution()))],
    [['+', '-', '=', '_', 'w', 's'], 'Zoom in or out, as with the wheel', (view, sign) => view.timeline.zoom(2 ** -sign)],
    [['ArrowRight', 'ArrowLeft', 'd', 'a'], 'Move in time, as by dragging', (view, sign) => view.timeline.pan(sign / 4)],
    [['0'], 'Show all of the time', view => view.timeline.zoom(Infinity)],
    [[']', '['], 'The next or the previous dispatch', (view, sign) => view.open(+view.chooser.value + sign)],
    [['t'], 'Light or dark', toggleTheme],
    [['?'], 'These keys', () => help.showModal()],
];

const help = el('dialog', { onclick: () => help.close() },
    table(['key', 'what it does'], KEYS.map(([keys, what]) => [keys.slice(0, 2).join(' ').replace('ArrowRight ArrowLeft', '→ ←'), what])));
const views = [];
const redraw = () => views.forEach(view => view.data && view.select(view.selection));

async function start() {
    const { diff, captures, categories } = await readJson(0);
    const buttons = [el('button', { onclick: toggleTheme, ariaLabel: 'Theme' }, '◐'), el('button', { onclick: () => help.showModal(), ariaLabel: 'Keys' }, '?')];
    views.push(...captures.filter(it => it.dispatches.length > 0).map(it => new View(it, categories, buttons)));
    const main = views.length > 0 && el(views.length > 1 ? 'main.pair' : 'main', views.map(view => view.element));
    const alone = views.length === 0 && !diff && el('.panel.tables', `${captures[0].report.simulated ? 'This capture is simulated. ' : ''}No dispatch was traced.`);
    document.body.append(...[...(diff ? diffOf(diff, views) : []), main, alone, ...captures.map(it => captureTables(it.report)), help].filter(Boolean));
    let active = views[0];
    for (const view of views) view.element.onpointerenter = () => (active = view);
    document.onkeydown = event => {
        const [keys, , act] = KEYS.find(([keys]) => keys.includes(event.key)) ?? [];
        if (!act || !active?.timeline || event.ctrlKey || event.metaKey || event.altKey || event.target.matches('input, select')) return;
        event.preventDefault();
        act(active, keys.indexOf(event.key) % 2 ? -1 : 1);
    };
    matchMedia('(prefers-color-scheme: dark)').onchange = redraw;
    const first = ({ dispatches }) => dispatches.findIndex(it => it.block && (diff ? it.kernel === diff.kernels[0].kernel : it.verdict.status !== 'empty'));
    await Promise.all(views.map(view => view.open(Math.max(0, first(view.capture)))));
    document.documentElement.dataset.drawn = Math.round(performance.now());
}

start().catch(error => document.body.append(el('.panel.tables.empty', `This page cannot be read (${error}). Copy it again, or use a newer browser.`)));
