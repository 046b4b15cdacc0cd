"""Values that HDF5 keeps in other files are read as h5py reads them, or refused; never made up."""

import os
import unittest

from harness import Files, needs

h5py, np = needs("h5py", "numpy")


class Virtual(Files):
    def setUp(self):
        super().setUp()
        self.values = self.random.random((3, 8))
        for number in range(3):
            self.write_part(number, self.values[number])

    def write_part(self, number, values, name="x", **options):
        with h5py.File(self.path(f"part{number}.h5"), "w") as file:
            file.create_dataset(name, data=values, maxshape=(None,) * values.ndim, **options)

    def join(self, path=None, part="part{}.h5", piece=...):
        layout = h5py.VirtualLayout((3, 8), "f8")
        for number in range(3):
            layout[number, piece] = h5py.VirtualSource(part.format(number), "x", (8,))[piece]
        with h5py.File(path or self.file, "w") as file:
            file.create_virtual_dataset("v", layout, fillvalue=-1)

    def join_without_end(self, mappings):
        """Each mapping is a file's name, and where its first block of `block` values goes."""
        properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        endless = h5py.h5s.UNLIMITED
        for name, start, stride, block in mappings:
            whole = h5py.h5s.create_simple((0,), (endless,))
            whole.select_hyperslab((start,), (endless,), (stride,), (block,))
            part = h5py.h5s.create_simple((8,), (endless,))
            if "%b" not in name:
                part.select_hyperslab((0,), (endless,), (1,), (1,))
            properties.set_virtual(whole, name.encode(), b"x", part)
        with h5py.File(self.file, "w") as file:
            h5py.h5d.create(file.id, b"v", h5py.h5t.NATIVE_DOUBLE,
                            h5py.h5s.create_simple((0,), (endless,)), dcpl=properties)

    def assert_each_fault_is_refused(self):
        part = self.path("part1.h5")
        with h5py.File(part, "r+", locking=True):
            self.assert_refused("", "part1.h5 is locked")
        os.truncate(part, os.path.getsize(part) - 8)
        self.assert_refused("", "part1.h5 is truncated")
        self.write_part(1, self.values[1], "renamed")
        self.assert_refused("", "part1.h5:x", "no dataset")
        self.write_part(1, self.values[1, :3])
        self.assert_refused("", "part1.h5:x", "shape (3)")
        os.remove(part)
        self.assert_refused("", "part1.h5, which does not exist")

    def test_whole_sources(self):
        self.join()
        self.assert_reads({"v": self.values})
        self.assert_each_fault_is_refused()

    def test_parts_of_sources_leave_the_fill_value_between_them(self):
        self.join(piece=slice(1, 7, 2))
        with h5py.File(self.file) as file:
            self.assert_reads({"v": file["v"][()]})
        self.assert_each_fault_is_refused()

    def test_a_source_that_is_virtual_itself(self):
        self.join(self.path("middle.h5"))
        layout = h5py.VirtualLayout((3, 8), "f8")
        layout[:] = h5py.VirtualSource("middle.h5", "v", (3, 8))
        with h5py.File(self.file, "w") as file:
            file.create_virtual_dataset("v", layout)
        self.assert_reads({"v": self.values})
        self.assert_each_fault_is_refused()

    def test_numbered_files(self):
        self.join_without_end([("part%b.h5", 0, 8, 8)])
        self.assert_reads({"v": self.values.ravel()})
        self.assert_each_fault_is_refused()

    def test_sources_that_may_grow(self):
        self.join_without_end([(f"part{number}.h5", number, 3, 1) for number in range(3)])
        self.assert_reads({"v": self.values.T.ravel()})
        self.assert_each_fault_is_refused()

    def test_sources_are_found_where_hdf5_finds_them(self):
        self.join(part=self.path("moved/part{}.h5"))
        self.assert_reads({"v": self.values})
        os.mkdir(self.path("away"))
        os.rename(self.path("part1.h5"), self.path("away/part1.h5"))
        for prefix in self.path("away"), "${ORIGIN}/away", "none:" + self.path("away"):
            self.assert_reads({"v": self.values}, HDF5_VDS_PREFIX=prefix)
        self.assert_refused("", "part1.h5, which does not exist", HDF5_VDS_PREFIX=self.path("none"))

    def test_a_source_in_the_same_file(self):
        layout = h5py.VirtualLayout((8,), "f8")
        layout[:] = h5py.VirtualSource(".", "x", (8,))
        with h5py.File(self.file, "w") as file:
            file.create_virtual_dataset("v", layout)
        self.assert_refused(":v", "no dataset")
        with h5py.File(self.file, "r+") as file:
            file["x"] = self.values[0]
        self.assert_reads({"v": self.values[0]}, ":v")

    def test_a_source_that_needs_a_filter(self):
        self.join()
        self.write_part(1, np.zeros(8), compression="lzf")
        with h5py.File(self.file, "r+") as file:
            layout = h5py.VirtualLayout((8,), "f8")
            layout[:] = h5py.VirtualSource("part1.h5", "x", (8,))
            file.create_virtual_dataset("one", layout)
        self.assert_refused(":one", "filter 32000", HDF5_PLUGIN_PRELOAD="::")


class RawFiles(Files):
    def test_they_must_hold_every_value(self):
        values = self.random.random(10)
        first, second = self.path("a.bin"), self.path("b.bin")
        with h5py.File(self.file, "w") as file:
            file.create_dataset("x", data=values,
                                external=[(first, 16, 32), (second, 0, h5py.h5f.UNLIMITED)])
        self.assert_reads({"x": values})
        os.truncate(second, 40)
        self.assert_refused("", "b.bin is cut short at 40 of 48 bytes")
        os.remove(first)
        self.assert_refused("", "a.bin cannot be read", "HDF5_EXTFILE_PREFIX")


if __name__ == "__main__":
    unittest.main()
