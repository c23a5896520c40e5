// The table reader, without the program around it.

#include <random>

#include "activity.hpp"
#include "cli/scratch.hpp"
#include "input/data.hpp"
#include "text.hpp"

namespace covey::cli {
namespace {

using Rows = std::vector<std::vector<double>>;
using Names = std::vector<std::string>;

Data data_of(std::string_view text, const TableOptions& table = {},
             const ColumnOptions& columns = {}) {
  const test::Scratch scratch;
  scratch.write("t.csv", text);
  Activity activity("Reading");
  return read_data(*open_input(scratch.path("t.csv"), table), columns, {}, table.threads, activity);
}

Rows rows_of(const Data& data) {
  const Points<double> points = std::get<Cloud<double>>(data.cloud).points;
  Rows rows;
  for (Index row = 0; row < points.rows(); ++row) {
    rows.emplace_back(points.row(row), points.row(row) + points.cols());
  }
  return rows;
}

template <class Options, class Field, class Value>
Options with(Field Options::*field, Value value) {
  Options options;
  options.*field = value;
  return options;
}

const Rows three_rows = {{1.5, 2}, {3, 4}, {5, 6}};

TEST_CASE("a table gives the same rows however it was saved") {
  const std::string text = GENERATE(
      as<std::string>{}, "1.5,2\n3,4\n5,6\n", "x,y\n1.5,2\n3,4\n5,6", "\uFEFF1.5,2\n3,4\n5,6\n",
      "\uFEFF\"x\",y\r\n1.5,2\r\n3,4\r\n5,6\r\n", "x,y\r1.5,2\r3,4\n5,6\r\n",
      "\"x\",\"y\"\n\"1.5\",\"2\"\n\" 3 \",\"4\"\n\"5\",\"6\"\n", "x\ty\n1.5\t2\n3\t4\n5\t6\n",
      "  1.5   2\n  3 \t 4 \n  5     6\n", "x;y\n1,5;2\n3;4\n5;6\n", "1,5;2,0\n3,0;4,0\n5,0;6,0\n",
      "1,5 2,0\n3,0 4,0\n5,0 6,0\n", "x,y\n\"1,5\",2\n3,4\n5,6\n", "x|y\n1.5|2\n3|4\n5|6\n",
      "x, y\n1.5, 2\n3, 4\n5, 6\n", "1.5 ,2\n3   ,4\n5   ,6\n", "x,y,\n1.5,2,\n3,4,\n5,6,\n",
      "x,y\n1.5,2,\n3,4\n5,6,,\n", "x,y,\n1.5,2\n3,4\n5,6\n", "A title\n\nx,y\n1.5,2\n3,4\n5,6\n",
      "A title\n1.5,2\n3,4\n5,6\n", "A title,\n,\nx,y\n1.5,2\n3,4\n5,6\n",
      "Source,lab\n\nx,y\n1.5,2\n3,4\n5,6\n", "A\nB\nC\nD\nE\nx;y\n1,5;2\n3;4\n5;6\n",
      "sep=;\nx;y\n1.5;2\n3;4\n5;6\n", "# made by a script\n# x y\n1.5 2\n3 4\n5 6\n",
      "x,y\n\n1.5,2\n  \n3,4\n,\n5,6\n\n,\n", "```csv\nx,y\n1.5,2\n3,4\n5,6\n```\n",
      ",x,y\n0,1.5,2\n1,3,4\n2,5,6\n", "x,y\n15e-1,+2\n3.,4.0\n.5E1,006\n",
      "n,x,y\n\"a,\"\"\nb\",1.5,2\n5\" disk,3,4\nRoom 1234567 east,5,6\n",
      "n\tx\ty\nRoom 101\t1.5\t2\nRoom 102\t3\t4\nRoom 103\t5\t6\n",
      "n x y\na 1,5 2,0\n\"b c\" 3,0 4,0\nd 5,0 6,0\n", "land,2019,2020\nA,1.5,2\nB,3,4\nC,5,6\n",
      "x,gap,y\n1.5,,2\n3,NA,4\n5,,6\n", "x,y\n1.5,2\nNaN,1\n3,4\n1,n/a\n5,6\n",
      "x y\n# first, \"odd\n1.5 2\n# 7 8\n#\n3 4\n5 6\n# end\n",
      "n,x,y\na,1.5,2\n# a note\n# padded,,\n#b,3,4\nc,5,6\n",
      "x,y\n1.5,2\n,\n,\n,\n3,4\n,\n,\n5,6\n");
  CAPTURE(text);
  CHECK(rows_of(data_of(text)) == three_rows);
}

TEST_CASE("numbers are read as people write them") {
  CHECK(rows_of(data_of("a;b\n1.234,5;−2\n1 000 000;(3,5)\n1\u00A0000;4-\n")) ==
        Rows{{1234.5, -2}, {1e6, -3.5}, {1000, -4}});
  CHECK(rows_of(data_of("a,b\n\"1,234.5\",1\n\"2,000\",2\n")) == Rows{{1234.5, 1}, {2000, 2}});
  CHECK(rows_of(data_of("a;b\n1,5;9.65E+02\n2;1,5e1\n")) == Rows{{1.5, 965}, {2, 15}});
  CHECK(rows_of(data_of("x\n1,5\n3\n5\n")) == Rows{{1.5}, {3}, {5}});
  CHECK(rows_of(data_of("2 3\n1 2 4\n4 5 7\n")) == Rows{{1, 2, 4}, {4, 5, 7}});
  CHECK(rows_of(data_of("a;b\n1,5;-200,0\n2;3\n4;5\n",
                        with(&TableOptions::missing, Names{"-200"}))) == Rows{{2, 3}, {4, 5}});
}

TEST_CASE("three decimals are no thousands where one format explains the column") {
  CHECK(rows_of(data_of("a;b\n1,360;2,5\n955,000;3\n")) == Rows{{1.36, 2.5}, {955, 3}});
  CHECK(rows_of(data_of("a;b\n1,361;2,5\n955;3\n")) == Rows{{1.361, 2.5}, {955, 3}});
  CHECK(rows_of(data_of("a;b\n1,360;2\n955;3\n0,125;4\n")) ==
        Rows{{1.36, 2}, {955, 3}, {0.125, 4}});
}

TEST_CASE("the quick look at a cell agrees with reading it") {
  std::mt19937 engine(1);
  constexpr std::string_view alphabet = "0011999.,-+eE";
  int bare_cells = 0;
  for (int trial = 0; trial < 100'000; ++trial) {
    std::string cell(engine() % 9, ' ');
    for (char& c : cell) c = alphabet[engine() % alphabet.size()];
    const std::optional<Notation> notation = bare_notation(cell);
    if (!notation) continue;
    ++bare_cells;
    CAPTURE(cell);
    REQUIRE(parse_number(cell, *notation));
    const bool is_neutral =
        parse_number(cell, Notation::point) == parse_number(cell, Notation::comma);
    if (notation == Notation::plain) REQUIRE(is_neutral);
  }
  CHECK(bare_cells > 10'000);
  CHECK(!bare_notation(std::string(400, '9')));
}

TEST_CASE("numbers of any length are rounded as from_chars rounds them") {
  std::mt19937 engine(1);
  std::string text = "x;y\n";
  Rows rows;
  for (int row = 0; row < 100'000; ++row) {
    std::vector<double>& values = rows.emplace_back();
    for (const char end : {';', '\n'}) {
      const auto digits = engine() % 23 + 1;
      std::string cell = engine() % 2 == 0 ? "-" : "";
      while (cell.size() <= digits) cell += static_cast<char>('0' + engine() % 10);
      if (row % 5 > 0) cell.insert(cell.size() - 1 - engine() % digits, 1, '.');
      if (row % 3 == 0) cell += join(row % 2 == 0 ? "e+" : "E-", engine() % 4, engine() % 10);
      std::from_chars(cell.data(), cell.data() + cell.size(), values.emplace_back());
      text += cell + end;
    }
  }
  CHECK((rows_of(data_of(text, with(&TableOptions::notation, Notation::point))) == rows));
  std::replace(text.begin(), text.end(), '.', ',');
  CHECK((rows_of(data_of(text, with(&TableOptions::notation, Notation::comma))) == rows));
}

TEST_CASE("a table of many blocks keeps every digit, on any number of threads") {
  std::mt19937_64 engine(1);
  Rows rows;
  std::string text = "x,kind,y\r\n";
  for (int row = 0; row < 50'000; ++row) {
    const double x = std::ldexp(static_cast<double>(engine() >> 11U), row % 200 - 150);
    const bool is_late = row >= 45'000;
    rows.push_back({x, is_late ? 1.0 : 0.0, is_late ? 0.0 : 1.0, -1 / x});
    text += join(exact_digits(x), is_late ? ",a," : ",\"b\r\nc\",", exact_digits(-1 / x), "\r\n");
  }
  const ColumnOptions columns = with(&ColumnOptions::one_hot_all_text, true);
  for (const int threads : {1, 3}) {
    const TableOptions table = with(&TableOptions::threads, threads);
    CHECK((rows_of(data_of(text, table, columns)) == rows));
    CHECK_THROWS_WITH(data_of(text + "1,a,x\n" + text.substr(10) + "y,a,1\n", table,
                              with(&ColumnOptions::columns, Names{"x,y"})),
                      ContainsSubstring("line 95002, column \"y\""));
  }
}

TEST_CASE("named columns keep the order in which they are named") {
  CHECK(rows_of(data_of("lon,h,lat\n10,5,70\n", {},
                        with(&ColumnOptions::columns, Names{"lat,lon,lat"}))) == Rows{{70, 10}});
}

TEST_CASE("a row of empty cells keeps its place, and a blank line or a comment has none") {
  std::string text = "x,y\n";
  std::vector<Index> empty;
  for (Index row = 0; row < 120'000; row += 2) {  // several blocks
    text += row % 6 == 0 ? ",\n\n# 1,2\n1.5,2\n" : "\"\",\n3,4\n";
    empty.push_back(row);
  }
  text += ",\n,\n";
  const Data data = data_of(text);
  CHECK(data.file_rows == 120'000);
  CHECK((data.rows_left_out == empty));
  const test::Scratch scratch;
  scratch.write("t.csv", text);
  CHECK(open_input(scratch.path("t.csv"), {})->describe().back() ==
        "40,000 blank or comment lines skipped");
}

TEST_CASE("a padded title above a table without a header is no header, and adds no row") {
  const std::string title = GENERATE("Report,,,\n,,,\n", "Report,,,\nMay,,,\n,,,\n,,,\n",
                                     "Report,,,\n,,,\nSource,lab,,\nYear,2020,,\n,,,\n");
  CAPTURE(title);
  const Data data = data_of(title + "4,2,7,1\n5,3,9,2\n6,1,8,3\n");
  CHECK(data.file_rows == 3);
  CHECK(data.features[0].name == "1");
}

TEST_CASE("a header with few names counts if it touches the data, or is asked for") {
  CHECK(data_of("id,,,\n4,2,7,1\n").features[0].name == "id");
  CHECK(data_of("id,,,\n\n4,2,7,1\n", with(&TableOptions::header_rows, 1)).features[0].name ==
        "id");
}

TEST_CASE("the flag --skip-last counts the comments of a footer, and not its empty rows") {
  const Data data =
      data_of("x,y\n1,2\n3,4\n,\nnote\n,\n# end\n", with(&TableOptions::skip_last, 2));
  CHECK(data.file_rows == 2);
  CHECK_THROWS_WITH(data_of("n,y\na,2\nTotal,4\n# end\n"), ContainsSubstring("--skip-last 2 to"));
}

TEST_CASE("a first row that is like the others is not taken for a header") {
  const std::string text =
      GENERATE(as<std::string>{}, "a,1,2\nb,5,3\na,7,4\n", "s1,1,2\ns2,5,3\ns3,7,4\n",
               "Ann,1.5,2.25\nBo,5.1,3.75\nCy,7.0,4.50\n", "Ann,31,170\nBo,52,181\nCy,27,165\n",
               "Ann,9,2\nBo,5.5,3\nCy,7.5,4\n");
  CAPTURE(text);
  CHECK(data_of(text).rows() == 3);
}

TEST_CASE("a fault in a table is named with its place") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {"", "has no rows"},
      {"land,2018,2019,2020\n", "has no rows of data"},
      {"x,y\n", "has no rows of data"},
      {"x,y\n1,2\n3\n5,6\n", "line 3 has 1 cell, but the table has 2 columns"},
      {"1\n3,4\n5,6\n7,8\n", "line 1 has 1 cell"},
      {"x,y\n1,2\n3,4,5\n5,6\n", "line 3 has 3 cells"},
      {"x,y\n1,2\n3,4\n5", "line 4 has 1 cell, but the table has 2 columns. The file may be cut"},
      {"x,y\n1,2\n3,\"4", "line 3 opens a quote"},
      {"n,y\na,1\n\"b,2\nc,3\n\"d\",4\n", "line 3 opens a quote"},
      {"x,y\n1,2\n3,abc\n5,6\n", "line 3, column \"y\": \"abc\" is not a finite number"},
      {",x,y\n0,-,-\n1,3,4\n2,5,6\n3,5,7\n", "line 2, column \"x\": \"-\""},
      {"id,0.5,1,2,4\na,3,4,5,1\nb,5,6,2,8\n", "may be a row, or column names"},
      {"dose,10,20,50\na,3,4,5\nb,5,6,2\n", "may be a row, or column names"},
      {"name,1,2\na,3.5,4.5\nb,5.5,6.5\n", "may be a row, or column names"},
      {"name,7\na,3.5\nb,5.5\n", "may be a row, or column names"},
      {"x,y\n1,abc\n3,4\n5,6\n", "line 2, column \"y\": \"abc\""},
      {"n,y\na,abc\nb,4\nc,6\n", "line 2, column 2: \"abc\""},
      {"1,abc\n3,4\n5,6\n", "line 1, column \"2\": \"abc\""},
      {"x,y\n1,2\n3,inf\n5,6\n", "line 3"},
      {"x,y\n1,2\n3,1e999\n5,6\n", "line 3"},
      {"x,y\n1,2\n3,1e-999\n5,6\n", "line 3"},
      {"x,y\n1,2\n3,0x10\n5,6\n", "line 3"},
      {"x,y\n1,2\n3,4 kg\n5,6 kg\n7,8 kg\n", "\"4 kg\""},
      {"x,y\n1,2\ncaf\xE9,4\n", "line 3 is not UTF-8"},
      {"x,y\na,b\nc,d\n", "has no column of numbers"},
      {"x,y\n1,2,3\n4,5,7\n", "line 1 has 2 names, but the rows have 3 cells"},
      {"x;y\n1.5;2,5\n3;4\n", "a decimal point in \"1.5\" on line 2, but a decimal comma"},
      {"a,b,c\n1,,3\n1,,\n1,,4\n1,2,4\n", "3 of its 4 rows, because of \"b\" (3 rows). Pass"},
  }));
  CAPTURE(text);
  CHECK_THROWS_WITH(data_of(text), ContainsSubstring(message));
}

