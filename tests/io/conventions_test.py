"""What netCDF4, MATLAB, SciPy and pandas mean by their HDF5 files is what `polykos` reads."""

import unittest
import warnings

from harness import Files, needs, run

h5py, netCDF4, np, pd, scipy, _, _, tables = needs(
    "h5py", "netCDF4", "numpy", "pandas", "scipy", "scipy.io", "scipy.sparse", "tables")


class NetCdf(Files):
    def assert_agrees(self):
        with netCDF4.Dataset(self.file) as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            expected = {k: np.ma.filled(v[:].astype("f8"), np.nan)
                        for k, v in file.variables.items()}
        read, said = self.imported(self.file)
        self.assert_same(read, expected)
        return read, said

    def random_variable(self, file, name):
        def sometimes():
            return self.random.random() < 0.3

        kind = np.dtype(self.random.choice("i1 u1 i2 u2 i4 u4 i8 u8 f4 f8".split()))
        default = netCDF4.default_fillvals[kind.str[1:]]
        fill = [None, None, False, 7][self.random.integers(4)]
        variable = file.createVariable(name, kind, "t", fill_value=fill, zlib=sometimes())
        variable.set_auto_maskandscale(False)
        values = self.random.integers(0 if kind.kind == "u" else -9, 12, 30).astype(kind)
        if (fill != 7 or kind.itemsize < 8) and self.random.random() < 0.7:
            values[self.random.integers(30)] = default
        count = 30 if fill is False or self.random.random() < 0.7 else 20
        variable[:count] = values[:count]
        for attribute, value in (("missing_value", [3, 5][:self.random.integers(1, 3)]),
                                 ("valid_min", 2), ("valid_max", 9), ("valid_range", [1, 8])):
            if sometimes():
                variable.setncattr(attribute, np.array(value, kind))
        for attribute, value in ("scale_factor", 0.25), ("add_offset", 3.0):
            if sometimes() and kind != "f4":
                variable.setncattr(attribute, value)
        if kind.kind == "i" and kind.itemsize < 8 and sometimes():
            variable.setncattr("_Unsigned", "true")

    def test_random_variables_are_masked_as_netcdf4_masks_them(self):
        with netCDF4.Dataset(self.file, "w") as file:
            file.createDimension("t", 30)
            for number in range(400):
                self.random_variable(file, f"v{number}")
        read, said = self.assert_agrees()
        self.assertEqual(said, "")
        self.assertGreater(sum(np.isnan(values).any() for values in read.values()), 200)

    def test_integers_keep_their_type_unless_one_is_missing(self):
        with netCDF4.Dataset(self.file, "w") as file:
            file.createDimension("t", 2)
            file.createVariable("whole", "i8", "t")[:] = [2**62 + 1, 3]
            file.createVariable("half", "i2", "t")[0] = 1
        read, _ = self.imported(self.file)
        self.assertEqual(read["whole"].tolist(), [2**62 + 1, 3])
        np.testing.assert_array_equal(read["half"], [1, np.nan])

    def test_plain_hdf5_has_no_default_fill_and_no_valid_range(self):
        with h5py.File(self.file, "w") as file:
            file.create_dataset("x", data=[1, 65535], dtype="u2", fillvalue=65535)
            file["x"].attrs["valid_max"] = 0
        self.assert_reads({"x": [1, 65535]})

    def test_an_attribute_that_does_not_fit_is_ignored_with_a_warning(self):
        with netCDF4.Dataset(self.file, "w") as file:
            file.createDimension("t", 3)
            for name, kind, attribute in ("a", "f4", "missing_value"), ("b", "i2", "valid_min"):
                file.createVariable(name, kind, "t")[:] = [0.1, 1, 2]
                file[name].setncattr(attribute, 0.1)
        _, said = self.assert_agrees()
        self.assertRegex(said, "/a has an attribute missing_value.*\n.*/b has .* valid_min")

    def test_a_variable_is_as_long_as_its_unlimited_dimension(self):
        with netCDF4.Dataset(self.file, "w") as file:
            for name, length in ("t", None), ("bare", None), ("x", 3):
                file.createDimension(name, length)
            file.createVariable("t", "f8", "t")[:2] = [1, 2]
            file.createVariable("long", "f4", "t")[:5] = np.arange(5)
            file.createVariable("rows", "i4", ("t", "x"))[:3] = np.arange(9).reshape(3, 3)
            file.createVariable("unwritten", "i2", "t")
            file.createVariable("one", "f4", "bare")[:1] = [1]
            file.createVariable("four", "f4", "bare")[:4] = [1, 2, 3, 4]
        read, _ = self.assert_agrees()
        self.assertEqual([len(read[name]) for name in ("t", "rows", "one")], [5, 5, 4])

    def test_an_unlimited_dimension_need_not_be_the_first(self):
        with netCDF4.Dataset(self.file, "w") as file:
            file.createDimension("x", 2)
            file.createDimension("t", None)
            file.createVariable("t", "i4", "t")[:3] = [1, 2, 3]
            file.createVariable("u", "f8", ("x", "t"))
        with h5py.File(self.file, "r+") as file:
            file["u"].resize((2, 2))
            file["u"][:] = [[1, 2], [3, 4]]
        self.assert_reads({"u": [[1, 2, np.nan], [3, 4, np.nan]]}, ":u")

    def test_a_dimension_has_no_values_and_hides_no_variable(self):
        with netCDF4.Dataset(self.file, "w") as file:
            file.createDimension("level", 3)
            file.createDimension("site", 2)
            file.createVariable("level", "f8", ("site", "level"))[:] = [[1, 2, 3], [4, 5, 6]]
        read, _ = self.assert_agrees()
        self.assert_reads(read, ":level")
        np.testing.assert_array_equal(self.as_seen(self.file), read["level"])
        self.assert_refused(":site", "netCDF dimension", "/level (2, 3)")


