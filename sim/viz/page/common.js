const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const LAYOUT = {
  font: { family: "system-ui, sans-serif", size: 13, color: "#222" },
  margin: { l: 90, r: 16, t: 28, b: 56 },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  showlegend: true,
  hoverlabel: { bgcolor: "white", font: { color: "#222" }, namelength: -1 },
};
const CONFIG = {
  responsive: true,
  displaylogo: false,
  showTips: false,
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
};