TEST_CASE("an ambiguous table is refused with the flag that settles it") {
  struct Case {
    std::string text;
    std::string flag;
    TableOptions options;
    Rows rows;
  };
  const Case cases[] = {
      {"a;b\n1.234;2\n",
       "--decimal comma",
       with(&TableOptions::notation, Notation::comma),
       {{1234, 2}}},
      {"a;b\n1,234;2\n",
       "--decimal point",
       with(&TableOptions::notation, Notation::point),
       {{1234, 2}}},
      {"a;b\n1,360;2,5\n955;3\n",
       "--decimal comma",
       with(&TableOptions::notation, Notation::comma),
       {{1.36, 2.5}, {955, 3}}},
      {"a;b\n955;2.5\n1.360;3\n",
       "--decimal point",
       with(&TableOptions::notation, Notation::point),
       {{955, 2.5}, {1.36, 3}}},
      {"x\n1,5\n2,5\n",
       "--separator semicolon",
       with(&TableOptions::separator, ';'),
       {{1.5}, {2.5}}},
      {"x,y\nm,kg\n1.5,2\n3,4\n5,6\n", "--header-rows 2", with(&TableOptions::header_rows, 2),
       three_rows},
      {"a,b\nx,y\n1.5,2\n3,4\n5,6\n", "--skip 1", with(&TableOptions::skip, 1), three_rows},
      {"0,1,2\n7,5,9\n", "--header-rows 1", with(&TableOptions::header_rows, 1), {{7, 5, 9}}},
      {"n,x\na,1\n# b,2\n",
       "--comments skip",
       with(&TableOptions::comments, Comments::skip),
       {{1}}},
      {"n,x\n# of cars,1\nb,2\n",
       "--comments keep",
       with(&TableOptions::comments, Comments::keep),
       {{1}, {2}}},
      {"3 2\n1.5 2\n3 4\n5 6\n", "--skip 1", with(&TableOptions::skip, 1), three_rows},
      {"n,x\na,1\nb,2\nTOTAL,3\n", "--skip-last 1", with(&TableOptions::skip_last, 1), {{1}, {2}}},
  };
  for (const auto& [text, flag, options, rows] : cases) {
    CAPTURE(text);
    CHECK_THROWS_WITH(data_of(text), ContainsSubstring(flag));
    CHECK(rows_of(data_of(text, options)) == rows);
  }
}

