"""Time Warpbook beside ipykernel through jupyter_client. Prints "value unit" lines."""
import time
from statistics import median

import psutil
import zmq
from jupyter_client.manager import KernelManager

KERNELS = {
    "warpbook": {"define": "v{n} := {n}", "error": "nowhere", "endless": {
        "loop": "fmt.Println()\nfor {}",
        "sleep": "fmt.Println()\ntime.Sleep(time.Hour)",
        "launch": "fmt.Println()\nout := []int{0}\ngpu.Launch(1, 1, func(t gpu.Thread) { for { out[0]++ } })",
    }},
    "python3": {"define": "v{n} = {n}", "error": "nowhere", "endless": {
        "loop": "print(flush=True)\nwhile True: pass",
        "sleep": "import time\nprint(flush=True)\ntime.sleep(3600)",
    }},
}


def milliseconds(action):
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def execute(client, code, status="ok", hook=lambda _: None):
    reply = client.execute_interactive(code, timeout=60, output_hook=hook)
    assert reply["content"]["status"] == status, reply["content"]


def start_up(name):
    """Time from spawning to the reply to a first cell, without wait_for_ready's own pauses."""
    context = zmq.Context()
    context.setsockopt(zmq.RECONNECT_IVL, 1)
    manager = KernelManager(kernel_name=name, context=context)

    def first_cell():
        manager.start_kernel()
        with manager.connect_shell() as shell:
            manager.session.send(shell, "execute_request", {"code": "1 + 1", "silent": False})
            assert manager.session.recv(shell, mode=0)[1]["content"]["status"] == "ok"

    try:
        return milliseconds(first_cell)
    finally:
        manager.shutdown_kernel(now=True)


def interrupt(manager, client, code):
    sent = []

    def at_first_output(message):
        if message["msg_type"] == "stream" and not sent:
            sent.append(time.perf_counter())
            manager.interrupt_kernel()

    execute(client, code, "error", at_first_output)
    return 1000 * (time.perf_counter() - sent[0])


def session(name, code):
    manager = KernelManager(kernel_name=name)
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    try:
        client.wait_for_ready(timeout=60)
        trivial = [milliseconds(lambda: execute(client, "1 + 1")) for _ in range(100)]
        kernel = psutil.Process(manager.provisioner.pid)
        yield "idle-MB", sum(p.memory_info().rss for p in (kernel, *kernel.children())) / 1e6
        yield "trivial-cell-ms", median(trivial)
        cells = [milliseconds(lambda: execute(client, code["define"].format(n=n))) for n in range(1020)]
        yield "cell-1000-ms", median(cells[1000:])
        yield "error-and-next-cell-ms", median(
            milliseconds(lambda: (execute(client, code["error"], "error"), execute(client, "v1000"))) for _ in range(20)
        )
        for kind, endless in code["endless"].items():
            yield f"interrupt-{kind}-ms", median(interrupt(manager, client, endless) for _ in range(5))
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


for name, code in KERNELS.items():
    print(median(start_up(name) for _ in range(7)), f"{name}-start-ms")
    for unit, value in session(name, code):
        print(value, f"{name}-{unit}")
