// The rules of play, as core/proofs/reference.py has them. A cell is [row, column].
const EMPTY = ".";
const NOT_TILES = new Set([EMPTY, "*", "%"]);
const ARROWS = { "^": [-1, 0], v: [1, 0], "<": [0, -1], ">": [0, 1] };

function isSameCell([r1, c1], [r2, c2]) {
  return r1 === r2 && c1 === c2;
}

// One position of a game. A move gives a new one, so undoing it is going back to the old.
class Position {
  constructor(rules, rows, ice, opening = rows, moves = 0) {
    Object.assign(this, { rules, rows, ice, opening, moves }); // `ice` is a set of cells as text
    this.height = rows.length;
    this.width = rows[0].length;
  }

  static opening(rules, rows, ice) {
    return new Position(rules, rows, new Set(ice.map(String)));
  }

  // The ring round the board is empty.
  at([row, column]) {
    return this.rows[row]?.[column] ?? EMPTY;
  }

  cells() {
    return this.rows.flatMap((symbols, row) => symbols.map((_, column) => [row, column]));
  }

  tiles() {
    return this.cells().filter((cell) => !NOT_TILES.has(this.at(cell)));
  }

  isFrozen(cell) {
    return this.ice.has(String(cell));
  }

  kindAt(cell) {
    const symbol = this.at(cell);
    return this.rules.groups.find((group) => group.includes(symbol))?.[0] ?? symbol;
  }

  // Every route between two cells, open or not, those with fewer bends first.
  *routes(a, b) {
    const [[r1, c1], [r2, c2]] = [a, b];
    if (r1 === r2 || c1 === c2) yield [a, b];
    else if (this.rules.bends >= 1) yield* [[a, [r1, c2], b], [a, [r2, c1], b]];
    if (this.rules.bends < 2) return;
    const ring = this.rules.outside ? 1 : 0;
    const detours = [];
    for (let row = -ring; row < this.height + ring; row++) {
      if (c1 !== c2 && row !== r1 && row !== r2) detours.push([a, [row, c1], [row, c2], b]);
    }
    for (let column = -ring; column < this.width + ring; column++) {
      if (r1 !== r2 && column !== c1 && column !== c2) detours.push([a, [r1, column], [r2, column], b]);
    }
    yield* detours.sort((one, other) => lengthOf(one) - lengthOf(other));
  }

  isOpen(route) {
    let [row, column] = route[0];
    for (const corner of route.slice(1)) {
      while (!isSameCell([row, column], corner)) {
        row += Math.sign(corner[0] - row);
        column += Math.sign(corner[1] - column);
        if (this.at([row, column]) !== EMPTY && !isSameCell([row, column], route.at(-1))) return false;
      }
    }
    return true;
  }

  // Whether no route can even leave a tile, which saves walking them all.
  isBuried([row, column], partner) {
    const neighbours = Object.values(ARROWS).map(([down, right]) => [row + down, column + right]);
    return neighbours.every((cell) => this.at(cell) !== EMPTY && !isSameCell(cell, partner));
  }

  // The route by which two tiles can leave, or null.
  routeBetween(a, b) {
    if (isSameCell(a, b) || NOT_TILES.has(this.at(a)) || this.kindAt(a) !== this.kindAt(b)) return null;
    if (this.isFrozen(a) || this.isFrozen(b) || this.isBuried(a, b) || this.isBuried(b, a)) return null;
    for (const route of this.routes(a, b)) if (this.isOpen(route)) return route;
    return null;
  }

  *legalMoves() {
    const earlier = new Map(); // the tiles of each kind
    for (const b of this.tiles()) {
      const alike = earlier.get(this.kindAt(b)) ?? [];
      for (const a of alike) if (this.routeBetween(a, b)) yield [a, b];
      alike.push(b);
      earlier.set(this.kindAt(b), alike);
    }
  }

  // The next position, and the step that leads there, in the form that a solution's steps have.
  play(a, b) {
    const touched = [a, b].flatMap(([row, column]) => Object.values(ARROWS).map(([down, right]) => [row + down, column + right]));
    const thaws = touched.filter((cell) => this.isFrozen(cell));
    const ice = new Set(this.ice);
    for (const cell of thaws) ice.delete(String(cell));
    const rows = this.rows.map((symbols) => [...symbols]);
    for (const [row, column] of [a, b]) rows[row][column] = EMPTY;
    const next = new Position(this.rules, rows, ice, this.opening, this.moves + 1);
    const { cycle } = this.rules;
    const falls = (cycle[this.moves % cycle.length] ?? []).flatMap((arrows) => next.shift(arrows, [a, b]));
    return [next, { route: this.routeBetween(a, b), falls, thaws }];
  }

  // Makes one pass in place. Gives from where to where each piece slid.
  shift(arrows, removed) {
    const falls = [];
    for (const track of this.tracks(arrows)) {
      let gaps = 0;
      track.forEach((cell, index) => {
        if (this.at(cell) !== EMPTY) {
          if (gaps) falls.push([cell, track[index - gaps]]);
        } else if (this.rules.closing === "pack" || removed.some((gone) => isSameCell(gone, cell))) {
          gaps++;
        }
      });
    }
    for (const [[r1, c1], [r2, c2]] of falls) {
      this.rows[r2][c2] = this.rows[r1][c1];
      this.rows[r1][c1] = EMPTY;
    }
    return falls;
  }

  // Each longest run of cells with one arrow and no wall or frozen tile, from its head back.
  *tracks(arrows) {
    const isHole = ([row, column]) => this.opening[row][column] === EMPTY;
    const arrowAt = (cell) => {
      const arrow = ARROWS[arrows[cell[0]]?.[cell[1]]];
      const ends = !arrow || this.at(cell) === "*" || this.isFrozen(cell) || (this.rules.holes === "stop" && isHole(cell));
      return ends ? null : arrow;
    };
    for (let cell of this.cells()) {
      const arrow = arrowAt(cell);
      if (!arrow || arrowAt([cell[0] + arrow[0], cell[1] + arrow[1]]) === arrow) continue;
      const track = [];
      for (; arrowAt(cell) === arrow; cell = [cell[0] - arrow[0], cell[1] - arrow[1]]) track.push(cell);
      yield track.filter((each) => this.rules.holes === "fill" || !isHole(each));
    }
  }
}

function lengthOf(route) {
  return route.slice(1).reduce((sum, [row, column], at) => sum + Math.abs(row - route[at][0]) + Math.abs(column - route[at][1]), 0);
}
