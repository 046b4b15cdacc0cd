"""Times `polykos explain` on invented traces of a launch-bound loop on 8 GPUs. It needs no GPU."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator

DEVICES = 8
HEADER = '{"otherData":{"format":"polykos-trace","version":1,"source":"cupti"},"traceEvents":[\n'


def lines(events: int) -> Iterator[str]:
    yield HEADER
    yield ",\n".join(
        f'{{"ph":"M","name":"device","pid":1,"args":{{"device":{device},"kind":"gpu",'
        f'"name":"Invented","uuid":"GPU-{device}","sms":132}}}}'
        for device in range(DEVICES)
    )
    for launch in range(events // 2):
        device, now = launch % DEVICES, 5.125 * launch
        yield (
            f',\n{{"ph":"X","cat":"call","name":"cudaLaunchKernel","pid":1,"tid":1,"ts":{now:.3f},'
            f'"dur":4.031,"args":{{"correlation":{launch + 1}}}}},\n'
            f'{{"ph":"X","cat":"kernel","name":"step_{launch % 50}(double const*, double*, int)",'
            f'"pid":1,"tid":{10000000 + device},"ts":{now + 6:.3f},"dur":{2 + launch % 7}.112,'
            f'"args":{{"device":{device},"stream":7,"correlation":{launch + 1},"blocks":256,'
            f'"threads":256}}}}'
        )
    yield '\n],"metadata":{"complete":true,"dropped_events":0}}\n'


def measure(command: str, events: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace.json"
        with trace.open("w") as file:
            file.writelines(lines(events))
        start = time.perf_counter()
        child = subprocess.Popen([command, "explain", trace], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            sys.exit(f"{command} explain failed")
        return (
            f"{events} events, {trace.stat().st_size / 1e6:.0f} MB: {seconds:.2f} s, "
            f"{usage.ru_utime + usage.ru_stime:.2f} s of CPU, {usage.ru_maxrss / 1024:.0f} MiB"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the polykos command, such as build/host/bin/polykos")
    parser.add_argument("events", nargs="*", type=int, default=[10**6, 10**7])
    options = parser.parse_args()
    for count in options.events:
        print(measure(options.command, count), flush=True)
