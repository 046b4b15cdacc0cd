"""Writes HDF5 with h5py, PyTables and netCDF4, and compares what `polykos` reads from it."""

import os
import unittest

from harness import Files, needs, run

h5py, netCDF4, np, tables = needs("h5py", "netCDF4", "numpy", "tables")


class Writers(Files):
    def test_every_width_byte_order_and_layout(self):
        expected = {}
        layouts = [{}, {"chunks": (2, 3, 4)},
                   {"chunks": (4, 2, 3), "compression": "gzip", "shuffle": True}]
        with h5py.File(self.file, "w", userblock_size=1024) as file:
            for kind in "i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split():
                for order in "<>":
                    for number, layout in enumerate(layouts):
                        name = f"{order}{kind} {number}"
                        values = np.frombuffer(self.random.bytes(105 * int(kind[1])), order + kind)
                        expected[name] = values.reshape(5, 3, 7)
                        file.create_dataset(name, data=expected[name], **layout)
            expected["halves"] = np.arange(65536, dtype="u2").view("f2")
            expected["flags"] = np.array([True, False, True])
            expected["plain"] = self.random.random((700, 300))
            expected["scalar"] = np.float64(2.5)
            for name in "halves", "flags", "plain", "scalar":
                file[name] = expected[name]
        self.assert_reads(expected)

    def test_wide_numbers_are_read_only_where_nothing_is_lost(self):
        exact = np.array([0.1, -0.0, 1e300, 5e-324, np.inf, np.nan])
        with h5py.File(self.file, "w") as file:
            file["exact"] = exact.astype(np.longdouble)
            file["third"] = np.array([1, 1], np.longdouble) / np.array([2, 3], np.longdouble)
            wide = h5py.h5t.STD_I64BE.copy()
            wide.set_size(16)
            wide.set_precision(128)
            for name, last in (b"small", -7), (b"huge", 2**70):
                raw = b"".join(n.to_bytes(16, "big", signed=True) for n in (2**62 + 1, last))
                dataset = h5py.h5d.create(file.id, name, wide, h5py.h5s.create_simple((2,)))
                dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.frombuffer(raw, "V16"), wide)
        self.assert_reads({"exact": exact}, ":exact")
        self.assert_reads({"small": [2**62 + 1, -7]}, ":small")
        self.assert_refused(":third", "element 1", "float64 cannot hold")
        self.assert_refused(":huge", "element 1", "int64 cannot hold")
        self.assertAlmostEqual(self.report("inspect", self.file + ":third")["sum"], 5 / 6)

    def test_fields(self):
        records = np.zeros(50, [("t", ">i4"), ("tag", "S3"), ("a:b", "<f2"), ("z", "c16"),
                                ("m", ">f8", (2, 3)), ("at", [("x", "f4"), ("ok", "?")])])
        records["t"], records["a:b"] = np.arange(50), np.arange(50) / 4
        records["m"], records["z"] = self.random.random((50, 2, 3)), np.arange(50) * (1 + 2j)
        records["at"]["x"], records["at"]["ok"] = -np.arange(50), np.arange(50) % 2
        with h5py.File(self.file, "w") as file:
            file.create_dataset("r:1", data=records, chunks=(7,), compression="gzip")
        self.assert_reads({"r:1/t": records["t"], "r:1/a/b": records["a:b"],
                           "r:1/z/r": records["z"].real, "r:1/z/i": records["z"].imag,
                           "r:1/m": records["m"], "r:1/at/x": records["at"]["x"],
                           "r:1/at/ok": records["at"]["ok"]})
        self.assert_reads({"r:1/m": records["m"]}, ":/r:1:m")
        self.assert_refused(":/r:1", "':field'", "/r:1:t (50)")
        self.assert_refused(":/r:1:tag", "no numeric field", "/r:1:t (50)")

    def test_pytables(self):
        rows = np.array([(1, 0.5, True), (2, -1.5, False)], [("n", "i8"), ("y", "f8"), ("b", "?")])
        with tables.open_file(self.file, "w") as file:
            table = file.create_table("/", "t", rows, filters=tables.Filters(5, "zlib"))
            table.cols.n.create_index()
            file.create_earray("/", "e", obj=np.eye(3))
            file.create_array("/", "flags", np.array([True, False]))
        self.assert_reads({"t/n": [1, 2], "t/y": [0.5, -1.5], "t/b": [1, 0], "e": np.eye(3),
                           "flags": [1, 0]})

    def test_netcdf_packing_and_fill_values(self):
        with netCDF4.Dataset(self.file, "w") as file:
            file.createDimension("t", 4)
            packed = file.createVariable("packed", "i2", "t", zlib=True, fill_value=-999)
            packed.scale_factor, packed.add_offset = 0.01, 273.15
            packed[:] = np.ma.masked_array([270, 0, 280.5, 300], [0, 1, 0, 0])
            file.createVariable("single", "f4", "t", fill_value=1e20)[:2] = [0.1, 2]
            file.createVariable("unwritten", "f8", "t")[:3] = [1, 2, 3]
            file.createVariable("long", "i8", "t", fill_value=-2**63 + 2)[1:] = [1, 2, 3]
            byte = file.createVariable("byte", "i1", "t")
            byte[:] = [-2, 0, 1, 2]
            byte._Unsigned = "true"
        with netCDF4.Dataset(self.file) as file:
            expected = {k: v[:].astype("f8").filled(np.nan) for k, v in file.variables.items()}
        self.assertTrue(np.isnan(expected["packed"][1]))
        for name, values in expected.items():
            self.assert_reads({name: values}, ":" + name)
        self.assert_reads(expected)
        self.assertEqual(self.report("inspect", self.file + ":packed")["min"], -999)

    def test_a_fill_value_outside_the_type_matches_nothing(self):
        with h5py.File(self.file, "w") as file:
            file["x"] = np.array([0, 255], "u1")
            file["x"].attrs["missing_value"] = -9999
            file["y"] = [1]
            file["y"].attrs["scale_factor"] = "ten"
        self.assert_reads({"x": [0, 255]}, ":x")
        self.assert_refused(":y", "scale_factor")

    def test_chunks_larger_than_a_slab_reach_the_devices(self):
        field = self.random.integers(0, 9, (7, 301, 401)).astype(">i2")
        with h5py.File(self.file, "w") as file:
            file.create_dataset("u", data=field, chunks=(5, 100, 401), compression=1)
        output = self.path("u.h5")
        done = run("heat", self.file, "--steps", "0", "--devices", "3", "--output", output)
        self.assertEqual(done.returncode, 0, done.stderr)
        with h5py.File(output) as file:
            np.testing.assert_array_equal(file["u"], field)

    def test_links_and_virtual_datasets(self):
        part = self.path("part.h5")
        with h5py.File(part, "w") as file:
            file["x"] = [1.0, 2.0]
        with h5py.File(self.file, "w") as file:
            file["far"], file["near"] = h5py.ExternalLink("part.h5", "/x"), h5py.SoftLink("/far")
            layout = h5py.VirtualLayout((2,), "f8")
            layout[:] = h5py.VirtualSource("part.h5", "x", (2,))
            file.create_virtual_dataset("virtual", layout)
        for name in "far", "near", "virtual":
            self.assert_reads({name: [1, 2]}, ":" + name)
        os.remove(part)
        self.assert_refused(":far", "dangling link to part.h5:/x", "put back")
        self.assert_refused(":virtual", "part.h5, which does not exist")

    def test_a_file_that_is_being_written(self):
        with h5py.File(self.file, "w", locking=True) as file:
            file["x"] = [1.0]
            file.flush()
            self.assert_refused("", "is locked", "close the program")

    def test_a_petabyte_is_refused_at_once(self):
        with h5py.File(self.file, "w") as file:
            file.create_dataset("peta", (2**24, 2**23), "f8", chunks=(64, 64))
            file.create_dataset("tera", (2**18, 2**19), "f8", chunks=(64, 64))
        for name in self.file + ":peta", self.file + ":tera":
            for words in (["inspect"], ["heat", "--steps", "1"], ["add", name],
                          ["import", "--output", self.path("out.h5")]):
                done = run(*words, name)
                self.assertEqual(done.returncode, 2, words)
                self.assertIn("declares shape", done.stderr)
        self.assertEqual(len(self.report("inspect", self.file)["datasets"]), 2)

    def test_classic_netcdf_gets_its_remedy(self):
        netCDF4.Dataset(self.file, "w", format="NETCDF3_CLASSIC").close()
        self.assert_refused("", "nccopy")


if __name__ == "__main__":
    unittest.main()