TEST_CASE("a table past a limit is refused") {
  CHECK_THROWS_WITH(data_of("x\n" + std::string(5 << 20, '1')),
                    ContainsSubstring("line 2 is longer than the limit of 4 MiB"));
  std::string wide = "1";
  for (int i = 0; i < 65'536; ++i) wide += ",1";
  CHECK_THROWS_WITH(data_of(wide), ContainsSubstring("limit of 65,536 columns"));
  std::string names = "name\n";
  for (int i = 0; i < 1001; ++i) names += join('n', i, '\n');
  CHECK_THROWS_WITH(data_of(names, {}, with(&ColumnOptions::one_hot_all_text, true)),
                    ContainsSubstring("limit of 1,000 categories"));
}

TEST_CASE("columns are found by name, likeness, number and range") {
  const auto chosen = [](const std::string& list) {
    const std::string text = "Body Mass,b,\"c, d\",e,e\n1,2,3,4,6\n";
    return rows_of(data_of(text, {}, with(&ColumnOptions::columns, Names{list})))[0];
  };
  CHECK(chosen("body_mass") == std::vector<double>{1});
  CHECK(chosen("c, d") == std::vector<double>{3});
  CHECK(chosen("5,b") == std::vector<double>{6, 2});
  CHECK(chosen("B:4") == std::vector<double>{2, 3, 4});
  CHECK_THROWS_WITH(chosen("e"), ContainsSubstring("both column 4 and column 5"));
  CHECK_THROWS_WITH(chosen("f"), ContainsSubstring("has Body Mass, b"));
}

TEST_CASE("categories that look alike are merged or kept only when asked") {
  const std::string text = "c,x\nCafé,1\nCafe\u0301,2\nCAFÉ,3\n";
  const ColumnOptions columns = with(&ColumnOptions::one_hot, Names{"c"});
  const auto categories = [&](Lookalikes rule) {
    return data_of(text, with(&TableOptions::lookalikes, rule), columns).features[0].categories;
  };
  CHECK_THROWS_WITH(categories(Lookalikes::refuse),
                    ContainsSubstring("line 4: \"CAFÉ\" looks like"));
  CHECK(categories(Lookalikes::merge) == Names{"Café"});
  CHECK(categories(Lookalikes::keep) == Names{"CAFÉ", "Café"});
}

TEST_CASE("standardising weighs the rows, and leaves a constant at 0") {
  ColumnOptions columns = with(&ColumnOptions::standardize, true);
  columns.weights = "w";
  const Data data = data_of("w,x,c\n4,1000000000,7\n1,NA,7\n1,1000000005,7\n", {}, columns);
  CHECK(rows_of(data) == Rows{{-0.5, 0}, {2, 0}});
  CHECK(data.by_file_row({0, 1}) == Labels{0, no_label, 1});
}

TEST_CASE("standardising many rows gives the same bits on any number of threads") {
  std::string text = "x,y,c\n";
  for (int row = 0; row < 100'000; ++row) text += join(1e5 + row % 7, ',', row, ",0.1\n");
  const auto standardized = [&](int threads) {
    return data_of(text, with(&TableOptions::threads, threads),
                   with(&ColumnOptions::standardize, true));
  };
  const Data data = standardized(1);
  CHECK((rows_of(data) == rows_of(standardized(3))));
  CHECK(data.features[1].mean == 49'999.5);
  CHECK(data.features[1].scale == Approx(std::sqrt((1e10 - 1) / 12)).epsilon(1e-15));
  CHECK(rows_of(data).back()[2] == 0);
}

TEST_CASE("a damaged table is read or refused, and nothing worse") {
  std::mt19937 engine(1);
  constexpr std::string_view alphabet("\",;\t\r\n .-(e1#\0\xC3", 15);
  int read = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    std::string text = "Title\n\n\"a\",b,c\nx,1.5,2\n\"y\nz\",3,4\nx,5,6\n";
    for (int change = 0; change <= trial % 6; ++change) {
      text.replace(engine() % (text.size() + 1), engine() % 4, 1,
                   alphabet[engine() % alphabet.size()]);
    }
    CAPTURE(text);
    try {
      const Data data = data_of(text, {}, with(&ColumnOptions::one_hot_all_text, trial % 2 == 0));
      CHECK(to_matrix(std::get<Cloud<double>>(data.cloud).points).allFinite());
      ++read;
    } catch (const std::invalid_argument& error) {
      CHECK_THAT(error.what(), ContainsSubstring("t.csv"));
    }
  }
  CHECK(read > 100);
}

}  // namespace
}  // namespace covey::cli