class Matrices(Files):
    def stored(self, name):
        self.report("import", self.file, "--output", self.path("csr.h5"))
        with h5py.File(self.path("csr.h5")) as file:
            group = next(iter(file.values()))[name]
            self.assertEqual(sorted(group), ["data", "indices", "indptr"])
            arrays = [group[array][()] for array in ("data", "indices", "indptr")]
            return scipy.sparse.csr_matrix(tuple(arrays), group.attrs["shape"]).toarray()

    def write_matlab(self, matrix, spare=0):
        with h5py.File(self.file, "w", userblock_size=512) as file:
            group = file.create_group("A")
            group.attrs["MATLAB_class"] = np.bytes_("double")
            group.attrs["MATLAB_sparse"] = np.uint64(matrix.shape[0])
            group["jc"] = matrix.indptr.astype("u8")
            if matrix.nnz:
                group["ir"] = np.pad(matrix.indices.astype("u8"), (0, spare))
                group["data"] = np.pad(matrix.data, (0, spare))

    def write_labelled(self, matrix, key, label, as_datasets=False):
        with h5py.File(self.file, "w") as file:
            group = file.create_group("A")
            for array in "data", "indices", "indptr":
                group[array] = getattr(matrix, array)
            place = group if as_datasets else group.attrs
            place[key] = label
            place["h5sparse_shape" if key == "h5sparse_format" else "shape"] = matrix.shape

    def test_compressed_columns_are_not_transposed(self):
        for shape, density in ((6, 6), 0.4), ((3, 8), 0.5), ((9, 2), 0.3), ((4, 4), 0):
            matrix = scipy.sparse.random(*shape, density, "csc", random_state=self.random)
            for label in (("format", "csc"), ("format", np.bytes_("CSC")), ("format", "csc", True),
                          ("encoding-type", "csc_matrix"), ("h5sparse_format", "csc")):
                self.write_labelled(matrix, *label)
                np.testing.assert_array_equal(self.stored("A"), matrix.toarray(), str(label))
            for spare in 0, 3:
                self.write_matlab(matrix, spare)
                np.testing.assert_array_equal(self.stored("A"), matrix.toarray())

    def test_solve_takes_a_matlab_matrix(self):
        matrix = scipy.sparse.diags([-1, 4.0, -2], [-1, 0, 1], (5, 5)).tocsc()
        self.write_matlab(matrix)
        np.savetxt(self.path("b.txt"), np.arange(5.0))
        self.report("solve", self.file, "--rhs", self.path("b.txt"), "--output", self.path("x.h5"))
        with h5py.File(self.path("x.h5")) as file:
            np.testing.assert_allclose(matrix @ file["A/x"][()], np.arange(5.0), atol=1e-6)

    def test_import_never_strips_a_label(self):
        self.write_labelled(scipy.sparse.eye(4).tobsr((2, 2)), "format", "bsr")
        self.assertEqual(run("import", self.file, "--output", self.path("o.h5")).returncode, 2)
        self.write_labelled(scipy.sparse.eye(4).tocsc(), "format", "csc")
        with h5py.File(self.file, "r+") as file:
            del file["A"].attrs["shape"]
            file["b"] = [1.0]
        report = self.report("import", self.file, "--output", self.path("o.h5"))
        self.assertEqual(len(report["datasets"]), 1)
        self.assertIn("'shape'", report["skipped"][0]["reason"])

    def test_every_matrix_market_field_that_scipy_writes(self):
        self.file = self.path("m.mtx")
        for kind in "u1", "u4", "u8", "i4", "f8":
            dense = self.random.integers(0, 4, (5, 4)).astype(kind)
            for matrix in dense, scipy.sparse.coo_matrix(dense):
                scipy.io.mmwrite(self.file, matrix)
                np.testing.assert_array_equal(self.as_seen(self.file), dense)

    def test_a_matlab_object_is_no_numbers(self):
        for kind in "table", "datetime", "string", "categorical", "function_handle":
            with h5py.File(self.file, "w", userblock_size=512) as file:
                file["x"] = np.array([[0xDD000000, 2, 1, 1, 1, 1]], "u4")
                file["x"].attrs["MATLAB_class"] = np.bytes_(kind)
                file["#subsystem#/MCOS"] = [1.0]
            self.assert_refused("", "MATLAB " + kind)
            self.assert_refused(":x", "MATLAB " + kind)


