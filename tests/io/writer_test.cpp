#include <gmock/gmock.h>
#include <hdf5.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <polykos/io/reader.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/support/error.hpp>

#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::io {
namespace {

namespace fs = std::filesystem;
using test::contents;
using test::expect_error;
using testing::ElementsAre;
using Mode = Writer::Mode;
using Shape = std::vector<Index>;

void save(const fs::path& path, Mode mode, std::string_view dataset,
          const std::vector<int>& values) {
  Writer writer(path, mode);
  writer.write<int>(dataset, values);
  writer.commit();
}

class WriterTest : public testing::Test {
 protected:
  std::vector<int> load(const std::string& dataset) const {
    return Reader(file.string() + ':' + dataset).read_all<int>();
  }

  auto files_in_folder() const { return std::distance(fs::directory_iterator(folder.path()), {}); }

  // Lets HDF5 itself at the file, as another program would.
  void with_plain_hdf5(const std::function<void(hid_t)>& action) const {
    const hid_t id = H5Fopen(file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    ASSERT_GE(id, 0);
    action(id);
    H5Fclose(id);
  }

  template <class T>
  T attribute(const char* name, hid_t type) const {
    T value{};
    with_plain_hdf5([&](hid_t id) {
      const hid_t stored = H5Aopen(id, name, H5P_DEFAULT);
      EXPECT_GE(H5Aread(stored, type, &value), 0) << name;
      H5Aclose(stored);
    });
    return value;
  }

  test::TemporaryFolder folder;
  fs::path file = folder / "out put.h5";
};

TEST_F(WriterTest, WritesRowsInAnyOrderUnderNewGroups) {
  Writer writer(file, Mode::replace);
  writer.create<int>("a/b/x", Shape{3, 2});
  writer.write_rows<int>("/a/b/x", 1, std::vector{3, 4, 5, 6});
  writer.write_rows<int>("a/b/x", 0, std::vector{1, 2});
  writer.commit();
  EXPECT_THAT(load("/a/b/x"), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(WriterTest, WritesEmptyAndScalarDatasets) {
  Writer writer(file, Mode::replace);
  writer.write<int>("none", {});
  writer.create<int>("no_columns", Shape{3, 0});
  writer.write_rows<int>("no_columns", 2, {});
  writer.create<int>("scalar", {});
  writer.write_rows<int>("scalar", 0, std::vector{7});
  writer.commit();
  EXPECT_THAT(load("none"), ElementsAre());
  EXPECT_THAT(load("no_columns"), ElementsAre());
  EXPECT_THAT(load("scalar"), ElementsAre(7));
}

TEST_F(WriterTest, RefusesMisuse) {
  Writer writer(file, Mode::replace);
  writer.create<int>("x", Shape{2, 2});
  EXPECT_THROW(writer.create<int>("y", Shape{-1}), UsageError);
  EXPECT_THROW(writer.create<int>("", Shape{1}), UsageError);
  EXPECT_THROW(writer.write_rows<int>("y", 0, std::vector{1, 2}), UsageError);
  EXPECT_THROW(writer.write_rows<int>("x", 2, std::vector{1, 2}), UsageError);
  EXPECT_THROW(writer.write_rows<int>("x", 0, std::vector{1}), UsageError);
  EXPECT_THROW(writer.write_rows<double>("x", 0, std::vector{1.0, 2.0}), UsageError);
  EXPECT_THROW(writer.set_attribute("polykos_format_version", 2), UsageError);
  writer.commit();
  EXPECT_THROW(writer.commit(), UsageError);
}

TEST_F(WriterTest, StoresAttributesAndTheFormatVersion) {
  Writer writer(file, Mode::replace);
  writer.set_attribute("model", "σ = 1");
  writer.set_attribute("seed", ~std::uint64_t{0});
  writer.set_attribute("offset", 1.0);
  writer.set_attribute("offset", -3);
  writer.set_attribute("rate", 0.25);
  writer.commit();
  EXPECT_EQ(attribute<int>("polykos_format_version", H5T_NATIVE_INT), 1);
  EXPECT_EQ(attribute<std::uint64_t>("seed", H5T_NATIVE_UINT64), ~std::uint64_t{0});
  EXPECT_EQ(attribute<int>("offset", H5T_NATIVE_INT), -3);
  EXPECT_EQ(attribute<double>("rate", H5T_NATIVE_DOUBLE), 0.25);

  const hid_t text_type = H5Tcopy(H5T_C_S1);
  H5Tset_size(text_type, H5T_VARIABLE);
  H5Tset_cset(text_type, H5T_CSET_UTF8);
  auto* model = attribute<char*>("model", text_type);
  EXPECT_STREQ(model, "σ = 1");
  H5free_memory(model);
  H5Tclose(text_type);
}

TEST_F(WriterTest, WithoutCommitNothingChanges) {
  save(file, Mode::replace, "x", {1});
  const std::string before = contents(file);
  Writer(file, Mode::replace).write<int>("x", std::vector{2});
  Writer(file, Mode::update).write<int>("x", std::vector{2});
  Writer(folder / "new.h5", Mode::update).write<int>("x", std::vector{2});
  EXPECT_EQ(contents(file), before);
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(WriterTest, UpdateKeepsTheRestAndReplaceDoesNot) {
  Writer first(file, Mode::update);
  first.write<int>("kept", std::vector{1});
  first.write<double>("x", std::vector{0.5});
  first.set_attribute("rate", 0.25);
  first.commit();

  save(file, Mode::update, "x", {2, 3});
  EXPECT_THAT(load("kept"), ElementsAre(1));
  EXPECT_THAT(load("x"), ElementsAre(2, 3));
  EXPECT_EQ(attribute<double>("rate", H5T_NATIVE_DOUBLE), 0.25);

  save(file, Mode::replace, "x", {4});
  EXPECT_THROW(load("kept"), InputError);
}

TEST_F(WriterTest, UpdateKeepsAUserBlock) {
  const auto matlab = test::reference_data("hdf5/matlab_array.mat");
  if (!matlab) GTEST_SKIP() << "the reference data are absent; set POLYKOS_DATA to their folder";
  std::ofstream(file, std::ios::binary) << contents(*matlab);
  save(file, Mode::update, "x", {5});
  EXPECT_THAT(contents(file), testing::StartsWith("MATLAB"));
  EXPECT_THAT(load("a2x2"), ElementsAre(1, 4, 3, 2));
  EXPECT_THAT(load("x"), ElementsAre(5));
}

TEST_F(WriterTest, NeverReplacesAGroupOrWritesThroughAnExternalLink) {
  const fs::path other = folder / "other.h5";
  save(other, Mode::replace, "y", {1});
  save(file, Mode::replace, "g/x", {1});
  with_plain_hdf5([&](hid_t id) {
    H5Lcreate_external(other.c_str(), "/", id, "outside", H5P_DEFAULT, H5P_DEFAULT);
  });
  const std::string before = contents(other);
  expect_error<UsageError>([&] { save(file, Mode::update, "g", {2}); }, {":/g is a group"});
  expect_error<UsageError>([&] { save(file, Mode::update, "g/x/y", {2}); },
                           {"/g/x is not a group"});
  expect_error<UsageError>([&] { save(file, Mode::update, "outside/y", {2}); },
                           {"/outside is not a group"});
  EXPECT_EQ(contents(other), before);
}

TEST_F(WriterTest, UpdateRefusesAForeignFileAndANewerFormat) {
  std::ofstream(file) << "notes";
  expect_error<InputError>([&] { save(file, Mode::update, "x", {1}); }, {"is not an HDF5 file"});
  EXPECT_EQ(contents(file), "notes");

  save(file, Mode::replace, "x", {1});
  with_plain_hdf5([](hid_t id) {
    const int newer = 2;
    const hid_t version = H5Aopen(id, "polykos_format_version", H5P_DEFAULT);
    H5Awrite(version, H5T_NATIVE_INT, &newer);
    H5Aclose(version);
  });
  expect_error<InputError>([&] { save(file, Mode::update, "x", {1}); }, {"format version 2"});
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(WriterTest, AnUpdateDoesNotUndoAnother) {
  save(file, Mode::replace, "x", {1});
  Writer slow(file, Mode::update);
  save(file, Mode::update, "y", {2});
  expect_error<WriteError>([&] { slow.commit(); }, {"changed it meanwhile"});
  EXPECT_THAT(load("y"), ElementsAre(2));
  EXPECT_EQ(files_in_folder(), 1);
}

TEST_F(WriterTest, FindsAnUnwritablePathAtOnce) {
  const auto expect_refusal = [](const fs::path& path, const std::string& cause) {
    expect_error<WriteError>([&] { const Writer writer(path, Mode::replace); }, {path, cause});
  };
  expect_refusal(folder / "absent" / "out.h5", "create its folder");
  expect_refusal(folder.path(), "is a folder");
  expect_refusal(folder / std::string(300, 'x'), "too long");
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  expect_refusal(file, "not a regular file");
  expect_refusal(file / "out.h5", "Not a directory");
}

TEST_F(WriterTest, RespectsWriteProtection) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write anywhere";
  save(file, Mode::replace, "x", {1});
  fs::permissions(file, fs::perms::owner_read);
  expect_error<WriteError>([&] { const Writer writer(file, Mode::replace); },
                           {"Permission denied"});
}

TEST_F(WriterTest, FollowsALinkAndKeepsPermissions) {
  const fs::path link = folder / "link.h5";
  fs::create_symlink(file.filename(), link);
  save(link, Mode::replace, "x", {1});
  const auto unusual = fs::perms::owner_all | fs::perms::group_write;
  fs::permissions(file, unusual);
  save(link, Mode::replace, "x", {2});
  EXPECT_TRUE(fs::is_symlink(link));
  EXPECT_EQ(fs::status(file).permissions(), unusual);
  EXPECT_THAT(load("x"), ElementsAre(2));
}

TEST_F(WriterTest, TellsFilesApartByInode) {
  save(file, Mode::replace, "x", {1});
  fs::create_hard_link(file, folder / "alias.h5");
  fs::copy_file(file, folder / "copy.h5");
  expect_error<UsageError>([&] { require_distinct(folder / "alias.h5", file); }, {"same file"});
  EXPECT_NO_THROW(require_distinct(folder / "copy.h5", file));
  EXPECT_NO_THROW(require_distinct(folder / "new.h5", file));
}

// Exits normally, so that HDF5's own clean-up runs, with 3 if every limit gave the right error.
[[noreturn]] void write_under_size_limits(const fs::path& path) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  for (limit.rlim_cur = 0; limit.rlim_cur < 40'000; limit.rlim_cur += 500) {
    setrlimit(RLIMIT_FSIZE, &limit);
    for (const Mode mode : {Mode::replace, Mode::update}) {
      try {
        save(path, mode, "g/y", std::vector<int>(10'000));
        std::exit(0);
      } catch (const WriteError& error) {
        if (!std::string_view(error.what()).ends_with("(ulimit -f), or write to another disk"))
          std::exit(1);
      }
    }
  }
  std::exit(3);
}

// Enough for several batches behind the writer, and for HDF5 to read back what it has evicted.
void save_many(const fs::path& path) {
  Writer writer(path, Mode::replace);
  for (int k = 0; k < 3000; ++k) {
    const int size = k % 1000 == 500 ? 100'000 : 300;
    writer.write<int>(std::to_string(k * 7 % 2500) + "/x", std::vector(size, k));
  }
  writer.commit();
}

TEST_F(WriterTest, ManySmallDatasetsAllArriveAndTheLastOfANameWins) {
  save_many(file);
  for (int k = 500; k < 3000; k += 25) {
    const int size = k % 1000 == 500 ? 100'000 : 300;
    EXPECT_TRUE(load("/" + std::to_string(k * 7 % 2500) + "/x") == std::vector(size, k)) << k;
  }
}

[[noreturn]] void write_many_under_a_size_limit(const fs::path& path) {
  const rlimit limit{2'000'000, 2'000'000};
  setrlimit(RLIMIT_FSIZE, &limit);
  try {
    save_many(path);
  } catch (const WriteError& error) {
    std::exit(std::string_view(error.what()).find("ulimit -f") != std::string_view::npos ? 3 : 1);
  }
  std::exit(0);
}

using WriterDeathTest = WriterTest;

TEST_F(WriterDeathTest, AFailureBehindTheWriterIsNotLost) {
  EXPECT_EXIT(write_many_under_a_size_limit(file), testing::ExitedWithCode(3), "^$");
  EXPECT_EQ(files_in_folder(), 0);
}

TEST_F(WriterDeathTest, AFileSizeLimitIsAnErrorAndTheProgramExitsCleanly) {
  save(file, Mode::replace, "x", {1});
  const std::string before = contents(file);
  EXPECT_EXIT(write_under_size_limits(file), testing::ExitedWithCode(3), "^$");
  EXPECT_EQ(contents(file), before);
  EXPECT_EQ(files_in_folder(), 1);
}

}  // namespace
}  // namespace pk::io
