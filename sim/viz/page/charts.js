// The charts of studies, sweeps, plans, audits and fits.

const byTouch = matchMedia("(pointer: coarse)").matches;
const CONFIG = {
  displaylogo: false,
  showTips: false,
  displayModeBar: !byTouch && "hover",
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
};

for (const [place, chart] of document.querySelectorAll(".chart").entries()) {
  const { data: traces, layout } = data[place];
  const look = {
    ...LAYOUT,
    margin: { l: 50, r: 10, t: 28, b: 56 },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    showlegend: true,
    dragmode: !byTouch && "zoom", // a finger that zoomed could not scroll the page
    ...layout,
  };
  await keepFitted(chart, (width) => Plotly.react(chart, traces, { ...look, width }, CONFIG));
}
