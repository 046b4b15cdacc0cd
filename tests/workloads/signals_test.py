"""`channels` against SciPy: complex numbers, a filter for each channel, either axis, and pipes."""

import itertools
import json
import os
import signal
import subprocess
import unittest

from harness import POLYKOS, h5py, needs, np, run
from runs import Runs

scipy_signal, = needs("scipy.signal")


class Signals(Runs):
    def noise(self, shape, dtype):
        values = 100 * self.random.normal(size=(*shape, 2)) @ [1, 1j]
        return (values if np.dtype(dtype).kind == "c" else values.real).astype(dtype)

    def assert_filtered(self, filtered, power, x, taps, block):
        """`filtered` and `x` are channels x samples."""
        rows = np.broadcast_to(taps, (len(x), taps.shape[-1]))
        expected = np.array([scipy_signal.lfilter(row, 1.0, one) for row, one in zip(rows, x)])
        is_single = x.dtype in (np.float32, np.complex64)
        dtype = np.dtype("f4" if is_single else "f8")
        if expected.dtype.kind == "c":
            dtype = np.result_type(dtype, np.complex64)
        self.assertEqual((filtered.dtype, filtered.shape), (dtype, x.shape))
        tolerance = 1e-5 if is_single else 1e-13
        np.testing.assert_allclose(filtered, expected, atol=tolerance * abs(expected).max())
        parts = np.split(expected, range(block, x.shape[1], block), axis=1)
        np.testing.assert_allclose(power.T, [np.mean(abs(part)**2, axis=1) for part in parts],
                                   rtol=100 * tolerance)


class InFiles(Signals):
    def job(self, x, taps, *options):
        return ("channels", self.dataset("x.h5", x), "--taps", self.dataset("taps.h5", taps),
                "--block", "16", *options)

    def test_every_kind_of_sample_and_tap_matches_scipy_along_either_axis(self):
        for dtype, tap_type, tap_shape in itertools.product(
                ("f4", "f8", "i2", "c8", ">c16"), ("f8", "c16"), ((37,), (5, 37))):
            with self.subTest(dtype=dtype, taps=(tap_type, tap_shape)):
                x, taps = self.noise((5, 203), dtype), self.noise(tap_shape, tap_type)
                found = self.results(*self.job(x, taps, "--devices", "3", "--threads", "2"))
                self.assert_filtered(found["filtered"], found["power"], x, taps, 16)
                turned = self.results(*self.job(x.T, taps.T, "--time-axis", "0"))
                self.assertEqual(turned["digest"], found["digest"])
                np.testing.assert_array_equal(turned["filtered"].T, found["filtered"])
                np.testing.assert_array_equal(turned["power"], found["power"])

    def test_equal_filters_for_each_channel_give_the_bits_of_a_shared_one(self):
        x, taps = self.noise((3, 100), "f4"), self.noise((20,), "f8")
        digest = self.report(*self.job(x, taps))["digest"]
        each = np.tile(taps, (3, 1))
        self.assertEqual(self.report(*self.job(x, each, "--time-axis", "1"))["digest"], digest)
        self.assertEqual(self.report(*self.job(x.T, each, "--time-axis", "0"))["digest"], digest)

    def test_a_given_axis_also_decides_for_a_series(self):
        for shape, axis, channels in (((1, 6), 0, 6), ((6, 1), 0, 1), ((6, 1), 1, 6), ((6,), 0, 1)):
            x = self.noise(shape, "c16")
            found = self.results(*self.job(x, [2.0], "--time-axis", str(axis)))
            self.assertEqual(found["channels"], channels)
            np.testing.assert_array_equal(found["filtered"], 2 * x)

    def test_matlabs_complex_numbers_are_read(self):
        x = self.noise((40,), "c16")
        records = np.rec.fromarrays([x.real, x.imag], names="real,imag")
        np.testing.assert_array_equal(self.results(*self.job(records, [1.0]))["filtered"], x)

    def test_it_has_the_same_bits_on_any_devices_and_after_a_resume(self):
        job = self.job(self.noise((400, 6), "c8"), self.noise((37, 6), "c16"), "--time-axis", "0")
        self.assert_one_digest(*job, "--threads", "3")
        self.assert_resumes(*job, every=60)

    def test_weak_scaling_repeats_the_channels_with_their_taps(self):
        x, taps = self.noise((2, 50), "c8"), self.noise((2, 5), "c16")
        study = run("scale", "--devices", "1,2", "--weak", "--repeats", "1", "--warm-up", "0",
                    "--json", "--", *self.job(x, taps))
        self.assertEqual(study.returncode, 0, study.stderr)
        doubled = self.report(*self.job(np.tile(x, (2, 1)), np.tile(taps, (2, 1))))
        self.assertIn(doubled["digest"], study.stdout)

    def test_square_taps_get_a_warning(self):
        done = run(*self.job(np.ones((9, 3)), np.ones((3, 3)), "--time-axis", "0"))
        self.assertEqual(done.returncode, 0)
        self.assertIn("each column is a channel's filter", done.stderr)

    def test_bad_input_gets_one_line(self):
        x = np.ones((4, 50))
        self.assert_refusal(self.job(x, np.ones((3, 9))), "3 x 9", "4 channels")
        self.assert_refusal(self.job(x, np.ones((4, 0))), "0 taps")
        self.assert_refusal(self.job(x, [[1, 1]] * 3 + [[1, complex(0, np.nan)]]),
                            "index 1 of channel 3")
        self.assert_refusal(self.job(x, [1.0], "--time-axis", "2"), "--time-axis")
        self.assert_refusal(self.job(x, [1.0], "--dtype", "int16"), "standard input")
        self.assert_refusal(["filter", self.dataset("z.h5", x[0] + 1j)], "complex", "z.h5:/x:r")


