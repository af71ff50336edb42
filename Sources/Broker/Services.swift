import Core
import Operators
package import Streams

typealias Trace = Pipeline.Trace

/// What the runs on one loop need from outside the broker. A simulation gives its own.
package struct Services {
  let outbound: any Outbound
  let log: (_ message: String, _ isError: Bool) -> Void
  var random: () -> Double = { .random(in: 0..<1) }
  /// Whether the loop expires subjects and values by a timer of its own.
  var sweeps = true
  /// What watches the stages of a shared pipeline's runs.
  var trace: (Name) -> Trace? = { _ in nil }
  var didSpend: (_ steps: Int) -> Void = { _ in }
  var didPublish: (Assignment) -> Void = { _ in }

  package init(outbound: any Outbound, log: @escaping (_ message: String, _ isError: Bool) -> Void)
  {
    self.outbound = outbound
    self.log = log
  }
}
