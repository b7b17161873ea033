// The page of `warpline sweep`.

const SWEEP_FIGURES = {
  "gpu-time": "gpu_time_ns",
  time: "time_ns",
  "kernel-time": "kernel_time_ns",
  p99: "p99_ns",
  throughput: "system_throughput",
  fairness: "fairness",
  energy: "energy_j",
};
const MOST_CURVES = 8;
/** From this ratio of the largest value to the smallest, an axis is logarithmic. */
const WIDEST_LINEAR_AXIS = 8;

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

/** An axis on which each value stands at its number, and is labelled as it was written. */
function figureAxis(values, numbers) {
  const [min, max] = [numbers[0], numbers.at(-1)];
  return {
    type: min > 0 && max >= WIDEST_LINEAR_AXIS * min ? "logarithmic" : "linear",
    min,
    max,
    afterBuildTicks: (axis) => (axis.ticks = numbers.map((value) => ({ value }))),
    ticks: { callback: (number) => values[numbers.indexOf(number)] },
  };
}

/** The gain at each value of one key, as the geometric mean over the other keys. */
function sweepCurves(points, key) {
  const numberOf = new Map(points.map((point) => [point.values[key], point.numbers[key]]));
  const values = [...numberOf.keys()];
  const isOrdered = key in points[0].numbers;
  if (isOrdered) values.sort((a, b) => numberOf.get(a) - numberOf.get(b));
  const numbers = values.map((value) => numberOf.get(value));
  const curve = (gainOf) =>
    values.map((value) => {
      const gains = points
        .filter((point) => point.values[key] === value)
        .map(gainOf)
        .filter((gain) => gain > 0);
      return { x: isOrdered ? numberOf.get(value) : value, y: gains.length > 0 ? geometricMean(gains) : null };
    });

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
      data: { datasets: datasets.map((series) => ({ ...series, showLine: isOrdered, clip: false })) },
      options: {
        scales: {
          x: isOrdered ? figureAxis(values, numbers) : { type: "category", labels: values, offset: true },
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
          tooltip: {
            callbacks: {
              title: ([item]) => values[item.dataIndex],
              label: (item) => `${item.dataset.label}: ${gainText(item.raw.y)}`,
            },
          },
        },
      },
    }),
  );
}

function energyText(joules) {
  return joules < 1 ? `${Number((1e3 * joules).toPrecision(3))} mJ` : `${Number(joules.toPrecision(3))} J`;
}

function rankingTable(sweep, keys) {
  const figure = SWEEP_FIGURES[sweep.options.rank] ?? "";
  const scoreText = figure.endsWith("_ns") ? timeText : figure === "energy_j" ? energyText : gainText;
  const best = Math.max(...sweep.points.map((point) => point.mean_gain ?? 0));
  const workload = ({ workload: name }, index) => ({
    ...numberColumn(name, (point) => point.runs[index].gain),
    cell: ({ runs: { [index]: run } }) =>
      run.status === "done"
        ? `${run.approximate ? "~" : ""}${scoreText(run[figure])} (${gainText(run.gain)})`
        : run.status,
  });
  // GPU time and whole time stand side by side, whatever ranks.
  const times = (run, index) =>
    [
      ["GPU", "gpu_time_ns"],
      ["Whole", "time_ns"],
    ]
      .filter(([, member]) => member !== figure)
      .map(([name, member]) => numberColumn(name, (point) => point.runs[index][member], timeText));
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
      ...sweep.points[0].runs.flatMap((run, index) => [workload(run, index), ...times(run, index)]),
      textColumn("", (point) =>
        [point.misses_target && "misses a target", point.runs.some((run) => run.host_bound) && "bound by the host"]
          .filter(Boolean)
          .join(", "),
      ),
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
      checked: sweep.checked,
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
