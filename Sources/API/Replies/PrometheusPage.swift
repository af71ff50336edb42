import Core

/// A page of metrics in Prometheus's text format.
///
/// No name, label or help text comes from a client, so nothing needs escaping.
struct PrometheusPage {
  private(set) var text = ""

  mutating func counter(_ name: String, _ help: String, _ value: some Numeric) {
    family(name, "counter", help, [("", "\(value)")])
  }

  mutating func gauge(_ name: String, _ help: String, _ value: Int) {
    family(name, "gauge", help, [("", "\(value)")])
  }

  mutating func histogram(_ name: String, _ help: String, _ histogram: Histogram) {
    func seconds(_ interval: Interval) -> String { "\(Double(interval.nanoseconds) / 1e9)" }
    var total = 0
    let buckets = zip(Histogram.bounds.map(seconds) + ["+Inf"], histogram.counts).map {
      total += $1
      return ("_bucket{le=\"\($0)\"}", "\(total)")
    }
    let totals = [("_sum", seconds(histogram.sum)), ("_count", "\(total)")]
    family(name, "histogram", help, buckets + totals)
  }

  /// Adds a metric with several samples. A sample's suffix follows the name, and holds any labels.
  mutating func family(
    _ name: String, _ type: String, _ help: String, _ samples: [(suffix: String, value: String)]
  ) {
    text += "# HELP \(name) \(help)\n# TYPE \(name) \(type)\n"
    for (suffix, value) in samples { text += "\(name)\(suffix) \(value)\n" }
  }
}
