"""Writes text tables with pandas, NumPy, R and as spreadsheets do, and reads them back."""

import csv
import itertools
import shutil
import subprocess
import unittest

from harness import Files, needs, run

np, pd = needs("numpy", "pandas")

# The separator and the decimal mark.
LOCALES = [(",", "."), (";", ","), ("\t", "."), ("\t", ","), (";", ".")]


class Tables(Files):
    def setUp(self):
        super().setUp()
        self.file = self.path("t.csv")
        self.values = self.random.normal(0, 3000, (7, 3)).round(4)

    def write(self, text, encoding="utf-8"):
        with open(self.file, "w", encoding=encoding, newline="") as file:
            file.write(text)

    def assert_columns(self, names, *options, values=None):
        """Gives the warnings. An index may be read too."""
        read, said = self.imported(self.file, *options)
        expected = dict(zip(names, (self.values if values is None else values).T))
        self.assert_same({name: read[name] for name in names if name in read}, expected)
        return said

    def test_pandas_in_each_locale(self):
        self.values[self.random.random((7, 3)) < 0.2] = np.nan
        indexes = None, pd.RangeIndex(7), pd.date_range("2020", periods=7, freq="90min")
        styles = ({}, {"na_rep": "NA", "quoting": csv.QUOTE_ALL}, {"encoding": "utf-16"},
                  {"encoding": "utf-8-sig", "float_format": "%.10e"})
        names = ["2Y", "größe, m", "10Y"]
        for (separator, mark), index, style in itertools.product(LOCALES, indexes, styles):
            with self.subTest(separator=separator, mark=mark, index=index, style=style):
                pd.DataFrame(self.values, index, names).to_csv(
                    self.file, sep=separator, decimal=mark, index=index is not None, **style)
                self.assertEqual(self.assert_columns(names), "")

    def test_a_row_of_missing_values_keeps_its_place(self):
        self.values[[0, 3]] = np.nan
        for separator, mark in LOCALES:
            frame = pd.DataFrame(self.values, columns=list("abc"))
            frame.to_csv(self.file, sep=separator, decimal=mark, index=False)
            self.assertIn("line 2: this empty row was read as missing", self.assert_columns("abc"))
            frame["a"].to_csv(self.file, sep=separator, index=False)
            self.assertEqual(self.assert_columns("a"), "")

    def test_names_that_are_numbers(self):
        for (separator, mark), names in itertools.product(LOCALES, ([0, 1, 2], [2019, 2020, 2021])):
            pd.DataFrame(self.values, columns=names).to_csv(
                self.file, sep=separator, decimal=mark, index=False)
            names = [str(name) for name in names]
            self.assertIn("read as the header; say '--header", self.assert_columns(names))
            for value in "yes", "1":
                self.assertEqual(self.assert_columns(names, "--header", value), "")
            self.assertEqual(self.report("inspect", self.file, "--header", "no")["shape"], [8, 3])

    def test_a_frame_without_names_is_a_grid(self):
        for separator, mark in LOCALES:
            pd.DataFrame(self.values).to_csv(self.file, sep=separator, decimal=mark)
            np.testing.assert_array_equal(self.as_seen(self.file), self.values)

    def test_numpy(self):
        headers = "", "plate at t=0", "a b c", "made in 2024\nby 3 people", "1 2 3"
        for separator, header in itertools.product((" ", ",", "\t", ", "), headers):
            with self.subTest(separator=separator, header=header):
                np.savetxt(self.file, self.values, "%.18e", separator, header=header, footer=header)
                np.testing.assert_array_equal(self.as_seen(self.file), self.values)

    def test_comments_are_those_of_loadtxt(self):
        for _ in range(60):
            separator = self.random.choice([" ", ",", "\t", ";"])
            lines = []
            for row in self.values[:, :self.random.integers(1, 4)]:
                line = separator.join(map(str, row))
                lines.append(line + self.random.choice(["", "", " # 1, 2; 3", "#top edge"]))
                lines.append(self.random.choice(["#" + line, "# " + line, "# note", "#"]))
            self.write("\n".join(lines))
            with self.subTest(text="\n".join(lines)):
                read, _ = self.imported(self.file)
                expected = np.loadtxt(self.file, delimiter=separator.strip(" ") or None)
                np.testing.assert_array_equal(*read.values(), expected)

    @unittest.skipUnless(shutil.which("Rscript"), "R is not installed")
    def test_r(self):
        self.values[2, 1] = np.nan
        cells = ",".join(map(str, self.values.T.ravel())).replace("nan", "NA")
        calls = [f"{function}(x, '{self.path(str(number))}.csv'{more})"
                 for number, (function, more) in enumerate(itertools.product(
                     ("write.csv", "write.csv2", "write.table"), ("", ", row.names=FALSE")))]
        script = f"x <- as.data.frame(matrix(c({cells}), 7)); " + "; ".join(calls)
        subprocess.run(["Rscript", "-e", script], check=True)
        for number, call in enumerate(calls):
            with self.subTest(call=call):
                self.file = self.path(f"{number}.csv")
                self.assertEqual(self.assert_columns(["V1", "V2", "V3"]), "")
                self.assertEqual(self.report("inspect", self.file)["shape"], [7, 3])

    def test_spreadsheets_in_each_locale(self):
        locales = [(",", ".", ",", "utf-8-sig"), (";", ",", ".", "cp1252"),
                   (";", ".", "’", "utf-8"), (";", ",", "\u202f", "utf-8"),
                   ("\t", ",", "\xa0", "utf-16")]
        for separator, mark, thousands, encoding in locales:
            marks = str.maketrans({".": mark, ",": thousands})
            rows = [[f"0{day + 1}.02.2024", *(f"{value:,.4f}".translate(marks) for value in row)]
                    for day, row in enumerate(self.values)]
            with open(self.file, "w", encoding=encoding, newline="") as file:
                csv.writer(file, delimiter=separator).writerows(
                    [["Übersicht 2024", "", "", ""], [""] * 4, ["Tag", *"abc"], *rows, [""] * 4,
                     ["Quelle: wir", "", "", ""]])
            self.assertEqual(self.assert_columns("abc"), "", encoding)

    def test_a_name_in_another_encoding_is_chosen_by_position(self):
        self.write("Jahr;Größe\n1;2,5\n2;3,5\n", "cp1252")
        self.assert_refused(":Größe", "'Gr\\xf6\\xdfe'", "UTF-8", "by position, as ':2'")
        self.assertEqual(self.report("inspect", self.file + ":2")["sum"], 6)

    def test_a_lattice_rule_of_indices_and_components(self):
        self.file = self.path("rule.txt")
        self.write("1 1\n2 182667\n3 469891\n")
        plain, column = (self.report("lattice", self.file + name, "--dim", "3", "--points", "64")
                         for name in ("", ":2"))
        self.assertEqual(plain["digest"], column["digest"])

    def test_each_command_takes_the_options(self):
        self.write("1,5\n2,5\n3,5\n")
        self.assert_refused("", "--decimal", "--separator")
        np.testing.assert_array_equal(self.as_seen(self.file, "--decimal", ","), [1.5, 2.5, 3.5])
        self.assertEqual(self.report("inspect", self.file, "--separator", ",")["shape"], [3, 2])
        matrix = self.path("m.mtx")
        with open(matrix, "w", encoding="utf-8") as file:
            file.write("%%MatrixMarket matrix array real general\n2 2\n2\n0\n0\n2\n")
        self.write("0|1\n1|5\n2|7\n")
        column = self.file + ":2"
        for words in (["filter", column, "--particles", "50"], ["add", column, column],
                      ["heat", self.file, "--steps", "0"], ["solve", matrix, "--rhs", column],
                      ["lattice", column, "--dim", "2", "--points", "16"]):
            self.assertNotEqual(run(*words).returncode, 0, words)
            done = run(*words, "--separator", "|", "--header", "1")
            self.assertEqual(done.returncode, 0, done.stderr)
        for option in "--header", "--separator", "--decimal":
            done = run("inspect", self.file, option, "0")
            self.assertEqual(done.returncode, 2)
            self.assertIn(option + " takes", done.stderr)


if __name__ == "__main__":
    unittest.main()
