// What ran where and when, above the traffic that it caused. All of its charts zoom together.

const GUTTER = 210;
const ROW_HEIGHT = 20;
const SM_MAP_HEIGHT = 132;
const MOST_ROWS_OF_A_KIND = 8;
const MOST_TRAFFIC_POINTS = 200;
const WIDEST_OWNER = 85;

function piecesOf(track, labels) {
  const pieces = [];
  for (let i = 0; i < track.pieces.length; i += 5) {
    const [start, length, label, spans, busy] = track.pieces.slice(i, i + 5);
    pieces.push({ start, end: start + length, label: labels[label], spans, busy, track: track.name });
  }
  return pieces;
}

/** Rows {name, top, height, pieces}. Tracks beyond the first few of a kind share a row, and the SMs of a GPU make one map. */
function timelineRows(timeline) {
  const groups = new Map();
  for (const track of timeline.tracks.filter((each) => each.kind !== "sm")) {
    const key = `${track.tenant} ${track.kind}`;
    groups
      .set(key, groups.get(key) ?? [])
      .get(key)
      .push(track);
  }
  const rows = [];
  const lastTenant = timeline.tenants.length;
  for (const tracks of [...groups.values()].sort((a, b) => (a[0].tenant ?? lastTenant) - (b[0].tenant ?? lastTenant))) {
    const owner = timeline.tenants[tracks[0].tenant] ?? "";
    const rest = tracks.length > MOST_ROWS_OF_A_KIND ? tracks.splice(MOST_ROWS_OF_A_KIND - 1) : [];
    for (const members of [...tracks.map((track) => [track]), rest].filter((each) => each.length > 0)) {
      const name = members === rest ? `${rest.length} more` : members[0].name;
      // Ranges nest, and the inner ones must be drawn last.
      const pieces = members
        .flatMap((track) => piecesOf(track, timeline.labels))
        .sort((a, b) => a.start - b.start || b.end - a.end);
      rows.push({ owner, name, top: rows.length * ROW_HEIGHT + 2, height: ROW_HEIGHT - 4, pieces });
    }
  }
  const mapsTop = rows.length * ROW_HEIGHT + 4;
  const pitch = Math.max(Math.floor((SM_MAP_HEIGHT + 4) / timeline.gpus), timeline.gpus > 16 ? 14 : 37);
  for (let gpu = 0; gpu < timeline.gpus; ++gpu) {
    const name = timeline.gpus > 1 ? `SMs of GPU ${gpu}` : counted(timeline.sm_count, "SM");
    rows.push({ owner: "", name, top: mapsTop + gpu * pitch, height: pitch - 4, pieces: [] });
  }
  const height = (pitch - 4) / timeline.sm_count;
  for (const track of timeline.tracks.filter((each) => each.kind === "sm")) {
    const top = mapsTop + track.part * pitch + track.number * height;
    // Rows that are thinner than a pixel would be too pale.
    rows.push({
      top: Math.floor(top),
      height: Math.max(1, Math.floor(top + height) - Math.floor(top)),
      pieces: piecesOf(track, timeline.labels),
    });
  }
  return { rows, height: mapsTop + timeline.gpus * pitch - 4 };
}

function labelColour(label, timeline) {
  if (label.kind === "call") return MUTED;
  if (label.kind === "wait") return "#d3dae2";
  if (timeline.tenants.length > 1) return faded(seriesColour(label.tenant), label.kind === "kernel" ? 1 : 0.45);
  if (label.kind === "kernel") return seriesColour(label.kernel ?? 0);
  return label.kind === "transfer" ? "#8794a3" : "#b9cde4";
}

function fittedText(context, text, width) {
  if (context.measureText(text).width <= width) return text;
  while (text.length > 1 && context.measureText(`${text}…`).width > width) text = text.slice(0, -1);
  return `${text}…`;
}

function drawPieces(chart, row, timeline) {
  const {
    ctx: context,
    chartArea: area,
    scales: { x },
  } = chart;
  const top = Math.round(area.top) + row.top;
  for (const piece of row.pieces) {
    if (piece.end < x.min || piece.start > x.max) continue;
    const left = Math.max(x.getPixelForValue(piece.start), area.left);
    const width = Math.min(x.getPixelForValue(piece.end), area.right) - left;
    const isSolid = piece.spans === 1 || piece.label.kind === "call";
    context.globalAlpha = isSolid ? 1 : Math.min(1, Math.max(0.15, piece.busy / (piece.end - piece.start)));
    context.fillStyle = labelColour(piece.label, timeline);
    context.fillRect(left, top, Math.max(width > 4 ? width - 1 : width, row.name ? 0.8 : 0.3), row.height);
    context.globalAlpha = 1;
    if (!row.name || width < 44 || piece.spans > 1) continue;
    context.fillStyle =
      piece.label.kind === "kernel" || (piece.label.kind === "transfer" && timeline.tenants.length === 1)
        ? "#fff"
        : INK;
    context.fillText(fittedText(context, piece.label.name, width - 9), left + 4, top + row.height / 2 + 0.5);
  }
}

