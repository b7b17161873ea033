// The page of `warpline sweep`.

const SWEEP_FIGURES = {
  time: "time_ns",
  "kernel-time": "kernel_time_ns",
  p99: "p99_ns",
  throughput: "system_throughput",
  fairness: "fairness",
};
const MOST_CURVES = 8;

function geometricMean(values) {
  return Math.exp(sum(values.map(Math.log)) / values.length);
}

function gainText(gain) {
  return ratioText(gain, 3);
}

function pointText(point) {
  return Object.entries(point.values)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");
}

/** The size of a value such as "25MiB" or "1.5 GHz" in its base unit; NaN for a word. */
function magnitude(value) {
  const [, number, prefix = "", binary] =
    /^(-?[\d.]+(?:e[-+]?\d+)?)\s*(?:([pnuµmkKMGT])(i?)(?=[A-Za-z]))?[A-Za-z/%]*$/.exec(value) ?? [];
  const power = { p: -4, n: -3, u: -2, µ: -2, m: -1, k: 1, K: 1, M: 2, G: 3, T: 4 }[prefix] ?? 0;
  return Number(number) * (binary ? 1024 : 1000) ** power;
}

/** The gain at each value of one key, as the geometric mean over the other keys. */
function sweepCurves(points, key) {
  const values = [...new Set(points.map((point) => point.values[key]))];
  const isOrdered = values.every((value) => isKnown(magnitude(value)));
  const curve = (gainOf) =>
    values.map((value) => {
      const gains = points
        .filter((point) => point.values[key] === value)
        .map(gainOf)
        .filter((gain) => gain > 0);
      return gains.length > 0 ? geometricMean(gains) : null;
    });
  if (isOrdered) values.sort((a, b) => magnitude(a) - magnitude(b));

  const workloads = points[0].runs.map((run, index) =>
    lineSeries(
      run.workload,
      curve((point) => point.runs[index].gain),
      seriesColour(index),
      { pointRadius: 3.5, borderWidth: 1.5 },
    ),
  );
  // Beyond a few, workloads cannot be told apart by colour, and only show the spread.
  if (workloads.length > MOST_CURVES)
    workloads.forEach((series) =>
      Object.assign(series, { borderColor: faded(GREY, 0.6), backgroundColor: faded(GREY, 0.6), pointRadius: 2 }),
    );
  const mean = lineSeries(
    "Geometric mean",
    curve((point) => point.mean_gain),
    INK,
    { pointRadius: 5, pointStyle: "rectRot", borderWidth: 2.5, order: -1 },
  );
  const datasets = workloads.length > 1 ? [...workloads, mean] : workloads;
  return section(
    { title: key },
    plot(`Gain against ${key}`, 300).draw({
      type: "line",
      data: { labels: values, datasets: datasets.map((series) => ({ ...series, showLine: isOrdered })) },
      options: {
        scales: {
          x: { offset: !isOrdered },
          y: linearAxis("Gain over the baseline", gainText, {
            suggestedMin: 0.99,
            suggestedMax: 1.01,
            grace: "5%",
            grid: { color: ({ tick }) => (tick?.value === 1 ? GREY : GRID) },
          }),
        },
        plugins: {
          legend: {
            labels: { filter: (item) => workloads.length <= MOST_CURVES || item.datasetIndex === workloads.length },
          },
          tooltip: { callbacks: { label: (item) => `${item.dataset.label}: ${gainText(item.raw)}` } },
        },
      },
    }),
  );
}

function rankingTable(sweep, keys) {
  const figure = SWEEP_FIGURES[sweep.options.rank] ?? "";
  const scoreText = figure.endsWith("_ns") ? timeText : gainText;
  const best = sweep.points[0].mean_gain;
  const workload = ({ workload: name }, index) => ({
    ...numberColumn(name, (point) => point.runs[index].gain),
    cell: ({ runs: { [index]: run } }) =>
      run.status === "done"
        ? `${run.approximate ? "~" : ""}${scoreText(run[figure])} (${gainText(run.gain)})`
        : run.status,
  });
  const list = table(
    [
      { name: "#", cell: (point) => (isKnown(point.mean_gain) ? String(sweep.points.indexOf(point) + 1) : NONE) },
      ...keys.map((key) => textColumn(key, (point) => point.values[key] ?? point.unchanged[key] ?? "unchanged")),
      numberColumn("Geometric mean", (point) => point.mean_gain, gainText),
      {
        name: "",
        kind: "wide",
        cell: (point) =>
          isKnown(point.mean_gain) && bar([{ share: point.mean_gain / best, colour: point.is_baseline ? GREY : BLUE }]),
      },
      ...sweep.points[0].runs.map(workload),
    ],
    sweep.points,
  );
  list.mark(sweep.points.find((point) => point.is_baseline));
  return list;
}

function sweepSentence(sweep) {
  const ranked = sweep.points.filter((point) => isKnown(point.mean_gain));
  if (ranked.length === 0) return "No point can be ranked yet.";
  const [best, worst] = [ranked[0], ranked.at(-1)];
  const opening =
    best.mean_gain > 1
      ? `The best point by ${sweep.options.rank} is ${pointText(best)}, with a gain of ${gainText(best.mean_gain)} over the baseline.`
      : `No point beats the baseline by ${sweep.options.rank}.`;
  return worst.mean_gain < Math.min(1, best.mean_gain)
    ? `${opening} The worst is ${pointText(worst)}, with ${gainText(worst.mean_gain)}.`
    : opening;
}

function sweepPage(sweep) {
  const runs = sweep.points.flatMap((point) => point.runs.map((run) => ({ ...run, point })));
  const [failed, pending] = ["failed", "pending"].map((status) => runs.filter((run) => run.status === status));
  const keys = [...new Set(sweep.points.flatMap((point) => Object.keys(point.values)))];
  // A baseline that leaves a key unchanged is no point of the grid.
  const grid = sweep.points.filter((point) => keys.every((key) => key in point.values));
  const varied = keys.filter((key) => new Set(grid.map((point) => point.values[key])).size > 1);
  const workloads = sweep.points[0].runs.map((run) => run.workload);
  const subject = workloads.length > 2 ? counted(workloads.length, "workload") : workloads.join(" and ");
  return [
    heading({
      kind: "sweep",
      title: sweep.machine ? `${subject} on ${fileName(sweep.machine)}` : subject,
      verdict: sweepSentence(sweep),
      settings: Object.entries(sweep.set).map(([key, value]) => `${key}=${value}`),
      notices: [
        failed.length > 0 && `${counted(failed.length, "run")} failed.`,
        pending.length > 0 && `${counted(pending.length, "run")} left for the same command to finish.`,
      ],
      figures: [
        ["Points", countText(grid.length)],
        ["Workloads", countText(workloads.length)],
        ["Best gain", gainText(sweep.points[0].mean_gain)],
      ],
    }),
    varied.length > 1 &&
      element("p.note", "Each chart shows one key, as the geometric mean over the values of the others."),
    element(
      "div.columns",
      varied.map((key) => sweepCurves(grid, key)),
    ),
    section(
      {
        title: "Ranking",
        note: "In brackets and in the mean, the gain over the baseline, whose row is shaded: more is better.",
      },
      rankingTable(sweep, keys),
    ),
    failed.length > 0 &&
      section(
        { title: "Failed runs" },
        table(
          [
            textColumn("Point", (run) => pointText(run.point)),
            textColumn("Workload", (run) => run.workload),
            textColumn("Error", (run) => run.error),
          ],
          failed,
        ),
      ),
  ];
}
