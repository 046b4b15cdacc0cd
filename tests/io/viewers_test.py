"""`heat`'s output keeps an input's units and coordinates, as h5py, netCDF and VTK read them."""

import importlib
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import Files, h5py, np

X, Y = 10 + 0.5 * np.arange(5), -2 + 0.25 * np.arange(4)


class Viewers(Files):
    def setUp(self):
        super().setUp()
        self.out = self.path("a <b> & 'ü' 12:30.h5")

    def module(self, name):
        try:
            return importlib.import_module(name)
        except ImportError as error:
            self.skipTest(str(error))

    def relax(self, axes, *options):
        """An axis is its coordinates, or its length if it has none."""
        with h5py.File(self.file, "w") as file:
            shape = [axis if np.isscalar(axis) else len(axis) for axis in axes]
            u = file.create_dataset("model/T", data=self.random.normal(size=shape))
            u.attrs.update(units="°C", levels=[1, 2], valid_max=1e9, link=file.ref)
            for dimension, name, axis in zip(u.dims, "zyx"[-len(axes):], axes):
                dimension.label = name
                if not np.isscalar(axis):
                    scale = file.create_dataset(f"grid/{name}", data=axis, compression="gzip")
                    scale.attrs["units"] = "km"
                    scale.make_scale(name)
                    dimension.attach_scale(scale)
        self.report("heat", self.file, "--steps", "7", "--output", self.out, *options)

    def test_h5py_finds_the_units_and_scales(self):
        for options, names in ((), ["u"]), (("--output-every", "2"), ["u", "frames/u"]):
            self.relax([Y, X], *options)
            with h5py.File(self.out) as file:
                for u in map(file.get, names):
                    self.assertEqual(set(u.attrs) - {"DIMENSION_LIST", "DIMENSION_LABELS"},
                                     {"units", "levels"})
                    self.assertEqual(u.attrs["units"], "°C")
                    for dimension, name, axis in zip(list(u.dims)[-2:], "yx", (Y, X)):
                        self.assertEqual(dimension.label, name)
                        np.testing.assert_array_equal(dimension[name], axis)
                        self.assertEqual(dimension[0].attrs["units"], "km")
                if options:
                    self.assertEqual(list(file["frames/u"].dims[0][0]), [2, 4, 6])

    def test_an_output_is_an_input_again(self):
        self.relax([4, X])
        self.report("heat", self.out, "--steps", "1", "--output", self.path("again.h5"))
        with h5py.File(self.path("again.h5")) as file:
            self.assertEqual([len(dimension) for dimension in file["u"].dims], [0, 1])
            np.testing.assert_array_equal(file["u"].dims[1][0], X)

    def test_netcdf_finds_its_variables_and_no_packing(self):
        netcdf = self.module("netCDF4")
        source = self.path("in.nc")
        with netcdf.Dataset(source, "w") as file:
            for name, size in ("lat", None), ("cell", 5), ("side", 2):
                file.createDimension(name, size)
            file.createVariable("lat", "f4", "lat")[:] = Y
            file["lat"].setncatts({"units": "degrees_north", "bounds": "edges"})
            file.createVariable("edges", "f8", ("lat", "side"))[:] = np.stack([Y - 1, Y + 1], 1)
            file.createVariable("lon", "f8", ("lat", "cell"))[:] = np.add.outer(Y, X)
            sst = file.createVariable("sst", "i2", ("lat", "cell"), fill_value=-1)
            sst.setncatts({"units": "K", "scale_factor": 0.5, "coordinates": "lon"})
            sst[:] = np.full((4, 5), 300)
        self.report("heat", source + ":sst", "--steps", "4", "--output", self.out,
                    "--output-every", "2")
        with netcdf.Dataset(self.out) as file:
            self.assertEqual(file["frames/u"].dimensions, ("step", "lat", "cell"))
            self.assertEqual((file["u"].units, file["lat"].units), ("K", "degrees_north"))
            np.testing.assert_array_equal(file["u"][:], np.full((4, 5), 300))
            np.testing.assert_array_equal(file["lon"][:], np.add.outer(Y, X))
            np.testing.assert_array_equal(file["edges"][:, 1], Y + 1)

    def assert_grid(self, grid, values, bounds):
        as_numpy = self.module("vtkmodules.util.numpy_support").vtk_to_numpy
        np.testing.assert_array_equal(as_numpy(grid.GetPointData().GetArray("u")), values.ravel())
        np.testing.assert_allclose(grid.GetBounds(), bounds)

    def test_vtk_opens_the_result(self):
        for axes, depth in ([Y, X], 0), ([3, Y, X], 2):
            self.relax(axes, "--output-every", "2")
            reader = self.module("vtkmodules.vtkIOHDF").vtkHDFReader()
            reader.SetFileName(self.out)
            reader.Update()
            image = reader.GetOutputDataObject(0)
            # VTK 9.1 applies the direction that it has read only once the origin changes.
            for origin in (1, 1, 1), image.GetOrigin():
                image.SetOrigin(origin)
            with h5py.File(self.out) as file:
                self.assert_grid(image, file["u"][:], [10, 12, -2, -1.25, 0, depth])

    def test_vtk_plays_the_frames(self):
        xdmf = self.module("vtkmodules.vtkIOXdmf2")
        uneven = np.sqrt(np.arange(100.0))
        for axes, bounds in (([Y, X], [10, 12, -2, -1.25, 0, 0]),
                             ([3, Y, X], [10, 12, -2, -1.25, 0, 2]),
                             ([4, uneven], [0, uneven[-1], 0, 3, 0, 0])):
            self.relax(axes, "--output-every", "2")
            reader = xdmf.vtkXdmfReader()
            reader.SetFileName(str(Path(self.out).with_suffix(".xdmf")))
            with h5py.File(self.out) as file:
                for step, frame in zip((2, 4, 6), file["frames/u"]):
                    reader.UpdateTimeStep(step)
                    self.assert_grid(reader.GetOutputDataObject(0), frame, bounds)

    # Debian builds VTK without its XDMF readers.
    def test_the_xdmf_selects_each_frame(self):
        self.relax([Y, X], "--output-every", "2")
        grids = ElementTree.parse(Path(self.out).with_suffix(".xdmf")).findall("Domain/Grid/Grid")
        self.assertEqual([grid.find("Time").get("Value") for grid in grids], ["2", "4", "6"])
        for frame, grid in enumerate(grids):
            slab, source = (item.text for item in grid.find("Attribute/DataItem"))
            self.assertEqual(slab, f"{frame} 0 0 1 1 1 1 4 5")
            self.assertEqual(source, f"FILE:{Path(self.out).name}:/frames/u")
            self.assertEqual([item.text for item in grid.find("Geometry")],
                             ["0 -2 10", "1 0.25 0.5"])

    def test_inspect_shows_attributes(self):
        self.relax([4, X])
        shown = self.report("inspect", self.file + ":/model/T")["attributes"]
        self.assertEqual(shown, {"units": "°C", "levels": [1, 2], "valid_max": 1e9,
                                 "link": "(reference)", "DIMENSION_LABELS": ["y", "x"],
                                 "DIMENSION_LIST": ["", "/grid/x"]})
        shown = self.report("inspect", self.out)
        self.assertEqual(shown["attributes"]["units"], "°C")
        self.assertEqual(shown["group_attributes"]["steps"], 7)


if __name__ == "__main__":
    unittest.main()