class Pandas(Files):
    def test_the_fixed_format_gives_the_values_with_any_index(self):
        values = self.random.random((6, 3))
        indexes = (None, pd.date_range("2020", periods=6, tz="UTC"), list("abcdef"),
                   pd.MultiIndex.from_product([[1, 2], [0.5, 1.5, 2.5]]))
        for index in indexes:
            for thing in (pd.Series(values[:, 0], index), pd.DataFrame(values, index),
                          pd.DataFrame(values[:, :1], index, ["close"])):
                thing.to_hdf(self.file, key="k", mode="w")
                for name in "", ":/k":
                    np.testing.assert_array_equal(self.as_seen(self.file + name), thing.to_numpy())

    def test_a_column_is_chosen_by_its_name(self):
        frame = pd.DataFrame({"open": [1.5, 2.5], "n": [3, 4], "цена": [5.5, 6.5],
                              "tag": ["a", "b"]})
        frame.to_hdf(self.file, key="prices")
        for name in "open", "n", "цена":
            self.assert_reads({"prices/" + name: frame[name]}, ":/prices:" + name)
        self.assert_refused(":/prices:tag", "no numeric column")
        self.assertIn("columns open, цена", run("inspect", self.file).stdout)

    def test_what_only_stands_for_values_is_not_read(self):
        pd.Series([], dtype=float).to_hdf(self.file, key="k", mode="w")
        self.assert_reads({"k/values": []}, ":/k/values")
        pd.Series(["a", "b"]).to_hdf(self.file, key="k", mode="w")
        self.assert_refused("")
        frame = pd.DataFrame({"dose": pd.Categorical([10, 50, 10])})
        frame.to_hdf(self.file, key="k", mode="w", format="table")
        self.assert_refused(":/k/table:values_block_0", "no numeric field")


class Filters(Files):
    def assert_reads_through_plug_in(self, values):
        self.assert_refused("", "needs the HDF5 filter", "plug-in", HDF5_PLUGIN_PRELOAD="::")
        if "needs the HDF5 filter" in run("inspect", self.file).stderr:
            self.skipTest("the filter's plug-in is not installed")
        self.assert_reads({"x": values})

    def test_lzf(self):
        values = self.random.integers(0, 4, 5000).astype("f8")
        with h5py.File(self.file, "w") as file:
            file.create_dataset("x", data=values, compression="lzf", shuffle=True, fletcher32=True)
        self.assert_reads_through_plug_in(values)

    def through_pytables(self, library):
        values = self.random.integers(0, 4, 5000).astype("f8")
        with tables.open_file(self.file, "w") as file:
            file.create_carray("/", "x", obj=values, filters=tables.Filters(5, library))
        self.assert_reads_through_plug_in(values)

    def test_blosc(self):
        self.through_pytables("blosc")

    def test_bzip2(self):
        self.through_pytables("bzip2")


if __name__ == "__main__":
    unittest.main()
