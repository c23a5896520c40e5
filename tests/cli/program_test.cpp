// What each command and flag of the program gives.

#include "cli/shell.hpp"
#include "data.hpp"

namespace covey::test {
namespace {

TEST_CASE_METHOD(Shell, "kmeans says what it read, left out and found") {
  const Ending ending = run("kmeans t.csv -k 2 --truth kind");
  CHECK(ending.status == 0);
  CHECK(ending.error.empty());
  for (const char* part :
       {"t.csv: 6 rows, separated by commas", "5 rows of 2 columns, unscaled: x, y",
        "name (text, such as \"a\")", "1: row 3", "no value in x (1)", "3   60.0%"}) {
    CHECK_THAT(ending.out, ContainsSubstring(part));
  }
  const json fit = summary("kmeans - -k 2 --truth kind <t.csv");
  CHECK(fit["rows"] == 5);
  CHECK(fit["rows_left_out"] == json{3});
  CHECK(fit["sse"] == 4);
  CHECK(fit["nmi"] == 1);
  CHECK(fit["ari"] == 1);
}

TEST_CASE_METHOD(Shell, "a row with a missing value keeps its place in each output") {
  const std::string dense = "dbscan t.csv --eps 2 --min-points 2 ";
  CHECK(output(dense + "--labels -") == "cluster\n0\n0\nNA\n1\n1\n1\n");
  CHECK(summary(dense +
                "--standardize -c x -o o.csv --labels l.npy --centroids c.csv")["clusters"] == 2);
  CHECK(read("o.csv") ==
        "name,x,y,kind,cluster\na,0,0,low,0\nb,0,2,low,0\nc,NA,1,low,NA\nd,10,0,high,1\n"
        "e,10,2,high,1\nf,10,1,high,1\n");
  CHECK(read_npy_labels(path("l.npy")) == Labels{0, 0, -2, 1, 1, 1});
  CHECK_THAT(read("c.csv"), ContainsSubstring("\n1,10"));
  CHECK(output(dense + "--centroids -") == "cluster,x,y\n0,0,1\n1,10,1\n");
  write("e.csv", "x,y\n1,2\n,\n\n# note\n3,4\n,\n");
  CHECK(output("kmeans e.csv -k 1 -o -") == "x,y,cluster\n1,2,0\n,,NA\n3,4,0\n");
}

TEST_CASE_METHOD(Shell, "predict applies the model's columns, scaling and categories") {
  const json fit = summary(
      "kmeans t.csv -k 2 --standardize --one-hot kind --missing 99 --model m.json --labels a.csv");
  const json again = summary("predict t.csv --model m.json --labels b.csv");
  CHECK(read("a.csv") == read("b.csv"));
  CHECK(again["sse"].get<double>() == Approx(fit["sse"].get<double>()).epsilon(1e-12));

  const std::string low = read("a.csv").substr(8, 2);
  const std::string high = low == "0\n" ? "1\n" : "0\n";
  write("fresh.csv", "KIND;extra;Y;X\nHigh;5;1,5;9\nlow;6;1;1\nnew;7;1;1\nlow;8;99;1\n");
  CHECK(output("predict fresh.csv --model m.json --labels -") ==
        "cluster\n" + high + low + "NA\nNA\n");
}

TEST_CASE_METHOD(Shell, "a model as it was written before there were metrics stays readable") {
  write("m.json", R"({
  "format": "covey-kmeans-model",
  "version": 1,
  "precision": "double",
  "missing": ["99"],
  "columns": [
    {"name":"x","mean":6.0,"scale":4.898979485566356},
    {"name":"y","mean":1.0,"scale":0.8944271909999159},
    {"name":"kind","categories":["high","low"]}
  ],
  "centroids": [
    [-1.2247448713915892,0.0,0.0,1.0],
    [0.8164965809277261,0.0,1.0,0.0]
  ]
}
)");
  CHECK(output("predict t.csv --model m.json --labels -") == "cluster\n0\n0\nNA\n1\n1\n1\n");
  CHECK(summary("predict t.csv --model m.json")["sse"].get<double>() == Approx(5));
}

TEST_CASE_METHOD(Shell, "a model carries its metric, in a version that older programs refuse") {
  // The Euclidean metric gives these rows other labels than the others do.
  write("starts.csv", "x,y\n4,4\n7,0\n");
  write("fresh.csv", "x,y\n0.001,0\n9,4.5\n");
  const std::tuple<std::string, int, std::string> cases[] = {{"euclidean", 1, "cluster\n0\n1\n"},
                                                             {"cosine", 2, "cluster\n1\n0\n"},
                                                             {"manhattan", 2, "cluster\n1\n0\n"}};
  for (const auto& [metric, version, labels] : cases) {
    CAPTURE(metric);
    const json fit =
        summary("kmeans starts.csv -k 2 --seeding first_rows --model m.json --metric " + metric);
    CHECK(fit.contains("sse") == (version == 1));
    CHECK(json::parse(read("m.json"))["version"] == version);
    CHECK(output("predict fresh.csv --model m.json --labels -") == labels);
  }
  CHECK(summary("predict fresh.csv --model m.json")["total_distance"].get<double>() ==
        Approx(6.999 + 5.5));
  write_blobs("b.npy", 500, 3, 4, 3);
  const json fit = summary("kmeans b.npy -k 4 --mini-batch --metric cosine --model m.json");
  CHECK(summary("predict b.npy --model m.json")["total_distance"].get<double>() ==
        Approx(fit["total_distance"].get<double>()).epsilon(1e-6));
}

TEST_CASE_METHOD(Shell, "flags reach refinement and the size limits") {
  write("r.txt", "0\n1\n2\n3\n100\n101\n200\n201\n");
  const std::string command = "kmeans r.txt -k 3 --seeding first_rows ";
  CHECK(summary(command)["sse"] > 10'000);
  CHECK(summary(command + "--refine")["sse"] == 6);
  const auto sorted_sizes = [&](const std::string& flags) {
    auto sizes = summary("kmeans r.txt " + flags)["sizes"].get<std::vector<int>>();
    std::sort(sizes.begin(), sizes.end());
    return sizes;
  };
  CHECK(sorted_sizes("-k 3 --max-size 3") == std::vector{2, 3, 3});
  CHECK(sorted_sizes("-k 4 --min-size 2") == std::vector{2, 2, 2, 2});
}

TEST_CASE_METHOD(Shell, "a range of k is scored, and the outputs are those of the best") {
  write_blobs("b.npy", 600, 3, 4, 30);
  const json fit = summary("kmeans b.npy -k 1..7 --plot p.svg --centroids c.npy");
  CHECK(fit["clusters"] == 4);
  REQUIRE(fit["candidates"].size() == 7);
  CHECK(!fit["candidates"][0].contains("silhouette"));
  for (const char* key : {"clusters", "sse", "calinski_harabasz", "davies_bouldin"}) {
    CHECK(fit["candidates"][3][key].get<double>() == Approx(fit[key].get<double>()));
  }
  CHECK(read_npy<float>(path("c.npy")).rows() == 4);
  CHECK_THAT(read("p.svg"), ContainsSubstring("Davies-Bouldin") && !ContainsSubstring("nan"));
  CHECK_THAT(output("kmeans b.npy -k 2..7 --criterion calinski-harabasz"),
             ContainsSubstring("  #################### <- chosen\n    5"));
  CHECK(summary("kmeans b.npy -k 3..3 --silhouette 50 --plot p.svg")["silhouette_rows"] == 50);
}

TEST_CASE_METHOD(Shell, "score measures labels from a column or a file") {
  write("s.csv", "x,by\n0,a\n2,a\n10,b\n12,b\n100,-1\n");
  const json scores = summary("score s.csv --by by --silhouette 0");
  CHECK(scores["davies_bouldin"].get<double>() == Approx(0.2));
  CHECK(scores["calinski_harabasz"].get<double>() == Approx(50));
  CHECK(scores["silhouette"].get<double>() == Approx(79.0 / 99));
  CHECK(scores["noise"] == 1);
  CHECK(scores["names"] == json{"a", "b"});

  const json fit = summary("kmeans t.csv -k 2 --labels l.csv");
  write("truth.txt", "p\np\np\nq\nq\nNA\n");
  const json rescored = summary("score t.csv --by-file l.csv --truth-file truth.txt");
  CHECK(rescored["sse"] == fit["sse"]);
  CHECK(rescored["rows_with_truth"] == 4);
  CHECK(rescored["ari"] == 1);
}

TEST_CASE_METHOD(Shell, "weights act as repeated rows") {
  write("w.csv", "x,w\n0,3\n4,1\n20,1\n24,3\n");
  CHECK(summary("kmeans w.csv -k 2 --weights w")["sse"] == 24);
  CHECK(summary("dbscan w.csv --eps 1 --min-points 3 --weights w")["noise"] == 2);
}

TEST_CASE_METHOD(Shell, "flags reach each algorithm, back end and strategy") {
  write_blobs("b.npy", 2000, 3, 4, 30);
  const std::string command = "kmeans b.npy -k 4 ";
  const json exact = summary(command);
  for (const std::string algorithm : {"lloyd", "bounds", "kd_tree"}) {
    const json fit = summary(command + "--threads 2 --algorithm " += algorithm);
    CHECK(fit["algorithm"] == algorithm);
    CHECK(fit["sse"] == exact["sse"]);
  }
  CHECK(summary(command + "--backend eigen")["sse"] == exact["sse"]);
  CHECK(run(command + "--tensor-cores").status == 2);
#ifdef COVEY_HAS_OPENCL
  CHECK(summary(command + "--backend opencl")["sse"] == exact["sse"]);
  CHECK(run(command + "--backend opencl --device-bytes 10").status == 1);
#endif
  CHECK(summary(command + "--stream")["sse"] == exact["sse"]);
  CHECK(run(command + "--backend eigen --algorithm kd-tree").status == 1);
  CHECK(summary(command + "--seeding first_rows --max-iterations 0")["stop"] == "iteration_limit");
  CHECK(summary(command + "--sample-size 100")["sample_size"] == 100);
  CHECK(summary(command + "--mini-batch --batches 7 --batch-size 100")["batches"] == 7);
  for (const std::string strategy : {"distribute_repeat", "distribute_mean", "vq_sum"}) {
    const json fit = summary(command + "--shards 3 --strategy " += strategy);
    CHECK(fit["strategy"] == strategy);
    CHECK(fit["sse"].get<double>() == Approx(exact["sse"].get<double>()).epsilon(0.05));
  }
}

TEST_CASE_METHOD(Shell, "each density method finds two runs and an outlier") {
  write("d.txt", "0\n1\n2\n3\n4\n100\n101\n102\n103\n104\n1000\n");
  for (const std::string method :
       {"dbscan --eps 2", "optics --xi 0.3", "optics --eps 5 --max-eps 9"}) {
    CHECK(output(method + " d.txt --min-points 3 --labels -") ==
          "cluster\n0\n0\n0\n0\n0\n1\n1\n1\n1\n1\n-1\n");
  }
  CHECK(summary("hdbscan d.txt --min-cluster-size 3")["sizes"] == json{5, 5});
  CHECK(summary("dbscan d.txt --eps 0.5 --plot p.svg --centroids c.csv")["noise"] == 11);
  write("g.csv", "lat,lon\n0,179.95\n0,-179.95\n0,0\n");
  CHECK(summary("dbscan g.csv --metric great_circle --eps 12 --min-points 2")["sizes"] == json{2});
}

TEST_CASE_METHOD(Shell, "arrays of each format are read") {
  const auto vecs = [](auto zero) {
    std::string bytes;
    for (const int first : {1, 3, 8}) {
      const std::int32_t cols = 2;
      const decltype(zero) row[] = {static_cast<decltype(zero)>(first), zero};
      bytes.append(reinterpret_cast<const char*>(&cols), sizeof cols);
      bytes.append(reinterpret_cast<const char*>(row), sizeof row);
    }
    return bytes;
  };
  write("a.fvecs", vecs(0.0F));
  write("a.BVECS", vecs(std::uint8_t{0}));
  write_npy(path("a.npy"), Matrix<double>{{1, 0}, {3, 0}, {NAN, 0}, {8, 0}});
  for (const std::string file : {"a.fvecs", "a.BVECS", "a.npy"}) {
    CHECK(output("kmeans -k 1 --centroids - " + file) == "cluster,1,2\n0,4,0\n");
  }
  write_npy(path("fine.npy"), Matrix<double>{{1 + 0x1p-40}});
  CHECK(output("kmeans fine.npy -k 1 --centroids -") == "cluster,1\n0,1.0000000000009095\n");
}

TEST_CASE_METHOD(Shell, "names and cells stay text in every output") {
  write("h.csv", "=a<b>&,\"y\"\"\x1b\",note\n-1,2,=1+1\n3,4,\"@x,y\"\n");
  CHECK(summary("kmeans h.csv -k 1 -o o.csv --centroids c.csv --plot p.svg")["columns"] ==
        json{"=a<b>&", "y\""});
  CHECK(read("o.csv") == "'=a<b>&,\"y\"\"\",note,cluster\n-1,2,'=1+1,0\n3,4,\"'@x,y\",0\n");
  CHECK(read("c.csv") == "cluster,'=a<b>&,\"y\"\"\"\n0,1,3\n");
  CHECK_THAT(read("p.svg"), ContainsSubstring(">=a&#60;b&#62;&#38;<"));
  write("e.csv", "x,note\n1,\x1b[2J\n2,a\n");
  CHECK(output("kmeans e.csv -k 1").find('\x1b') == std::string::npos);
}

TEST_CASE_METHOD(Shell, "plots stay small at a million points") {
  write_blobs("b.npy", 1'000'000, 3, 8, 1);
  write_blobs("s.npy", 3000, 2, 3, 9);
  const std::pair<std::string, std::string> plots[] = {
      {"kmeans b.npy -k 8 --max-iterations 3", "principal axis 2"},
      {"kmeans s.npy -k 5 --restarts 2 --plot-kind convergence", "<polyline"},
      {"optics s.npy --min-points 20", "reachability"},
      {"optics s.npy --plot-kind clusters", "column 2"},
      {"kmeans t.csv -k 1 -c x", ">row<"}};
  for (const auto& [command, mark] : plots) {
    CHECK(run(command + " --plot p.svg").status == 0);
    const std::string svg = read("p.svg");
    CHECK(svg.find(mark) != std::string::npos);
    CHECK(svg.find("nan") == std::string::npos);
    CHECK(svg.size() < 300'000);
  }
}

TEST_CASE_METHOD(Shell, "each help has an example") {
  for (const std::string command : {"kmeans", "dbscan", "optics", "hdbscan", "predict", "score"}) {
    CHECK_THAT(output(command + " --help"), ContainsSubstring("Example:\n  covey " + command));
  }
}

TEST_CASE_METHOD(Shell, "each real table clusters with one command") {
  SKIP_WITHOUT_DATA();
  const auto kmeans = [](const std::string& name) {
    return "kmeans -k 3 '" + data_file(name).string() + "' ";
  };
  const std::tuple<std::string, std::string, int, int> tables[] = {
      {"tables/penguins.csv", "", 342, 5},
      {"tables/winequality-red.csv", "--truth quality", 1599, 11},
      {"tables/world-bank-fertility.csv", "", 235, 56},
      {"tables/AirQualityUCI.csv", "", 9357, 13},
      {"tables/AirQualityUCI.csv", "--missing -200 --ignore 'NMHC(GT)'", 6941, 12},
      {"tables/bank-additional-full.csv", "--categories --standardize --truth y", 41188, 63}};
  for (const auto& [name, flags, rows, dimensions] : tables) {
    CAPTURE(name);
    const json fit = summary(kmeans(name) + flags);
    CHECK(fit["rows"] == rows);
    CHECK(fit["dimensions"] == dimensions);
  }
  CHECK_THAT(run(kmeans("tables/AirQualityUCI.csv") + "--missing -200").error,
             ContainsSubstring("because of \"NMHC(GT)\" (8,443 rows)."));
  CHECK(summary(kmeans("optimal/iris.txt") + "--restarts 20")["sse"].get<double>() ==
        Approx(78.85144143).epsilon(1e-9));
}

}  // namespace
}  // namespace covey::test
