"""Holds what Perfetto reads from the timelines of real runs against their results. check_timelines.sh runs it."""

import json
import os
import subprocess
import tempfile
import unittest
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
SORT_AND_SCAN = str(SOURCE / "validation/suite/torch_sort_fft.wlt")

Row = dict[str, Any]

# What the UI lists as import errors and data losses.
ERRORS = "select name from stats where severity in ('error', 'data_loss') and value > 0"
SLICES = """
    select s.name, s.ts, s.dur, parent.name as parent, parent.ts + parent.dur as parent_end,
           ifnull(process.name, '') as process, ifnull(thread.name, '') as track,
           extract_arg(s.arg_set_id, 'args.launch') as launch, extract_arg(s.arg_set_id, 'args.blocks') as blocks,
           extract_arg(s.arg_set_id, 'args.bytes') as bytes, extract_arg(s.arg_set_id, 'args.tenant') as tenant,
           extract_arg(s.arg_set_id, 'args.latency_ns') as latency,
           extract_arg(s.arg_set_id, 'args.unfinished') as unfinished
    from slice s left join slice parent on parent.id = s.parent_id
    left join thread_track on thread_track.id = s.track_id left join thread using (utid) left join process using (upid)
    order by s.ts"""
COUNTERS = "select name, ts, value from counter join counter_track on counter_track.id = track_id order by ts"


class Timeline:
    """A file as Perfetto has imported it, in nanoseconds."""

    def __init__(self, file: Path) -> None:
        command = ["node", str(HERE / "query.js"), os.environ["PERFETTO_UI"], str(file), ERRORS, SLICES, COUNTERS]
        node = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert node.returncode == 0, node.stderr
        self.errors, self.slices, readings = json.loads(node.stdout)
        self.counters: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for reading in readings:
            self.counters[reading["name"]].append((reading["ts"], reading["value"]))
        self.events = json.loads(file.read_text())["traceEvents"]

    def faults(self) -> list[str]:
        """This Perfetto nests overlapping slices without an error, so they are looked for."""
        faults = [f"import error: {error['name']}" for error in self.errors]
        for row in self.slices:
            if row["parent"] is None:
                continue
            may_nest = row["track"].startswith("Ranges") or row["dur"] == 0
            if not may_nest or row["ts"] + row["dur"] > row["parent_end"]:
                faults.append(f"overlap: {row['name']} with {row['parent']} at {row['ts']}")
        written = Counter(
            (event["name"], round(event.get("ts", 0) * 1000), round(event.get("dur", 0) * 1000))
            for event in self.events
            if event["ph"] not in "MC"
        )
        read = Counter((row["name"], row["ts"], row["dur"]) for row in self.slices)
        faults += [f"lost or moved: {span}" for span in written - read]
        if sum(map(len, self.counters.values())) != sum(event["ph"] == "C" for event in self.events):
            faults.append("lost: readings of counters")
        return faults

    def on(self, track: str, process: str = "") -> list[Row]:
        return [row for row in self.slices if row["track"].startswith(track) and row["process"].startswith(process)]

    def area(self, counter: str, end: float) -> float:
        steps = self.counters.get(counter, [])
        return sum(value * (until - time) for (time, value), (until, _) in pairwise([*steps, (end, 0)]))


class TimelineTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.file = Path(folder.name) / "timeline.json"

    def simulate(self, *words: str) -> tuple[Row, Timeline]:
        options = ["--no-cache", "--every-launch", "--timeline", str(self.file), "--json", "-"]
        run = subprocess.run([os.environ["WARPLINE"], "run", *words, *options], capture_output=True, text=True)
        self.assertEqual(run.returncode, 0, run.stderr)
        timeline = Timeline(self.file)
        self.assertEqual(timeline.faults()[:5], [])
        return json.loads(run.stdout), timeline

    def assert_near(self, found: float, expected: float, share: float, what: str) -> None:
        self.assertAlmostEqual(found, expected, delta=share * expected, msg=what)

    def check_kernels(self, result: Row, timeline: Timeline) -> None:
        """Each finished launch is one slice, on its tenant's stream and at its time."""
        shown = {
            (row["process"], row["track"].split(" (")[0], row["launch"], row["ts"]): row["dur"]
            for row in timeline.on("Stream")
            if row["launch"] is not None and not row["unfinished"]
        }
        self.assertTrue(shown)
        for kernel in result["kernels"]:
            process = f"Tenant {kernel['tenant']}" if "tenant" in kernel else "Program"
            track = f"Stream {kernel['stream']}" + (f", device {kernel['gpu']}" if kernel["gpu"] else "")
            duration = shown.pop((process, track, kernel["launch"], int(kernel["start_ns"])))
            self.assertAlmostEqual(duration, kernel["duration_ns"], delta=1)
        self.assertEqual(shown, {})

    def check_traffic(self, result: Row, timeline: Timeline) -> None:
        dram = result["counters"]["dram"]
        totals = {"DRAM read": dram["read_bytes"], "DRAM write": dram["write_bytes"]}
        totals["Links"] = sum(link["wire_bytes"] for link in result["links"])
        for link in result["links"]:
            totals[f"Link {link['from']} -> {link['to']}"] = link["wire_bytes"]
        self.assertGreater(totals["DRAM read"], 0)
        for name, total in totals.items():
            self.assert_near(timeline.area(f"{name} GB/s", result["time_ns"]), total, 0.01, name)

    def check_power(self, result: Row, timeline: Timeline, gpus: int) -> None:
        end = result["time_ns"]
        joules = sum(timeline.area(f"GPU {gpu} power W", end) for gpu in range(gpus)) / 1e9
        # The counters begin with the first kernel, and leave out the links and the write-back after the end.
        parts = result["energy_j_by_component"]
        unseen = parts["idle"] * timeline.counters["GPU 0 power W"][0][0] / end + parts["links"]
        command = [os.environ["WARPLINE"], "config", "h100", "--json", "-"]
        h100 = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["machine"]
        unseen += result["dirty_bytes_at_end"] * h100["power"]["picojoules"]["dram_write"] * 1e-12
        self.assert_near(joules + unseen, result["energy_j"], 0.01, "energy")
        ceilings = [mhz for gpu in range(gpus) for _, mhz in timeline.counters[f"GPU {gpu} clock ceiling MHz"]]
        self.assertAlmostEqual(min(ceilings), result["lowest_clock_hz"] / 1e6, delta=1)

    def check_collectives(self, result: Row, timeline: Timeline) -> None:
        """Each is a slice on a stream of each of its GPUs."""
        self.assertTrue(result["transfers"])
        shown = defaultdict(list)
        for row in timeline.on("Stream"):
            shown[row["name"], row["bytes"], row["ts"]].append(row)
        for transfer in result["transfers"]:
            rows = shown[transfer["kind"], transfer["bytes"], int(transfer["start_ns"])]
            self.assertEqual(sorted(int(row["track"].partition("device ")[2] or 0) for row in rows), transfer["gpus"])
            for row in rows:
                self.assertAlmostEqual(row["dur"], transfer["duration_ns"], delta=1)

    def test_one_gpu_under_a_power_limit(self) -> None:
        result, timeline = self.simulate(
            "h100", "synthetic", "--set", "power.limit=300W", "--set", "power.interval=5us"
        )
        self.check_kernels(result, timeline)
        self.check_traffic(result, timeline)
        self.check_power(result, timeline, gpus=1)
        self.assertGreater(len({mhz for _, mhz in timeline.counters["GPU 0 clock ceiling MHz"]}), 2)
        blocks: Counter[str] = Counter()
        for row in timeline.on("SM ", "SMs"):
            blocks[row["name"]] += row["blocks"]
        self.assertEqual(blocks, {kernel["name"]: kernel["grid"][0] for kernel in result["kernels"]})
        self.assertEqual(len({row["track"] for row in timeline.on("SM ")}), result["machine"]["sm"]["count"])

    def share(self, *settings: str) -> Timeline:
        settings += ("baseline=false", "tenants.serve.repeat=2", "tenants.serve.period=60us")
        result, timeline = self.simulate("batch-and-serve", *(f"--set={setting}" for setting in settings))
        self.check_kernels(result, timeline)
        for tenant in result["tenants"]:
            latencies = [row["latency"] for row in timeline.on("Repetitions", f"Tenant {tenant['name']}")]
            self.assertEqual(len(latencies), tenant["repetitions"])
            self.assertAlmostEqual(max(latencies), tenant["latency_ns"]["max"], delta=1)
        self.assertEqual({row["tenant"] for row in timeline.on("SM ")}, {"batch", "serve"})
        return timeline

    def test_tenants_under_mps_meet_on_an_sm(self) -> None:
        self.assertIn("SM 0 (2)", {row["track"] for row in self.share("sharing=mps").slices})

    def test_tenants_take_time_slices_in_turn(self) -> None:
        turns = self.share("sharing=time-slice", "contexts.time_slice=40us").on("Time slices")
        self.assertGreater(len(turns), 2)
        for earlier, later in pairwise(turns):
            self.assertLessEqual(earlier["ts"] + earlier["dur"], later["ts"])

    def test_a_sampled_job_with_collectives_and_ranges(self) -> None:
        result, timeline = self.simulate("dgx-h100", "jax-mlp", "--sample")
        self.check_kernels(result, timeline)
        self.check_collectives(result, timeline)
        self.check_traffic(result, timeline)
        gpus = result["jobs"][0]["gpus"]
        self.check_power(result, timeline, gpus)
        outermost = [row for row in timeline.on("Ranges") if row["parent"] is None]
        self.assertEqual([row["name"] for row in outermost], [result["ranges"][0]["name"]] * gpus)

    def test_a_sampled_job_that_ends_in_a_kernel(self) -> None:
        kernel = {"trace": str(SOURCE / "traces/samples/memory-bound.wlt")}
        job = {"name": "job", "gpus": 2, "steps": {"sum": {"all_reduce": "2 MiB"}, "first": kernel, "last": kernel}}
        scenario = self.file.with_name("job.yaml")
        scenario.write_text(json.dumps({"machine": "dgx-h100", "baseline": False, "tenants": [job]}))
        # A slow host makes the run long, and so the readings rare.
        result, timeline = self.simulate(str(scenario), "--sample", "--set", "host.launch_cost=1ms")
        self.check_collectives(result, timeline)
        self.check_traffic(result, timeline)

    def test_ranges_that_begin_together_keep_their_order(self) -> None:
        _, timeline = self.simulate("h100", SORT_AND_SCAN, "--sample", "--kernels", "nvtx:scan")
        ranges = {row["name"]: row for row in timeline.on("Ranges")}
        inner = ranges["cub::DeviceScan::InclusiveScan"]
        self.assertEqual(inner["ts"], ranges["scan"]["ts"])
        self.assertEqual(inner["parent"], "scan")

    def test_a_profile_has_no_power(self) -> None:
        result, timeline = self.simulate("h100", str(SOURCE / "tests/profiles/h100/streams.json.gz"))
        self.check_kernels(result, timeline)
        self.assertIsNone(result["energy_j"])
        self.assertNotIn("GPU 0 power W", timeline.counters)

    def test_a_file_at_its_size_limit(self) -> None:
        _, timeline = self.simulate("dgx-h100", "jax-mlp", "--sample", "--timeline-limit", "64KiB")
        self.assertIn("Size limit: all tracks end here", [row["name"] for row in timeline.slices])

    def test_faults_are_found(self) -> None:
        span: Row = {"ph": "X", "pid": 1, "tid": 2, "dur": 2}
        events = [
            {**span, "name": "first", "ts": 1},
            {**span, "name": "overlapping", "ts": 2},
            {**span, "name": "without a time"},
        ]
        self.file.write_text(json.dumps({"traceEvents": events}))
        kinds = {fault.partition(":")[0] for fault in Timeline(self.file).faults()}
        self.assertEqual(kinds, {"import error", "overlap", "lost or moved"})


if __name__ == "__main__":
    unittest.main()
