#include "arguments.hpp"

#include <iostream>

#include "flags.hpp"
#include "output/destination.hpp"

namespace covey::cli {
namespace {

constexpr double positive = std::numeric_limits<double>::denorm_min();

char separator_named(const std::string& name) {
  const Choices<char> known = {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'},
                               {"\\t", '\t'},  {"space", ' '},     {"pipe", '|'}};
  for (const auto& [word, separator] : known) {
    if (word == name) return separator;
  }
  if (name.size() == 1 && name.find_first_of("\"\r\n") == std::string::npos) return name[0];
  throw CLI::ValidationError("--separator is " + cited(name) +
                             "; it must be comma, semicolon, tab, space, pipe or one character");
}

void add_table_flags(CLI::App& command, TableOptions& table) {
  Flags flags(command, "Reading a table (each is worked out unless given)");
  flags.add("--separator", "NAME", "comma, semicolon, tab, space, pipe, or any one character",
            [&table](const std::string& name) { table.separator = separator_named(name); });
  flags.choice<Notation>("--decimal", table.notation,
                         {{"point", Notation::point}, {"comma", Notation::comma}},
                         "The decimal mark");
  flags.number<Index>("--skip", table.skip, 0, "Lines to pass over at the top");
  flags.number<Index>("--header-rows", table.header_rows, 0,
                      "Rows of header: 0 for none, 2 for names and then units");
  flags.number<Index>("--skip-last", table.skip_last, 0, "Rows to pass over at the end");
  flags.choice<Comments>("--comments", table.comments,
                         {{"skip", Comments::skip}, {"keep", Comments::keep}},
                         "For lines that start with \"# \"");
  flags.list("--missing", "TEXT", table.missing,
             "A marker for a missing value, besides empty cells, NA, N/A, NaN, null and ?");
  flags.choice<Lookalikes>("--lookalikes", table.lookalikes,
                           {{"merge", Lookalikes::merge}, {"keep", Lookalikes::keep}},
                           "For categories such as Red and red");
}

void add_label_flags(Flags& flags, const std::string& name, LabelOrigin& origin,
                     const std::string& help) {
  CLI::Option* column = flags.text(name, "COLUMN", origin.column, help);
  flags.text(name + "-file", "FILE", origin.file, "The same from a .npy or text file of labels")
      ->excludes(column);
}

void add_column_flags(CLI::App& command, Command kind, ColumnOptions& columns) {
  Flags flags(command, "Columns (by name or number; a LIST is such as a,b,FIRST:LAST)");
  if (kind == Command::score) add_label_flags(flags, "--by", columns.by, "The clusters to score");
  if (kind != Command::predict) {
    flags.list("-c,--columns", "LIST", columns.columns, "Use these; by default, all with numbers");
    flags.list("--ignore", "LIST", columns.ignore, "Leave these out");
    flags.list("--one-hot", "LIST", columns.one_hot, "Use these as categories");
    flags.toggle("--categories", columns.one_hot_all_text, "Use all text columns as categories");
    flags.toggle("--standardize,--standardise", columns.standardize,
                 "Scale each column of numbers to mean 0 and deviation 1");
    flags.toggle("--drop-incomplete", columns.drop_incomplete,
                 "Go on even if most rows lack a value");
  }
  if (kind != Command::optics && kind != Command::hdbscan) {
    flags.text("--weights", "COLUMN", columns.weights, "How many times each row counts");
  }
  add_label_flags(flags, "--truth", columns.truth, "Known classes, to compare with by NMI and ARI");
}

void add_output_flags(CLI::App& command, Command kind, Request& request) {
  OutputRequest& output = request.output;
  Flags flags(command, "Results (a FILE of - is standard output)");
  if (kind != Command::score) {
    flags.text("-o,--output", "FILE", output.table, "Write the table with a column of labels");
    flags.text("--labels", "FILE", output.labels, "Write the labels alone, as CSV or .npy");
  }
  flags.text("--label-column", "NAME", output.label_column, "The labels' heading [cluster]");
  flags.text("--centroids", "FILE", output.centroids,
             "Write each cluster's centre in the file's units, as CSV or .npy");
  if (kind == Command::kmeans) {
    flags.text("--model", "FILE", output.model, "Write a model for `covey predict`");
  }
  CLI::Option* plot = flags.text("--plot", "FILE.svg", output.plot, "Draw the result");
  Choices<PlotKind> kinds = {{"clusters", PlotKind::clusters}};
  if (kind == Command::kmeans) {
    kinds.emplace_back("convergence", PlotKind::convergence);
    kinds.emplace_back("scores", PlotKind::scores);
  }
  if (kind == Command::optics) kinds.emplace(kinds.begin(), "reachability", PlotKind::reachability);
  if (kinds.size() > 1) {
    const std::string help = join("What to draw; the first by default",
                                  kind == Command::kmeans ? ", or the last for a range of k" : "");
    flags.choice("--plot-kind", output.plot_kind, kinds, help)->needs(plot);
  }
  flags.number<Index>("--silhouette", request.silhouette_rows, 0,
                      "Add the silhouette of N sampled rows, or with 0 of all. Its time grows as "
                      "their square");
  flags.toggle("--json", output.is_json, "Print the summary as JSON");
}

std::vector<CLI::Option*> add_batch_flags(Flags& flags, KMeansOptions& options) {
  const auto algorithms =
      by_name({Algorithm::automatic, Algorithm::lloyd, Algorithm::bounds, Algorithm::kd_tree});
  return {
      flags.number<int>("--restarts", options.restarts, 1, "Keep the best of N runs [1]"),
      flags.toggle("--refine", options.refine, "Search on from the local optimum, for a lower SSE"),
      flags.number<Index>("--min-size", options.min_size, 1, "The fewest rows in a cluster"),
      flags.number<Index>("--max-size", options.max_size, 1, "The most rows in a cluster"),
      flags.number<int>("--max-iterations", options.max_iterations, 0, "For each run [300]"),
      flags.number<double>("--tolerance", options.tolerance, 0,
                           "Stop at this relative change; 0 runs until no label changes [1e-5]"),
      flags.choice<StopRule>("--stop-rule", options.stop_rule,
                             {{"gain", StopRule::gain},
                              {"centroid_change", StopRule::centroid_change},
                              {"loss_quality", StopRule::loss_quality}},
                             "What the tolerance limits"),
      flags.choice<Seeding>("--seeding", options.seeding,
                            {{"kmeans++", Seeding::kmeans_plus_plus},
                             {"random_rows", Seeding::random_rows},
                             {"first_rows", Seeding::first_rows}},
                            "The first centroids"),
      flags.number<Index>("--sample-size", options.sample_size, 1,
                          "Train on N drawn rows, and then label all"),
      flags.choice("--algorithm", options.algorithm, algorithms, "Changes only the time")};
}

void take_clusters(const std::string& text, KMeansRequest& kmeans) {
  const std::size_t dots = text.find("..");
  const bool is_range = dots != std::string::npos;
  kmeans.options.clusters = Flags::parsed<Index>(
      is_range ? "the start of --clusters" : "--clusters", text.substr(0, dots), 1);
  if (!is_range) return;
  kmeans.most_clusters = Flags::parsed("the end of --clusters", text.substr(dots + 2),
                                       std::max<Index>(2, kmeans.options.clusters));
}

void add_kmeans_flags(CLI::App& command, KMeansRequest& kmeans, Metric& metric) {
  Flags flags(command, "k-means (of named choices, the first is the default)");
  flags
      .add("-k,--clusters", "N", "How many clusters, or a range such as 2..20 to choose from",
           [&kmeans](const std::string& text) { take_clusters(text, kmeans); })
      ->required();
  flags.choice(
      "--criterion", kmeans.criterion,
      by_name({Criterion::silhouette, Criterion::calinski_harabasz, Criterion::davies_bouldin}),
      "The score that chooses from a range");
  flags.choice("--metric", metric,
               by_name({Metric::euclidean(), Metric::cosine(), Metric::manhattan()}),
               "For k-means, spherical k-means or k-medians");
  flags.number<std::uint64_t>("--seed", kmeans.options.seed, 0, "Fixes every random draw [0]");
  std::vector<CLI::Option*> batch_only = add_batch_flags(flags, kmeans.options);
  flags.choice<BackendChoice>("--backend", kmeans.backend,
                              {{"cpu", BackendChoice::cpu},
                               {"eigen", BackendChoice::eigen},
                               {"opencl", BackendChoice::opencl},
                               {"cuda", BackendChoice::cuda}},
                              "Changes only the time");
  flags.number<Index>("--device-bytes", kmeans.device.max_bytes, 1,
                      "For opencl and cuda: the most device memory to take");
  flags.toggle("--tensor-cores", kmeans.device.tensor_cores,
               "For cuda: screen on tensor cores, which is untried on a GPU");

  Choices<Strategy> strategies;
  for (const Strategy strategy : all_strategies) strategies.emplace_back(name(strategy), strategy);
  batch_only.push_back(flags.number<int>("--shards", kmeans.sharding.shards, 1,
                                         "Cut the rows into N shards [8 with --strategy]"));
  batch_only.push_back(
      flags.choice("--strategy", kmeans.sharding.strategy, strategies, "How shards combine"));

  flags.toggle("--stream", kmeans.is_streamed,
               "Leave an array in its file, which may be larger than memory");
  CLI::Option* mini_batch = flags.toggle("--mini-batch", kmeans.is_mini_batch,
                                         "Learn from random batches: quicker, and not to the end");
  for (CLI::Option* flag : batch_only) mini_batch->excludes(flag);
  flags.number<Index>("--batch-size", kmeans.mini_batch.batch_size, 1, "Rows in a batch")
      ->needs(mini_batch);
  flags.number<Index>("--batches", kmeans.mini_batch.batches, 1, "How many batches")
      ->needs(mini_batch);
}

void add_density_flags(CLI::App& command, Command kind, DensityRequest& density, Metric& metric) {
  Flags flags(command, "Density");
  flags.number<Index>("--min-points", density.min_points, 1,
                      join("The rows that make a neighbourhood dense, its own included [",
                           kind == Command::hdbscan ? "--min-cluster-size]" : "5]"));
  if (kind == Command::dbscan) {
    flags.number("--eps", density.eps, positive, "The radius of a neighbourhood")->required();
  } else if (kind == Command::optics) {
    CLI::Option* eps = flags.number("--eps", density.eps, positive,
                                    "Take the clusters at this radius, and not by --xi");
    flags.number("--xi", density.xi, positive, "The relative drop that bounds a cluster [0.05]")
        ->excludes(eps);
    flags
        .number<Index>("--min-cluster-size", density.min_cluster_size, 2, "For --xi [--min-points]")
        ->excludes(eps);
    flags.number("--max-eps", density.max_eps, positive, "Distances above this are infinite");
  } else {
    flags.number<Index>("--min-cluster-size", density.min_cluster_size, 2,
                        "The fewest rows in a cluster [5]");
    flags.choice<ClusterSelection>("--selection", density.selection,
                                   {{"excess_of_mass", ClusterSelection::excess_of_mass},
                                    {"leaves", ClusterSelection::leaves}},
                                   "Which clusters of the tree to take");
    flags.toggle("--allow-single-cluster", density.allow_single_cluster,
                 "Let all rows be one cluster");
  }
  flags.choice<Metric>("--metric", metric,
                       {{"euclidean", Metric::euclidean()},
                        {"cosine", Metric::cosine()},
                        {"great_circle", Metric::great_circle(Angle::degrees, earth_radius_km)}},
                       "The last is in km, between latitudes and longitudes in degrees");
}

void exclude(const CLI::App& command, const std::string& cause,
             std::initializer_list<const char*> flags) {
  for (const char* flag : flags) {
    if (command.count(flag) > 0) throw CLI::ValidationError(cause + " excludes " + flag);
  }
}

void finish_kmeans_request(const CLI::App& command, Request& request) {
  KMeansRequest& kmeans = request.kmeans;
  PlotKind& plot_kind = request.output.plot_kind;
  kmeans.is_sharded = command.count("--shards") + command.count("--strategy") > 0;
  if (kmeans.backend == BackendChoice::cpu || kmeans.backend == BackendChoice::eigen) {
    exclude(command, "a --backend other than opencl or cuda", {"--device-bytes", "--tensor-cores"});
  }
  if (kmeans.most_clusters) {
    exclude(command, "a range of k",
            {"--mini-batch", "--shards", "--strategy", "--stream", "--sample-size", "--min-size",
             "--max-size"});
    if (request.metric != Metric::euclidean()) exclude(command, "a range of k", {"--metric"});
    if (command.count("--plot-kind") == 0) plot_kind = PlotKind::scores;
  } else if (command.count("--criterion") > 0 || plot_kind == PlotKind::scores) {
    throw CLI::ValidationError("--criterion and --plot-kind scores need a range, such as -k 2..20");
  }
  if (kmeans.is_streamed) {
    // These change the rows, or need them at hand.
    exclude(command, "--stream",
            {"--columns", "--ignore", "--one-hot", "--standardize", "--weights", "--truth",
             "--missing", "--silhouette", "--shards", "--strategy"});
    if (!request.output.plot.empty() && plot_kind == PlotKind::clusters) {
      throw CLI::ValidationError("--stream can plot only with --plot-kind convergence");
    }
  }
  if ((kmeans.is_mini_batch || kmeans.most_clusters) && plot_kind == PlotKind::convergence) {
    throw CLI::ValidationError(join(kmeans.is_mini_batch ? "--mini-batch" : "a range of k",
                                    " has no iterations for --plot-kind convergence"));
  }
}

/// Settles what depends on which flags were given.
void finish_request(const CLI::App& command, Request& request) {
  const auto has = [&](const char* flag) { return command.count(flag) > 0; };
  if (request.command == Command::kmeans) finish_kmeans_request(command, request);
  if (request.command == Command::optics && !has("--plot-kind")) {
    request.output.plot_kind = PlotKind::reachability;
  }
  if (request.command == Command::score && !has("--by") && !has("--by-file")) {
    throw CLI::RequiredError("--by or --by-file");
  }
  const Metric::Kind metric = request.metric.kind();
  if (metric == Metric::Kind::great_circle && request.columns.standardize) {
    throw CLI::ValidationError("--metric great_circle needs degrees, which --standardize changes");
  }
  if (metric != Metric::Kind::euclidean && request.silhouette_rows) {
    throw CLI::ValidationError("--silhouette needs --metric euclidean");
  }
}

void add_flags(CLI::App& command, Command kind, Request& request) {
  Flags flags(command, "Options");
  flags.text("FILE", "", request.input, "A table, .npy, .fvecs or .bvecs; - for standard input")
      ->required();
  flags.number<int>("--threads", request.threads, 1, "The most threads to use [all]");
  if (kind == Command::kmeans) {
    add_kmeans_flags(command, request.kmeans, request.metric);
  } else if (kind == Command::predict) {
    flags.text("--model", "FILE", request.model, "From `covey kmeans --model`")->required();
  } else if (kind != Command::score) {
    add_density_flags(command, kind, request.density, request.metric);
  }
  add_column_flags(command, kind, request.columns);
  add_output_flags(command, kind, request);
  add_table_flags(command, request.table);
}

void add_command(CLI::App& app, Request& request, Command kind, const std::string& name,
                 const std::string& description, const std::string& example) {
  CLI::App& command = *app.add_subcommand(name, description)->footer("Example:\n  " + example);
  // Only the chosen command gets its flags: building all takes longer than a small fit.
  command.preparse_callback(
      [&command, &request, kind](std::size_t) { add_flags(command, kind, request); });
  command.callback([&command, &request, kind] {
    request.command = kind;
    request.command_name = command.get_name();
    finish_request(command, request);
  });
}

}  // namespace

std::variant<Request, ExitStatus> parse_arguments(int argc, char** argv) {
  CLI::App app("Fast, exact clustering of tables and arrays.", "covey");
  app.set_version_flag("--version", "covey " COVEY_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Example:\n  covey kmeans penguins.csv -k 3 --standardize --plot penguins.svg\n\n"
      "`covey SUBCOMMAND --help` lists the flags of each.");
  Request request;
  add_command(app, request, Command::kmeans, "kmeans", "Split the rows into k compact clusters",
              "covey kmeans penguins.csv -k 3 --standardize --truth species -o clustered.csv");
  add_command(app, request, Command::dbscan, "dbscan",
              "Find dense clusters at one radius, and noise",
              "covey dbscan cities.csv -c lat,lon --metric great_circle --eps 25 --min-points 10");
  add_command(app, request, Command::optics, "optics", "Order the rows by density, at every radius",
              "covey optics scan.npy --min-points 20 --plot reachability.svg");
  add_command(app, request, Command::hdbscan, "hdbscan", "Find dense clusters without a radius",
              "covey hdbscan points.csv --min-cluster-size 50 --labels labels.csv");
  add_command(app, request, Command::predict, "predict", "Label new rows with a k-means model",
              "covey predict fresh.csv --model model.json -o labelled.csv");
  add_command(app, request, Command::score, "score", "Measure clusters that you already have",
              "covey score clustered.csv --by cluster --truth species --silhouette 0");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answer) {
    std::ostringstream text;
    app.exit(answer, text);
    print(text.str());
    return success;
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> commands = app.get_subcommands();
    std::cerr << "covey: " << printable(error.what()) << "\nSee `covey "
              << (commands.empty() ? "" : commands[0]->get_name() + " ") << "--help`.\n";
    return bad_usage;
  }
  if (!app.get_subcommands().empty()) return request;
  std::cerr << app.help();
  return bad_usage;
}

}  // namespace covey::cli
