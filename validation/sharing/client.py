#!/usr/bin/env python3
"""One process of a sharing experiment. As a program it warms up one tenant, for `warpline capture`."""

import argparse
import ctypes
import threading
from collections.abc import Sequence
from pathlib import Path

from experiments import PYTORCH, Tenant


class Meeting(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_int64) for name in ("clients", "finite_clients", "arrived", "finished"))


class Client(ctypes.Structure):
    _fields_ = (
        ("meeting", ctypes.POINTER(Meeting)),
        ("stream", ctypes.c_void_p),
        *((name, ctypes.c_int64) for name in ("steps", "repeat", "period_ns", "pause_ns")),
        ("endless", ctypes.c_bool),
        ("lock_step", ctypes.c_bool),
        ("done", ctypes.c_int64),
        ("times_ns", ctypes.POINTER(ctypes.c_int64)),
    )


def run_tenant(library: ctypes.CDLL, tenant: Tenant, green_context: int | None, client: Client) -> None:
    library.enter_context(ctypes.c_void_p(green_context), ctypes.byref(client))
    if tenant.workload not in PYTORCH:
        library.run_cuda_tenant(tenant.workload.encode(), ctypes.c_bool(tenant.by_graph), ctypes.byref(client))
        return
    import torch_tenants  # It takes seconds, which the other tenants can spare.

    step = torch_tenants.prepare(tenant.workload, client.stream)
    step()  # An error inside a callback would only be printed.
    library.run_python_tenant(ctypes.CFUNCTYPE(None)(step), ctypes.byref(client))


def run_tenants(library_path: Path, tenants: Sequence[Tenant], meeting: Meeting, repeat: int) -> list[list[int]]:
    """Gives each tenant a thread. Returns, for each, the arrival and the end of one repetition after another."""
    library = ctypes.CDLL(str(library_path))
    contexts = (ctypes.c_void_p * len(tenants))()
    if tenants[0].sms:
        asked = [tenant.sms for tenant in tenants]
        granted = (ctypes.c_int * len(tenants))(*asked)
        library.make_green_contexts(len(tenants), granted, contexts)
        if list(granted) != asked:
            raise RuntimeError(f"asked for green contexts of {asked} SMs and got {list(granted)}")

    clients, threads = [], []
    for tenant, context in zip(tenants, contexts, strict=True):
        endless = tenant.endless and meeting.finite_clients > 0
        most = 100 * repeat if endless else repeat
        pace = (tenant.steps, most, tenant.period_us * 1000, tenant.pause_us * 1000, endless, tenant.lock_step)
        clients.append(Client(ctypes.pointer(meeting), None, *pace, 0, (ctypes.c_int64 * (2 * most))()))
        threads.append(threading.Thread(target=run_tenant, args=(library, tenant, context, clients[-1])))
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return [client.times_ns[: 2 * client.done] for client in clients]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("workload")
    parser.add_argument("--endless", action="store_true", help="queue as many steps as an endless tenant")
    arguments = parser.parse_args()
    run_tenants(arguments.library, [Tenant(arguments.workload, arguments.endless)], Meeting(1), repeat=0)
