#include <gmock/gmock.h>
#include <hdf5.h>

#include <cmath>
#include <future>

#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/io/sparse.hpp>
#include <polykos/support/error.hpp>

#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::io {
namespace {

using detail::Handle;
using testing::ElementsAre;

const CsrMatrix example{2, 3, {0, 2, 3}, {0, 2, 1}, {1, 2, 3}};

// A group as another program writes it. An empty array is left out.
struct Foreign {
  std::vector<double> indptr{0, 2, 3};
  std::vector<double> indices{0, 2, 1};
  std::vector<double> data{1, 2, 3};
  std::vector<double> shape{2, 3};
  hid_t type = H5T_IEEE_F64LE;
};

Handle space_for(const std::vector<double>& values) {
  const hsize_t size = values.size();
  return Handle(H5Screate_simple(1, &size, nullptr));
}

class CsrFileTest : public testing::Test {
 protected:
  Handle store_at_root(const Foreign& foreign) const {
    Handle output(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    for (const auto& [name, values] :
         {std::pair("indptr", foreign.indptr), std::pair("indices", foreign.indices),
          std::pair("data", foreign.data)}) {
      if (values.empty()) continue;
      const Handle dataset(H5Dcreate2(output.id(), name, foreign.type, space_for(values).id(),
                                      H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
      H5Dwrite(dataset.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    }
    if (!foreign.shape.empty()) {
      const Handle shape(H5Acreate2(output.id(), "shape", foreign.type,
                                    space_for(foreign.shape).id(), H5P_DEFAULT, H5P_DEFAULT));
      H5Awrite(shape.id(), H5T_NATIVE_DOUBLE, foreign.shape.data());
    }
    return output;
  }

  void store_format(const char* attribute, std::size_t length, const void* text) const {
    const Handle type(H5Tcopy(H5T_C_S1));
    H5Tset_size(type.id(), length);
    const Handle output = store_at_root({});
    const Handle format(H5Acreate2(output.id(), attribute, type.id(),
                                   Handle(H5Screate(H5S_SCALAR)).id(), H5P_DEFAULT, H5P_DEFAULT));
    H5Awrite(format.id(), type.id(), text);
  }

  CsrMatrix read_root() const { return CsrFile(file).read("in put"); }

  void expect_refusal(const Foreign& foreign, std::initializer_list<std::string> phrases) const {
    store_at_root(foreign);
    test::expect_error<InputError>([&] { read_root(); }, phrases);
  }

  test::TemporaryFolder folder;
  std::string file = folder / "in put.h5";
};

TEST_F(CsrFileTest, ListsAndSelectsGroups) {
  Writer writer(file, Writer::Mode::replace);
  for (const char* name : {"indptr", "b/two", "b/one"}) write_csr(writer, name, example);
  write_csr(writer, "empty", {});
  writer.write<double>("other/data", example.data);
  writer.commit();

  const CsrFile all(file);
  EXPECT_THAT(all.names(), ElementsAre("b/one", "b/two", "empty", "indptr"));
  EXPECT_EQ(all.read("b/two"), example);
  EXPECT_EQ(all.read("empty"), CsrMatrix{});
  EXPECT_THAT(CsrFile(file + ":/b").names(), ElementsAre("b/one", "b/two"));
  EXPECT_EQ(CsrFile(file + ":/b/one").read("b/one"), example);
  test::expect_error<InputError>([&] { all.read("b"); }, {"in put.h5:/b is not one of"});
  test::expect_error<InputError>([&] { CsrFile(file + ":/other").names(); }, {"no CSR group"});
  test::expect_error<InputError>([&] { CsrFile(file + ":/c").names(); }, {":/c is not a group"});
}

TEST_F(CsrFileTest, ReadsWithoutTheLockOnlyWhatIsPlain) {
  for (const auto& [type, is_plain] :
       {std::pair{H5T_NATIVE_UINT8, true}, std::pair{H5T_NATIVE_INT16, true},
        std::pair{H5T_NATIVE_FLOAT, true}, std::pair{H5T_IEEE_F64BE, false}}) {
    store_at_root({.type = type});
    EXPECT_EQ(CsrFile(file).is_plain("in put"), is_plain);
    EXPECT_EQ(read_root(), example);
  }
  Writer writer(file, Writer::Mode::replace);
  for (const char* name : {"a", "b/c", "b"}) write_csr(writer, name, example);
  writer.write<float>("a/load", std::vector{4.0F, 5.0F});
  writer.commit();
  const CsrFile all(file);
  EXPECT_THAT(all.names(), ElementsAre("a", "b", "b/c"));
  EXPECT_FALSE(all.is_plain("b"));
  EXPECT_FALSE(all.open_plain("a", "absent"));
  const detail::LibraryLock lock;
  EXPECT_EQ(std::async(std::launch::async, [&] { return all.read("b/c"); }).get(), example);
  EXPECT_THAT(all.open_plain("a", "load").value().read_all<double>(), ElementsAre(4, 5));
}

TEST_F(CsrFileTest, TakesTheRootGroupInAnyType) {
  for (const hid_t type : {H5T_STD_U8LE, H5T_STD_I16BE, H5T_STD_I32LE, H5T_STD_U64BE,
                           H5T_IEEE_F32LE, H5T_IEEE_F64BE}) {
    store_at_root({.type = type});
    EXPECT_EQ(read_root(), example);
  }
  Writer writer(file, Writer::Mode::update);
  write_csr(writer, "in put", example);
  writer.commit();
  test::expect_error<InputError>([&] { read_root(); }, {"two matrices named in put"});
}

TEST_F(CsrFileTest, SortsColumnsAndSumsDuplicates) {
  store_at_root({.indptr = {0, 3, 5}, .indices = {2, 0, 2, 1, 1}, .data = {5, 1, -3, 1, 2}});
  EXPECT_EQ(read_root(), example);
}

TEST_F(CsrFileTest, RefusesAFaultyGroup) {
  expect_refusal({.indptr = {}}, {":/indptr does not exist"});
  expect_refusal({.indptr = {0, 3}}, {"2 rows need 3"});
  expect_refusal({.indptr = {1, 2, 4}}, {"starts at 1"});
  expect_refusal({.indptr = {0, 9, 3}}, {"decreases at element 2"});
  expect_refusal({.indptr = {0, 2, 4}}, {"ends at 4"});
  expect_refusal({.indices = {0, 3, 1}}, {"holds 3 at element 1", "3 columns"});
  expect_refusal({.indices = {0, -1, 1}}, {"holds -1"});
  expect_refusal({.indices = {0, 0x1p32, 1}}, {":/indices holds 4294967296"});
  expect_refusal({.data = {1, 2}}, {"data has 2"});
  expect_refusal({.data = {1, 2, NAN}}, {"nan at row 1, column 1"});
  expect_refusal({.shape = {}}, {"'shape'"});
  expect_refusal({.shape = {2, 3, 1}}, {"'shape'"});
  expect_refusal({.shape = {1e12, 3}}, {"2147483647"});
}

TEST_F(CsrFileTest, GoesByTheGroupsLabel) {
  store_format("format", 4, "csr");
  EXPECT_EQ(read_root(), example);
  store_format("format", 4, "bsr");
  test::expect_error<InputError>([&] { read_root(); }, {"stored as bsr"});
  const char* text = "csc_matrix";
  store_format("encoding-type", H5T_VARIABLE, &text);
  test::expect_error<InputError>([&] { read_root(); }, {"CSC group", "indptr has 3 values"});
}

TEST_F(CsrFileTest, ThreadsReadAtOnce) {
  Writer writer(file, Writer::Mode::replace);
  for (int i = 0; i < 100; ++i) write_csr(writer, std::to_string(i), {1, 100, {0, 1}, {i}, {1}});
  writer.commit();
  const CsrFile input(file);
  const auto read_all = [&] {
    for (int i = 0; i < 100; ++i)
      EXPECT_THAT(input.read(std::to_string(i)).indices, ElementsAre(i));
  };
  std::array<std::future<void>, 4> readers;
  for (auto& reader : readers) reader = std::async(std::launch::async, read_all);
  for (auto& reader : readers) reader.get();
}

}  // namespace
}  // namespace pk::io
