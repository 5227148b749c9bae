// The chip: one cell for each tile's dump, shaded by headroom.

function chipOf(tiles) {
  const folder = ({ name }) => name.slice(0, name.lastIndexOf("/") + 1);
  tiles.sort((a, b) => (folder(a) > folder(b)) - (folder(a) < folder(b)) || a.tile[0] - b.tile[0]);
  const headrooms = tiles.map(({ tile }) => tile[1]);
  const [least, most] = [smallest(headrooms), largest(headrooms)];
  const band = (most - least) / 5;
  const level = (headroom) => (band ? 4 - Math.min(Math.floor((headroom - least) / band), 4) : 1);
  const isFew = tiles.length <= 64;
  const columns = isFew ? 16 : 64;

  const cells = tiles.map((artifact, position) => {
    const { tile: [tile, headroom], status, name } = artifact;
    const text = `Tile ${tile}: ${number(headroom)} bytes of headroom\n${STATUS[status]}\n${name}`;
    const sign = { error: "✕", drift: "◆", warning: "!" }[status] ?? "";
    return el("a", {
      href: `#${artifact.id}`, class: `heat${level(headroom)} ${status}`, "aria-label": text,
      tabindex: position ? -1 : 0,
      pointermove: (event) => showTip(text, event.clientX, event.clientY), pointerleave: hideTip,
      focus: (event) => showTipAt(text, event.target), blur: hideTip,
    }, isFew ? `${sign} ${tile}`.trim() : sign);
  });
  const keydown = (event) => {
    const move = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: columns, ArrowUp: -columns }[event.key];
    const next = move && cells[cells.indexOf(event.target) + move];
    if (!next) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
  const mapped = tiles.filter(({ figures }) => figures).length;
  const tightest = [...tiles].sort((a, b) => a.tile[1] - b.tile[1]).slice(0, 5);
  return el("section", { id: "chip" }, el("h2", {}, "The chip"), el("div", { class: "card" },
    el("div", { class: isFew ? "chip few" : "chip", style: `grid-template-columns: repeat(${columns}, 1fr)`, role: "group", "aria-label": "Tiles. Arrow keys move, and Enter opens one.", keydown }, cells),
    legend(["", "Headroom in bytes, from:"],
      ...(band ? [4, 3, 2, 1, 0] : [1]).map((each, index) => [`heat${each}`, number(Math.round(least + index * band))]),
      ["", "✕ error"], ["", "◆ drift"], ["", "! warning"]),
    el("p", {}, "Least headroom: ", tightest.map(({ id, tile }, index) =>
      [index > 0 && ", ", el("a", { href: `#${id}` }, `tile ${tile[0]}`), ` (${number(tile[1])} bytes)`])),
    mapped < tiles.length && note(`To keep this file small, ${number(mapped)} of ${number(tiles.length)} tiles have a memory map: the failing and the tightest. For any other, run: ipuart report FILE -o tile.html`)));
}