function drawRows(chart, rows, timeline) {
  const { ctx: context, chartArea: area } = chart;
  context.save();
  context.font = `11px ${Chart.defaults.font.family}`;
  context.textBaseline = "middle";
  rows.forEach((row, index) => {
    if (row.name) {
      const middle = area.top + row.top + row.height / 2;
      context.fillStyle = "#1d273308";
      context.fillRect(area.left, area.top + row.top, area.width, row.height);
      context.fillStyle = INK;
      const owner = row.owner === rows[index - 1]?.owner ? "" : fittedText(context, row.owner, WIDEST_OWNER);
      context.fillText(owner, 0, middle);
      context.textAlign = "right";
      context.fillStyle = MUTED;
      context.fillText(fittedText(context, row.name, GUTTER - 14 - context.measureText(owner).width), area.left - 8, middle);
      context.textAlign = "left";
    }
    drawPieces(chart, row, timeline);
  });
  context.fillStyle = INK;
  for (const { time } of timeline.marks) {
    const x = chart.scales.x.getPixelForValue(time);
    if (x >= area.left && x <= area.right) context.fillRect(x, area.top, 1, area.height);
  }
  context.restore();
}

function timeAxis(end, showsTicks) {
  const ticks = {
    display: showsTicks,
    callback: (ns) => timeText(ns, 7),
    maxRotation: 0,
    includeBounds: false,
    maxTicksLimit: 9,
  };
  return {
    type: "linear",
    position: "top",
    min: 0,
    max: end,
    ticks,
    grid: { drawTicks: false },
    afterFit: (axis) => {
      axis.paddingRight = 24;
    },
  };
}

/** Mean rates, over steps that are several pixels wide when `shown` ns fill the chart. Finer ones would draw a solid block. */
function trafficPoints({ step, bytes }, name, shown) {
  const merged = Math.ceil(shown / step / MOST_TRAFFIC_POINTS);
  const points = [];
  for (let i = 0; i < bytes[name].length; i += merged) {
    const counts = bytes[name].slice(i, i + merged);
    points.push({ x: i * step, y: (counts.reduce((a, b) => a + b) / (counts.length * step)) * 1e9 });
  }
  return [...points, { x: bytes[name].length * step, y: 0 }];
}

function trafficPlot(timeline, title, names) {
  const datasets = names.map((name, index) =>
    lineSeries(name, trafficPoints(timeline.traffic, name, timeline.end), seriesColour(index), {
      stepped: "before",
      borderWidth: 1.2,
      fill: true,
      backgroundColor: faded(seriesColour(index), 0.14),
    }),
  );
  const y = {
    min: 0,
    ticks: { callback: (rate) => scaledText(rate, "B/s"), maxTicksLimit: 4 },
    afterFit: (axis) => {
      axis.width = GUTTER;
    },
  };
  const chart = xyChart(datasets, timeAxis(timeline.end, false), y, { events: [], parsing: false });
  chart.options.plugins.legend = { display: false };
  const key = styled(
    element(
      "div",
      element("b", title),
      datasets.map((series) =>
        element("div", swatch(series.borderColor), series.label.slice(title.length + 1) || "all together"),
      ),
    ),
    { position: "absolute", top: "8px", fontSize: "11px" },
  );
  const frame = plot(`${title} traffic over time`, 96).draw(chart);
  frame.append(key);
  return frame;
}

function pieceText(piece, timeline) {
  const owner = timeline.tenants[piece.label.tenant];
  const what = piece.spans > 1 ? `${piece.label.name} and ${piece.spans - 1} more` : piece.label.name;
  const length = piece.busy > 0 ? `${timeText(piece.busy)} from` : "At";
  return `${what}\n${owner && `${owner}, `}${piece.track}\n${length} ${timeText(piece.start, 6)}`;
}

