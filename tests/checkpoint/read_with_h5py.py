"""Checks checkpoints against docs/formats.md, without any of Polykos."""

import struct
import sys
import zlib
from pathlib import Path

import h5py


def open_verified(path):
    data = path.read_bytes()
    seal = f"Polykos checkpoint\nbytes {len(data) - 512}\ncrc32 {zlib.crc32(data[512:]):08x}\n"
    assert data[:512] == seal.encode().ljust(512, b"\0")
    file = h5py.File(path, "r")
    assert file.attrs["polykos_format_version"] == 1
    for name in set(file) - {"parameters"}:
        assert zlib.crc32(file[name][()].tobytes()) == file[name].attrs["crc32"]
    return file


def relaxed(u, steps):
    for _ in range(steps):
        u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


def main(folder):
    plate = h5py.File(folder / "inputs.h5", "r")["plate"]
    for name, steps in ("heat.h5", 3), ("new.h5", 5):
        file = open_verified(folder / name)
        assert file.attrs["step"] == steps
        assert file["parameters"].attrs["workload"] == "heat"
        assert (file["u"][()] == relaxed(plate[()], steps)).all()

    result = h5py.File(folder / "result.h5", "r")
    assert result.attrs["polykos_format_version"] == 1
    assert (result["u"][()] == relaxed(plate[()], 10)).all()

    named = open_verified(folder / "solve.h5").attrs
    segments = (folder / "solve.h5.segments").read_bytes()[: named["segments_bytes"]]
    assert zlib.crc32(segments) == named["segments_crc32"]
    first_line, rest = segments.split(b"\n", 1)
    assert first_line == b"Polykos segments, format 1"
    assert struct.unpack("<q qiiqdq 2d", rest) == (56, 0, 0, 1, 1, 0.0, 2, 0.5, 0.25)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
