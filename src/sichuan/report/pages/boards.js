// Drawing a board, and stepping through its solution.
const CELL = 10;
const SORTS = new Map([["*", "wall"], ["%", "rock"], ["?", "slot"]]);

function add(parent, tag, className, text) {
  return parent.appendChild(Object.assign(document.createElement(tag), { className, textContent: text }));
}

function shape(parent, tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return parent.appendChild(element);
}

// A route's part outside the board runs close along its edge.
function points(route, height, width) {
  const at = (line, lines) => Math.min(Math.max(line + 0.5, -0.3), lines + 0.3) * CELL;
  return route.map(([row, column]) => `${at(column, width)},${at(row, height)}`).join(" ");
}

function moveTo(tile, [row, column]) {
  tile.style.transform = `translate(${column * CELL}px, ${row * CELL}px)`;
}

function drawFloor(element, height, width) {
  const box = [-1.1 * CELL, -1.1 * CELL, (width + 1.6) * CELL, (height + 1.6) * CELL];
  const svg = shape(element, "svg", { class: "board", viewBox: box.join(" "), role: "img", "aria-label": "the board" });
  svg.style.maxWidth = `${(width + 1.6) * 44}px`;
  shape(svg, "rect", { class: "floor", width: width * CELL, height: height * CELL, rx: 1.5 });
  for (let row = 0; row < height; row++) shape(svg, "text", { class: "number", x: -7.5, y: row * CELL + 6.2 }).textContent = row + 1;
  for (let column = 0; column < width; column++) shape(svg, "text", { class: "number", x: column * CELL + 5, y: -6 }).textContent = column + 1;
  return svg;
}

function drawTile(svg, symbol, hue) {
  const tile = shape(svg, "g", { class: SORTS.get(symbol) ?? "" });
  tile.classList.toggle("long", symbol.length > 2);
  const face = shape(tile, "rect", { x: 0.8, y: 0.8, width: CELL - 1.6, height: CELL - 1.6, rx: symbol === "%" ? 3.8 : 1.4 });
  if (hue !== undefined) face.style.fill = `hsl(${hue} var(--shade))`;
  if (!SORTS.has(symbol)) shape(tile, "text", { x: CELL / 2, y: 6.9 }).textContent = symbol;
  return tile;
}

function frame(svg, className, [row, column]) {
  return shape(svg, "rect", { class: className, x: column * CELL + 0.4, y: row * CELL + 0.4, width: CELL - 0.8, height: CELL - 0.8, rx: 1.6 });
}

// Gives a function that shows the arrows of the shift that follows a move.
function drawArrows(svg, { arrows: cycle, board, holes }) {
  const outside = new Set(holes.map(String));
  const layer = shape(svg, "svg", { class: "arrows" });
  return (move) => {
    layer.replaceChildren();
    (cycle[move % cycle.length] ?? []).forEach((glyphs, row) => glyphs.forEach((glyph, column) => {
      if (!glyph || board[row][column] === "*" || outside.has(String([row, column]))) return;
      shape(layer, "text", { x: column * CELL + 9.4, y: row * CELL + 9 }).textContent = glyph;
    }));
  };
}

function drawBoard(element, card) {
  const height = card.board.length;
  const width = card.board.reduce((widest, row) => Math.max(widest, row.length), 0);
  const svg = drawFloor(element, height, width);
  element.classList.toggle("wide", width > 13);
  for (const cell of card.holes) shape(svg, "rect", { class: "hole", x: cell[1] * CELL, y: cell[0] * CELL, width: CELL, height: CELL });
  for (const [route] of card.blocked) shape(svg, "polyline", { class: "blocked", points: points(route, height, width) });
  const route = shape(svg, "polyline", { class: "route" });
  const marks = new Set(card.marks.map(String));
  const standOut = new Set([...card.marks, ...card.repair, ...card.blocked.map(([, cell]) => cell)].map(String));
  const hues = new Map(Object.entries(card.hues));
  const tiles = [];
  card.board.forEach((symbols, row) => symbols.forEach((symbol, column) => {
    const cell = [row, column];
    if (symbol === "." && !marks.has(String(cell))) return;
    const tile = drawTile(svg, symbol, hues.get(symbol));
    tile.classList.toggle("marked", marks.has(String(cell)));
    tile.classList.toggle("dim", marks.size > 0 && !standOut.has(String(cell)));
    moveTo(tile, cell);
    tiles.push([cell, tile]);
  }));
  const ice = card.ice.map((cell) => [String(cell), frame(svg, "ice", cell)]);
  const showArrows = drawArrows(svg, card);
  showArrows(0);
  for (const cell of card.repair) frame(svg, "repair", cell);
  return { svg, tiles, ice, showArrows, showRoute: (cells) => route.setAttribute("points", points(cells, height, width)) };
}

// Position 0 is the opening, position n shows move n about to be made, and the last is cleared.
// The steps say which tiles slide and thaw, so no rule is written here.
function showPosition({ tiles, ice, showArrows, showRoute }, steps, position) {
  const standing = new Map(tiles.map(([cell, tile]) => [String(cell), [cell, tile]]));
  const made = steps.slice(0, Math.max(position - 1, 0));
  for (const { route, falls } of made) {
    for (const end of [route[0], route.at(-1)]) standing.delete(String(end));
    for (const [from, to] of falls) {
      const [, tile] = standing.get(String(from));
      standing.set(String(to), [to, tile]);
      standing.delete(String(from));
    }
  }
  const route = steps[position - 1]?.route ?? [];
  const ends = [route[0], route.at(-1)].map(String);
  const present = new Set([...standing.values()].map(([, tile]) => tile));
  for (const [, tile] of tiles) {
    tile.classList.toggle("gone", !present.has(tile));
    tile.classList.remove("active");
  }
  for (const [key, [cell, tile]] of standing) {
    moveTo(tile, cell);
    tile.classList.toggle("active", ends.includes(key));
  }
  const thawed = new Set(made.flatMap((step) => step.thaws.map(String)));
  for (const [key, frost] of ice) frost.classList.toggle("thawed", thawed.has(key));
  showArrows(made.length);
  showRoute(route);
}

function addPlayer(player, board, steps) {
  const [back, watch, next] = [["back", "‹"], ["watch", "Watch"], ["next", "›"]].map(([name, text]) => add(player, "button", name, text));
  back.ariaLabel = "Previous move";
  next.ariaLabel = "Next move";
  const output = add(player, "output", "");
  const last = steps.length + 1;
  let position = 0;
  let timer = null;

  function go(to) {
    position = to;
    showPosition(board, steps, position);
    back.disabled = position === 0;
    next.disabled = position === last;
    if (position === 0) output.value = steps.length === 1 ? "1 move" : `${steps.length} moves`;
    else if (position === last) output.value = "cleared";
    else output.value = `${steps[position - 1].tile} · move ${position} of ${steps.length}`;
  }
  function pause() {
    clearInterval(timer);
    timer = null;
    watch.textContent = "Watch";
  }
  function stepBy(moves) {
    pause();
    go(position + moves);
  }
  back.onclick = () => stepBy(-1);
  next.onclick = () => stepBy(1);
  watch.onclick = () => {
    if (timer) return pause();
    go(position === last ? 1 : position + 1);
    watch.textContent = "Pause";
    timer = setInterval(() => (position < last ? go(position + 1) : pause()), 700);
  };
  go(0);
}