/** Dragging zooms, pointing explains and clicking chooses. Returns a function that shows the whole run again. */
function followPointer(frame, plots, rows, timeline, { zoomed, chosen }) {
  const [range, tip] = [element("div.range"), element("div.tip")];
  const placeOf = (event) => {
    const box = frame.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
  };
  const timeAt = (x) =>
    Math.min(timeline.end, Math.max(0, plots[0].chart.scales.x.getValueForPixel(Math.max(x, GUTTER))));
  const pieceAt = ({ x, y }) => {
    const depth = y - plots[0].chart.chartArea.top;
    const isNear = (piece) => x >= GUTTER && piece.start <= timeAt(x + 1) && piece.end >= timeAt(x - 1);
    return rows
      .filter((row) => depth >= row.top && depth < row.top + Math.max(row.height, 1))
      .flatMap((row) => row.pieces.filter(isNear))
      .pop();
  };
  const zoom = (min, max) => {
    for (const { chart } of plots) {
      Object.assign(chart.options.scales.x, { min, max });
      for (const series of chart.data.datasets) series.data = trafficPoints(timeline.traffic, series.label, max - min);
      chart.update();
    }
    zoomed(min > 0 || max < timeline.end);
  };

  let anchor = null;
  frame.onpointerdown = (event) => {
    if (event.button !== 0) return;
    anchor = placeOf(event).x;
    frame.setPointerCapture(event.pointerId);
  };
  frame.onpointermove = (event) => {
    const { x, y } = placeOf(event);
    const piece = anchor === null && pieceAt({ x, y });
    if (anchor !== null)
      frame.append(styled(range, { left: `${Math.min(x, anchor)}px`, width: `${Math.abs(x - anchor)}px` }));
    if (!piece) return tip.remove();
    tip.textContent = pieceText(piece, timeline);
    const isLeft = x < frame.clientWidth / 2;
    frame.append(
      styled(tip, {
        top: `${y + 14}px`,
        left: isLeft ? `${x + 10}px` : "",
        right: isLeft ? "" : `${frame.clientWidth - x + 10}px`,
      }),
    );
  };
  frame.onpointerleave = frame.onpointercancel = () => {
    anchor = null;
    range.remove();
    tip.remove();
  };
  frame.onpointerup = (event) => {
    if (anchor === null) return;
    const place = placeOf(event);
    const [from, to] = [timeAt(Math.min(place.x, anchor)), timeAt(Math.max(place.x, anchor))];
    const isClick = Math.abs(place.x - anchor) < 4;
    frame.onpointercancel();
    if (!isClick && to - from >= 10) zoom(from, to);
    const kernel = isClick ? pieceAt(place)?.label.kernel : undefined;
    if (kernel !== undefined) chosen(kernel);
  };
  return (frame.ondblclick = () => zoom(0, timeline.end));
}

/** `chosen` hears the index of a kernel that was clicked. */
function timelineSection(timeline, { controls = [], chosen = () => {} } = {}) {
  if (timeline.end === 0) return null;
  const { rows, height } = timelineRows(timeline);
  const hidden = {
    ticks: { display: false },
    grid: { display: false },
    afterFit: (axis) => {
      axis.width = GUTTER;
    },
  };
  const plugins = [{ id: "rows", afterDatasetsDraw: (chart) => drawRows(chart, rows, timeline) }];
  const plots = [
    plot("What ran when", height + 34).draw(xyChart([], timeAxis(timeline.end, true), hidden, { plugins, events: [] })),
  ];
  plots[0].style.marginBottom = "-4px";
  for (const title of ["L2", "DRAM", "Links"]) {
    const names = Object.keys(timeline.traffic.bytes).filter((name) => name.startsWith(title));
    if (names.some((name) => timeline.traffic.bytes[name].some(Boolean)))
      plots.push(trafficPlot(timeline, title, names));
  }

  const frame = element("div.timeline", plots);
  const reset = Object.assign(element("button", "Show all"), { disabled: true });
  reset.onclick = followPointer(frame, plots, rows, timeline, {
    chosen,
    zoomed: (isZoomed) => {
      reset.disabled = !isZoomed;
    },
  });
  const isMerged = rows.some((row) => row.pieces.some((piece) => piece.spans > 1));
  const note = [
    "Drag to zoom.",
    isMerged && "Short neighbours are merged, and paler where less busy; --timeline keeps them apart.",
    ...timeline.marks.slice(0, 3).map((mark) => `At ${timeText(mark.time)}: ${mark.text}.`),
  ];
  return section({ title: "Timeline", note: note.filter(Boolean).join(" "), controls: [...controls, reset] }, frame);
}