class InPipes(Signals):
    def setUp(self):
        super().setUp()
        self.taps = self.noise((3, 37), "f8")
        self.job = ["channels", "--taps", self.dataset("taps.h5", self.taps), "--block", "16",
                    "--json", "--output", self.path("out.h5")]

    def start(self, *options):
        process = subprocess.Popen([POLYKOS, *self.job, "-", *options], stdin=subprocess.PIPE,
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def piped(self, data, *options, status=0):
        process = self.start(*options)
        out, err = process.communicate(data, timeout=120)
        self.assertEqual(process.returncode, status, err)
        return out, err.decode()

    def digest_from_file(self, frames):
        return self.report(*self.job, self.dataset("x.h5", frames), "--time-axis", "0")["digest"]

    def test_raw_frames_give_the_bits_of_a_file(self):
        for dtype, count in (("int16", 1), ("float32", 2), ("complex64", 3), ("complex128", 8)):
            frames = self.noise((3001, 3), dtype)
            out, err = self.piped(frames.tobytes(), "--dtype", dtype, "--channels", "3",
                                  "--devices", str(count), "--threads", str(count))
            found = self.written()
            self.assert_filtered(found["filtered"].T, found["power"], frames.T, self.taps, 16)
            self.assertEqual((json.loads(out)["digest"], err), (self.digest_from_file(frames), ""))
        self.assertEqual(sorted(os.listdir(self.folder)), ["out.h5", "taps.h5", "x.h5"])

    def test_lines_of_text_give_the_bits_of_a_file(self):
        frames = self.noise((100, 3), "f8")
        digest = self.digest_from_file(frames)
        for head, separator, ending in (("", " ", "\n"), ("a,b,c\r\n", ", ", "\r\n"),
                                        ("# volts\n\n", "\t", "\n")):
            text = head + ending.join(separator.join(map(repr, row)) for row in frames.tolist())
            out, err = self.piped(text.encode(), "--stdout")
            self.assertEqual(json.loads(err)["digest"], digest)
            np.testing.assert_array_equal(np.loadtxt(out.splitlines()), self.written()["filtered"])

    def test_blocks_come_out_while_the_pipe_is_open_and_a_stopped_run_resumes(self):
        frames = self.noise((500, 3), "f4")
        data, checkpoint = frames.tobytes(), self.path("run.h5")
        options = "--dtype", "float32", "--channels", "3", "--checkpoint", checkpoint, "--stdout"
        process = self.start(*options, "--devices", "2")
        process.stdin.write(data[:170 * 12 + 5])
        process.stdin.flush()
        early = process.stdout.read(160 * 12)
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(120), 143)
        with h5py.File(checkpoint) as file:
            self.assertEqual(file["samples"][()], 160)

        for other in data[:100 * 12], data[12:]:
            self.assertIn("160 frames", self.piped(other, *options, "--resume", status=2)[1])
        out, err = self.piped(data, *options, "--resume", "--devices", "3", "--threads", "2")
        found = self.written()
        self.assert_filtered(found["filtered"].T, found["power"], frames.T, self.taps, 16)
        self.assertEqual((out, early), (found["filtered"].tobytes(), out[:len(early)]))
        self.assertIn(self.digest_from_file(frames), err)
        # A finished run has discarded its segments, so another starts from the first frame.
        self.assertEqual(self.piped(data, *options, "--resume")[0], out)

    def test_one_channel_is_a_series_and_may_be_empty(self):
        self.dataset("taps.h5", [1.0, 1.0])
        self.piped(b"1\n2\n4")
        self.assertEqual(self.written()["filtered"].tolist(), [1, 3, 6])
        self.assertIn("is empty", self.piped(b"")[1])
        self.assertEqual(self.written()["filtered"].shape, (0,))

    def test_bad_input_gets_one_line(self):
        for data, options, phrase in (
                (b"1 2 3\n4 5\n", (), "line 2: it has 2 values, not 3"),
                (b"1 2 3\n4 x 6\n", (), "line 2: 'x' is not a number"),
                (bytes(48), (), "--dtype"),
                (bytes(50), ("--dtype", "float32", "--channels", "3"), "2 bytes into frame 4"),
                (bytes(48), ("--dtype", "float32"), "has 1 channel;"),
                (b"", ("--dtype", "f4"), "complex64"),
                (b"1 2 3\n", ("--time-axis", "1"), "--time-axis is 0"),
                (np.full(3, 2**53 + 1).tobytes(), ("--dtype", "int64", "--channels", "3"),
                 "exactly")):
            err = self.piped(data, *options, status=2)[1]
            self.assertEqual(err.count("\n"), 1, err)
            self.assertIn(phrase, err)
            self.assertEqual(os.listdir(self.folder), ["taps.h5"])


if __name__ == "__main__":
    unittest.main()
