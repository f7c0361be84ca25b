function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

// Each kind of chart, as a Plotly trace and what it changes on the two axes.
const KINDS = {
  rates: (chart) => ({
    trace: {
      mode: typeof chart.x[0] === "string" ? "markers" : "lines+markers",
      customdata: chart.boards.map((boards, i) => [boards, ...chart.intervals[i]]),
      error_y: {
        array: chart.intervals.map(([, high], i) => high - chart.y[i]),
        arrayminus: chart.intervals.map(([low], i) => chart.y[i] - low),
        color: colour("faint"),
        thickness: 1.2,
      },
      hovertemplate:
        "%{x}: %{y:.1%} of %{customdata[0]:,}<br>%{customdata[1]:.1%} to %{customdata[2]:.1%}",
    },
    yaxis: { tickformat: ".0%", range: [-0.04, 1.04] },
  }),
  bars: () => ({ trace: { type: "bar", hovertemplate: "%{x}: %{y:,} boards" } }),
  logarithmic: (chart) => ({
    trace: { type: "bar", width: 0.085, customdata: chart.labels, hovertemplate: "about %{customdata}: %{y:,} boards" },
    xaxis: { tickmode: "array", tickvals: chart.ticks.map(([at]) => at), ticktext: chart.ticks.map(([, text]) => text) },
  }),
  curve: (chart) => ({
    trace: { mode: chart.x.length > 100 ? "lines" : "lines+markers", connectgaps: true, hovertemplate: "level %{x}: %{y}" },
  }),
};

// Counts have no halves, so a short axis of whole numbers gets whole ticks.
function wholeTicks(values, fromZero) {
  const numbers = values.filter((value) => value !== null);
  if (!numbers.every(Number.isInteger)) return {};
  const high = numbers.reduce((a, b) => Math.max(a, b));
  const low = fromZero ? 0 : numbers.reduce((a, b) => Math.min(a, b));
  return high - low < 8 ? { dtick: 1 } : {};
}

function plot(element, chart) {
  const { trace, xaxis, yaxis } = KINDS[chart.kind](chart);
  const axis = { fixedrange: true, automargin: true, zeroline: false, gridcolor: colour("line") };
  const type = typeof chart.x[0] === "string" ? "category" : "linear";
  const layout = {
    margin: { t: 12, r: 8, b: 24, l: 36 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    font: { family: "system-ui, sans-serif", size: 12, color: colour("faint") },
    xaxis: { ...axis, type, showgrid: false, tickangle: chart.x.length > 10 && type === "category" ? "auto" : 0, ticklabelstandoff: 3, ...wholeTicks(chart.x), ...xaxis },
    yaxis: { ...axis, rangemode: "tozero", zeroline: true, zerolinecolor: colour("line"), ticklabelstandoff: 4, ...(yaxis ?? wholeTicks(chart.y, true)) },
  };
  const series = { x: chart.x, y: chart.y, name: "", marker: { color: colour("blue"), size: 7 }, ...trace };
  return Plotly.react(element, [series], layout, { displayModeBar: false, responsive: true });
}

function showCharts(charts) {
  const elements = [...document.querySelectorAll(".chart")];
  const plotAll = () => Promise.all(elements.map((element, index) => plot(element, charts[index])));
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", plotAll);
  return plotAll();
}
